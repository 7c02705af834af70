"""What is said, by speech recognition."""
