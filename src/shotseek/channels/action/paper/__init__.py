"""The published method behind `--method paper` in the `action` channel."""
