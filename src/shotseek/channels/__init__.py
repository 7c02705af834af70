"""Channels: each is one way to describe and compare video. These names are all that a new one needs."""

from shotseek.channels.protocol import (
    Channel,
    Clip,
    Describer,
    Evidence,
    Input,
    Matcher,
    Needs,
    Query,
    Rows,
    Segment,
    Span,
)
from shotseek.media.frame import Frame

__all__ = [
    "Channel",
    "Clip",
    "Describer",
    "Evidence",
    "Frame",
    "Input",
    "Matcher",
    "Needs",
    "Query",
    "Rows",
    "Segment",
    "Span",
]
