"""The `stereo` channel. docs/methods/stereo.md describes it, and its source paper."""
