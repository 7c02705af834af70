"""Find files, work out what is missing, have workers describe it, and commit."""
