"""A search engine for video."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from shotseek.errors import ShotseekError
from shotseek.results import (
    CheckReport,
    Copy,
    CopyGroup,
    Hit,
    Hits,
    IndexReport,
    Line,
    Member,
    Moment,
    Piece,
    Problem,
    Progress,
    Range,
    Shot,
    Spare,
    Status,
    Step,
    Tag,
    Topic,
    Video,
    VideoInfo,
)

if TYPE_CHECKING:
    from shotseek.library import Library

__all__ = [
    "CheckReport",
    "Copy",
    "CopyGroup",
    "Hit",
    "Hits",
    "IndexReport",
    "Library",
    "Line",
    "Member",
    "Moment",
    "Piece",
    "Problem",
    "Progress",
    "Range",
    "Shot",
    "ShotseekError",
    "Spare",
    "Status",
    "Step",
    "Tag",
    "Topic",
    "Video",
    "VideoInfo",
]

# These libraries report usage unless told otherwise before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# Lance would log a server's answers, which may name credentials. Its Python half reads only the first level.
os.environ.setdefault("LANCE_LOG", "error,off")


def __getattr__(name: str) -> Any:
    # Imported on first use, so that workers and `--help` do not pay for Lance.
    if name == "Library":
        return import_module("shotseek.library").Library
    raise AttributeError(f"module 'shotseek' has no attribute {name!r}")
