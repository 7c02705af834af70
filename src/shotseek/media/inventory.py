"""List all that a file holds besides its pictures and samples, by reading every packet once."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import av
import xxhash
from av.stream import Disposition

from shotseek.errors import BadFileError
from shotseek.fs.paths import Place
from shotseek.media.container import open_video
from shotseek.media.probe import DATE_TAGS, recording_date

_BOOKKEEPING = re.compile(
    r"""(?x) encoder | encoded_by | major_brand | minor_version | compatible_brands | handler_name | vendor_id
    | language | duration | bps | number_of_\w+ | _statistics_\w+ | service_name | service_provider | variant_bitrate
    | software | alpha_mode | mimetype | wmfsdk\w+ | isvbr | deviceconformancetemplate | filesize
    | canseektoend | has\w+"""
)
"""Tags that a program writes about the file, and that say nothing about the footage."""
_INDEX_BYTES = 64
"""More than any indexed container spends on a packet."""


@dataclass
class Track:
    """One track of a file."""

    index: int
    kind: str
    """`video`, `audio`, `subtitle`, `data`, `attachment`, or `cover` for a still that is attached."""
    codec: str
    lossless: bool = False
    has_alpha: bool = False
    channel_layout: str = ""
    packets: int = 0
    size: int = 0
    start: float = float("inf")
    end: float = 0.0
    digest: str = ""
    """Of its packets' bytes, which a change of container mostly keeps."""

    @property
    def seconds(self) -> float:
        """How long it plays."""
        return max(self.end - self.start, 0)


@dataclass
class Inventory:
    """A file's tracks and what it says of itself."""

    path: Place
    tracks: list[Track]
    tags: dict[str, str]
    """The name of each value, such as its place, timecode, title or camera. Containers differ in the names."""
    recorded: datetime | None
    chapters: set[tuple[int, str]] = field(default_factory=set)
    """Each one's start in whole seconds, and its title."""
    stray_bytes: int = 0
    """About how much of the file is in no track, such as a trailer of a camera's sensor data."""

    def of_kind(self, kind: str) -> list[Track]:
        """The tracks of one kind."""
        return [track for track in self.tracks if track.kind == kind]


def take_inventory(path: Place) -> Inventory:
    """Raises `FileError` if the file cannot be read to its end."""
    with open_video(path) as (container, _):
        origin = (container.start_time or 0) / av.time_base
        tracks = [_track(stream) for stream in container.streams]
        digests = [
            xxhash.xxh3_128(getattr(s, "data", b"") if s.type == "attachment" else b"") for s in container.streams
        ]
        try:
            for packet in container.demux():
                if packet.size:
                    _count(packet, tracks[packet.stream_index], digests[packet.stream_index], origin)
        except IndexError:
            raise BadFileError(path, "a track begins in mid-stream") from None
        for track, digest in zip(tracks, digests, strict=True):
            track.digest = digest.hexdigest()
        holders = [*(stream.metadata for stream in container.streams), container.metadata]
        indexed = container.format.name.startswith(("mov", "matroska", "avi"))
        return Inventory(
            path,
            # A timecode track says no more than the tag that FFmpeg makes of it, nor a chapter track than the chapters.
            [t for t, s in zip(tracks, container.streams, strict=True) if not _is_summed_up(t, s, container)],
            {value: name for holder in holders for name, value in _telling(holder).items()},
            recording_date({name.lower(): value for holder in holders for name, value in holder.items()}),
            {
                (round(chapter["start"] * (chapter["time_base"] or 0)), chapter["metadata"].get("title", ""))
                for chapter in container.chapters()
            },
            ((container.size or 0) - sum(track.size + _INDEX_BYTES * track.packets for track in tracks)) * indexed,
        )


def _track(stream: Any) -> Track:
    codec = stream.codec_context
    track = Track(stream.index, stream.type, codec.codec.canonical_name if codec else "unknown")
    if stream.type == "video" and stream.disposition & Disposition.attached_pic:
        track.kind = "cover"
    elif stream.type == "video" and codec and codec.format:
        tagged = any(name.lower() == "alpha_mode" for name in stream.metadata)  # VP9's lies beside its packets.
        track.has_alpha = tagged or codec.format.has_palette or any(part.is_alpha for part in codec.format.components)
    elif stream.type == "audio" and codec:
        track.lossless, track.channel_layout = codec.codec.lossless and not codec.codec.lossy, codec.layout.name
    return track


def _count(packet: Any, track: Track, digest: xxhash.xxh3_128, origin: float) -> None:
    digest.update(packet)
    if packet.has_sidedata("matroska_block_additional"):
        digest.update(bytes(packet.get_sidedata("matroska_block_additional")))
    track.packets += 1
    track.size += packet.size
    stamp = packet.dts if packet.pts is None else packet.pts
    if stamp is not None and not packet.is_discard:
        time = float(stamp * packet.time_base) - origin
        track.start = min(track.start, time)
        track.end = max(track.end, time + float((packet.duration or 0) * packet.time_base))


def _is_summed_up(track: Track, stream: Any, container: Any) -> bool:
    timecode = "timecode" in stream.metadata and track.size <= 4
    return track.kind == "data" and (timecode or 0 < track.packets == len(container.chapters()))


def _telling(tags: Mapping[str, str]) -> dict[str, str]:
    named = {re.sub(r"-[a-z]{3}$", "", name.lower()): value.strip() for name, value in tags.items()}
    return {
        name: value
        for name, value in named.items()
        if value and not _BOOKKEEPING.fullmatch(name) and not (name in DATE_TAGS and recording_date({name: value}))
    }
