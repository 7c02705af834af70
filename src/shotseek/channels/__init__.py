"""Channels: each is one way to describe and compare video. These names are all that a new one needs."""

from shotseek.channels.protocol import Channel, Clip, Describer, Evidence, Matcher, Needs, Query, Rows, Span
from shotseek.media.frame import Frame

__all__ = ["Channel", "Clip", "Describer", "Evidence", "Frame", "Matcher", "Needs", "Query", "Rows", "Span"]
