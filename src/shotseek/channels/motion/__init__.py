"""The `motion` channel. docs/methods/motion.md describes it, and its source paper."""
