"""The library on disk. The only package that imports Lance. docs/format.md describes what it writes."""
