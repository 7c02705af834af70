"""Paths, URLs and patterns: where files are, and how they are written safely."""
