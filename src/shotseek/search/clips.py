"""Describe a file that need not be in the library, with the code that describes indexed videos."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from shotseek import limits
from shotseek.channels.pipeline import Reading, combine, describe, segments_of
from shotseek.channels.protocol import Channel, Clip
from shotseek.errors import BadFileError, UsageError
from shotseek.fs.listing import Listing
from shotseek.fs.paths import Place
from shotseek.media.depth import check_depth, depth_alone, depth_beside, depth_stamp
from shotseek.media.packing import Packing
from shotseek.media.probe import Probe, checked_range, probe
from shotseek.media.reading import FrameReader, Needs, Stretch
from shotseek.query.protocol import Time
from shotseek.results import Moment
from shotseek.search.browse import record_of
from shotseek.store.reader import Snapshot

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ClipDescriber:
    """Describes a query's footage for some channels."""

    snapshot: Snapshot
    channels: Sequence[Channel]

    def file(self, path: Place, start: Time | None, end: Time | None, depth: Place | None, override: str) -> Clip:
        """A range of any video."""
        return _query_clip(self.snapshot, path, start, end, self.channels, depth, override)

    def moment(self, moment: Moment) -> Clip:
        """A range of an indexed video, from its stored rows."""
        return _stored_clip(self.snapshot, moment, self.channels)

    def depth(self, depth: Place) -> Clip:
        """Depth with no colour."""
        return _query_depth(depth, self.channels)


def _has_rows(snapshot: Snapshot, video: str, channel: Channel) -> bool:
    built = snapshot.video(video).builds.get(channel.build)
    return built is not None and (built.state == "whole" or (built.state == "lean" and channel.is_lean))


def checked_probe(path: Place, override: str, remembered: str = "") -> Probe:
    """A layout that the user insists on must fit."""
    probed = probe(path, override or remembered)
    if probed.complaint and Packing.parse(override) and not probed.info.stereo:
        raise BadFileError(path, probed.complaint)
    if probed.complaint:
        log.warning("%s: %s", path, probed.complaint)
    return probed


def _stored_clip(snapshot: Snapshot, moment: Moment, channels: Sequence[Channel]) -> Clip:
    """A channel with no row inside the range gives its last one before."""
    seconds, rows = record_of(snapshot, moment.video).info.seconds, {}
    if not 0 <= moment.start < min(moment.end, seconds):
        raise UsageError(f"the range from {moment.start:g} to {moment.end:g} s is not inside the video")
    start, end = moment.start, min(moment.end, seconds, moment.start + limits.QUERY_CLIP_SECONDS)
    for channel in channels:
        found = snapshot.rows_between(channel.build, moment.video, start, end)
        if not found and (earlier := snapshot.rows_between(channel.build, moment.video, 0, end)):
            found = earlier.slice(len(earlier) - 1)
        rows[channel.name] = (
            found or snapshot.rows_of(channel.build, [moment.video]).get(moment.video, channel.schema.empty_table())[:1]
        )
    return Clip(start, end, rows)


def _query_clip(
    snapshot: Snapshot,
    path: Place,
    start: str | float | None,
    end: str | float | None,
    channels: Sequence[Channel],
    depth: Place | None = None,
    override: str = "",
) -> Clip:
    """Without `depth`, any that lies beside the clip is used if it is sound."""
    beside = (
        depth_beside(path, Listing()) if depth is None and any(channel.needs.depth for channel in channels) else None
    )
    video = (
        snapshot.indexed_as(path, depth_stamp(beside))
        if (start, end, depth, override) == (None, None, None, "")
        else None
    )
    if video and all(_has_rows(snapshot, video, channel) for channel in channels):
        rows = {c.name: snapshot.rows_of(c.build, [video]).get(video, c.schema.empty_table()) for c in channels}
        return Clip(0.0, snapshot.video(video).info.seconds, rows)

    probed = checked_probe(path, override, snapshot.manifest.layout_override(str(path)))
    stretch = checked_range(path, probed.info, start, end)
    if min(stretch.end, probed.info.seconds) - stretch.start > limits.QUERY_CLIP_SECONDS:
        raise UsageError(
            f"{path}: a query clip may last {limits.QUERY_CLIP_SECONDS // 3600} hours: give a start and an end"
        )
    if depth := depth or beside:
        try:
            check_depth(depth, probed.info)
        except BadFileError as error:
            if not beside:
                raise
            log.warning("The clip's depth is not used: %s", error)
            depth = None
    parts = [
        describe(path, part, channels, None, Reading(depth, probed.info.stereo))
        for part in segments_of(probed, stretch)
    ]
    if not any(part.segmentation.key_frames for part in parts):
        # No frame begins inside the range, so the one on screen began earlier.
        times = [frame.time for frame in FrameReader(path, stretch, Needs(exact=True, every_frame=False))]
        stretch = Stretch(max((time for time in times if time <= stretch.start), default=0), stretch.end)
        parts = [describe(path, stretch, channels, None, Reading(depth, probed.info.stereo))]
    found = combine(path, parts)
    return Clip(
        stretch.start, found.segmentation.end, {channel.name: found.rows[channel.build] for channel in channels}
    )


def _query_depth(depth: Place, channels: Sequence[Channel]) -> Clip:
    """A query of depth with no colour."""
    check_depth(depth, None)
    describers, end = {channel.name: channel.describer() for channel in channels}, 0.0
    for frame in depth_alone(depth):
        end = frame.time
        for describer in describers.values():
            describer.push(frame)
    return Clip(0.0, end, {name: describer.finish(end) for name, describer in describers.items()})
