"""The published method behind `--method paper` in the `stereo` channel."""
