"""The published method behind `--method paper` in the `sketch` channel."""
