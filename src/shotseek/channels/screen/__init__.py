"""Text on screen, by optical character recognition."""
