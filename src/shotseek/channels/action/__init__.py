"""The `action` channel. docs/methods/fusion.md describes it, and its source paper."""
