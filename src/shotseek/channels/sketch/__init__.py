"""The `sketch` channel. docs/methods/sketch.md describes it, and its source paper."""
