"""The key frames' thumbnails. They are built and stored like a channel's rows, but answer no query."""

import pyarrow as pa

from shotseek.channels.protocol import Channel, Query, Rows
from shotseek.media.frame import Frame
from shotseek.media.pictures import THUMBNAIL_SIDE, encode_thumbnail

THUMBNAILS = "thumbnails"


class Thumbnails(Channel):
    """A JPEG of each key frame."""

    name = THUMBNAILS
    schema = pa.schema({"time": pa.float64(), "jpeg": pa.binary()})
    parts = frozenset()

    @property
    def build(self) -> str:
        return THUMBNAILS

    def describer(self) -> "_Describer":
        return _Describer()

    def matcher(self, query: Query, rows: Rows) -> None:
        return None


class _Describer:
    def __init__(self) -> None:
        self._rows: list[dict[str, object]] = []

    def push(self, frame: Frame) -> None:
        if frame.key:
            self._rows.append({"time": frame.time, "jpeg": encode_thumbnail(frame.picture(THUMBNAIL_SIDE))})

    def finish(self, end: float) -> pa.Table:
        return pa.Table.from_pylist(self._rows, Thumbnails.schema)
