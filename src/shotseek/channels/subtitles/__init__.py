"""Subtitles, closed captions, titles and chapters."""
