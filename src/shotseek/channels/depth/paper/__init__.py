"""The published method behind `--method paper` in the `depth` channel."""
