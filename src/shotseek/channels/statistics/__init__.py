"""The `statistics` channel. docs/methods/statistics.md describes it, and its source paper."""
