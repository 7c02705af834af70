"""The published method behind `--method paper` in the `statistics` channel."""
