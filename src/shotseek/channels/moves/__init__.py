"""What the `action` and `depth` channels share: their rows, fits and matchers."""
