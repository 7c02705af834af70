"""Run a query on channels, and turn their evidence into hits."""
