"""The published method behind `--method paper` in the `motion` channel."""
