"""What a video file says about itself, and how it divides into segments."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from fractions import Fraction
from itertools import chain, islice, pairwise

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from shotseek.errors import BadFileError, NotVideoError, UsageError
from shotseek.fs.paths import Place
from shotseek.media.container import is_moving, open_media, open_video, picture_tracks
from shotseek.media.decoder import Decoder
from shotseek.media.packets import Timeline
from shotseek.media.packing import Packing, said_of
from shotseek.media.reading import SIDE, Needs, Source, Stretch, is_dear
from shotseek.media.sound import sound_tracks
from shotseek.media.subtitles import has_captions, headings, text_tracks
from shotseek.media.tags import date_in_packet, frame_rate, timecode_in_packet
from shotseek.media.views import CHECK_SIDE, judge
from shotseek.notation import clock, parse_time
from shotseek.results import VideoInfo

DATE_TAGS = ("com.apple.quicktime.creationdate", "creation_time", "date_recorded", "modification_date", "date")
_SEGMENT_PIXELS = 1920 * 1080 * 30 * 75
"""A segment holds about as many pixels as 75 s of full HD: some seconds of work."""
_SEGMENT_SECONDS = (15, 240)
_SEGMENT_BYTES = 20_000
"""The least that a segment takes, which bounds the work that a wrong duration can cause."""


@dataclass(frozen=True)
class Probe:
    """What a file says of itself, and the segments in which it is indexed."""

    info: VideoInfo
    """Its `seconds` is what the file claims, and 0 if it claims nothing."""
    segments: list[Stretch]
    complaint: str | None = None
    """What of it is not indexed as it should be, such as a stereo layout that does not fit."""
    sound_tracks: Sequence[int] = ()
    has_words: bool = False
    """Whether it has subtitle tracks, closed captions, a title or chapters."""
    has_captions: bool = False
    sound_seconds: float = 0.0
    """What the whole file claims. Its sound may run on after its picture."""


def probe(path: Place, override: str = "", *, or_sound: bool = False) -> Probe:
    """Open a file and decode its first frame. `override` is what the user says of its stereo layout.

    With `or_sound`, a file of sound alone is no error. It has no width and no segments.
    """
    try:
        return _probe_video(path, override)
    except NotVideoError:
        if or_sound:
            with open_media(path) as container:
                if tracks := sound_tracks(container):
                    return _probe_sound(container, tracks)
        raise


def _probe_sound(container: InputContainer, tracks: list[int]) -> Probe:
    tags = {key.lower(): value for key, value in container.metadata.items()}
    seconds, codec = (container.duration or 0) / av.time_base, container.streams[tracks[0]].codec_context.name
    info = VideoInfo(seconds, container.size or 0, 0, 0, codec, Fraction(25), True, recording_date(tags), None, None)
    return Probe(info, [], None, tracks, bool(headings(container)))


def _probe_video(path: Place, override: str) -> Probe:
    with open_video(path) as (container, track):
        timeline = Timeline(container, track)
        decoder, packets = Decoder(timeline, SIDE, exact=False), timeline.packets()
        # Mostly the first packet alone gives a picture.
        first = list(islice(packets, 2 if container.format.name == "gif" else 1))
        opening = list(decoder.frames(first)) or list(islice(decoder.frames(chain(first, packets)), 1))
        if not opening:
            raise BadFileError(path, "none of its frames can be decoded")
        if container.format.name == "gif" and len(opening) == 1:
            raise NotVideoError(path, "a still picture, not a video")
        holders = [*(data.metadata for data in container.streams.data), track.metadata, container.metadata]
        tags = {key.lower(): value for holder in holders for key, value in holder.items()}
        width, height = opening[0].size
        codec, head = (
            track.codec_context.codec.canonical_name,
            bytes(memoryview(first[0].packet)[:8192]) if first else b"",
        )
        info = VideoInfo(
            seconds=claimed_seconds(timeline),
            size=container.size or 0,
            width=width,
            height=height,
            codec=codec,
            frame_rate=frame_rate(track),
            has_sound=bool(container.streams.audio),
            recorded=recording_date(tags) or date_in_packet(codec, head),
            timecode=tags.get("timecode") or timecode_in_packet(codec, head),
            reel=tags.get("reel_name") or tags.get("com.apple.proapps.reel"),
        )
        captions = any(has_captions(info.codec, timed.packet) for timed in first)
        words, sounds = captions or bool(text_tracks(container) or headings(container)), sound_tracks(container)
        whole = 0 if timeline.is_broken else (container.duration or 0) / av.time_base
        complaint = _complaint(container, track)
    seekable = 0 if timeline.is_broken else info.seconds or _seekable_seconds(path)
    probed = Probe(info, _segments(info, seekable), complaint, sounds, words, captions, whole)
    packing = said_of(path.name, override, opening[0].stated_packing())
    return _as_stereo(path, probed, packing.sized(width, height, opening[0].pixel_shape)) if packing else probed


def _complaint(container: InputContainer, track: VideoStream) -> str | None:
    if track.codec_context.codec_tag in ("dvh1", "dvhe"):
        return "it is Dolby Vision with no ordinary base layer (profile 5), so its colours are seen wrongly"
    others = [
        other
        for other in picture_tracks(container)
        if other is not track and is_moving(other) and other.width >= track.width
    ]
    if others:
        return f"only one of its {len(others) + 1} video tracks is indexed"
    return None


def _as_stereo(path: Place, probed: Probe, packing: Packing) -> Probe:
    """A layout holds only if the picture bears it out: SBS is also a broadcaster, and tags outlive conversion to 2D."""
    source, info = Source(path, str(packing)), probed.info
    times = [0, *(info.seconds * share for share in (0.5, 0.25, 0.75) if info.seconds)]
    frames = (frame for time in times for frame in islice(source.read(time, math.inf, Needs()), 1))
    verdict = judge(packing, (frame.view(CHECK_SIDE) for frame in frames))
    if verdict.fits:
        width, height = packing.eye_size(info.width, info.height)
        info = replace(info, width=width, height=height, stereo=source.stereo)
    return replace(probed, info=info, complaint=verdict.complaint or probed.complaint)


def is_cut_short(claimed: float, played: float, frame_seconds: float) -> bool:
    """Whether a video ends well before its header says that it does."""
    return played < claimed - max(0.5, 3 * frame_seconds)


def claimed_seconds(timeline: Timeline) -> float:
    """A track's length by its header, or 0 if that says nothing."""
    track, container = timeline.track, timeline.container
    begins = timeline.seconds(track.start_time) if track.start_time is not None else 0
    if not timeline.stamped or timeline.is_broken:
        return 0
    if container.format.name == "avi" and track.frames:
        return track.frames * timeline.tick  # FFmpeg shortens `duration` to fit a truncated file.
    if track.duration:
        return max(0, begins + track.duration * timeline.tick)
    with suppress(KeyError, UsageError):
        return parse_time(track.metadata["DURATION"]) - timeline.origin
    return (container.duration or 0) / av.time_base


def _seekable_seconds(path: Place) -> float:
    """The length found by reading every packet, or 0 if a time does not name one place in the file."""
    with open_video(path) as opened:
        timeline = Timeline(*opened)
        for _ in timeline.packets():
            if not timeline.stamped:
                return 0
        return timeline.reached


def _segments(info: VideoInfo, seconds: float) -> list[Stretch]:
    pixel_rate = info.width * info.height * min(float(info.frame_rate), 120)
    length = min(max(_SEGMENT_PIXELS / pixel_rate, _SEGMENT_SECONDS[0]), _SEGMENT_SECONDS[1])
    # Cores come in pairs, and one should not be left alone with a long last task.
    count = (
        1
        if seconds <= (length * 0.55 if is_dear(info.width, info.height) else length)
        else 2 * math.ceil(seconds / length / 2)
    )
    count = max(1, min(count, info.size // _SEGMENT_BYTES, 10_000))
    bounds = [seconds * number / count for number in range(count)]
    return [Stretch(start, end, snap=True) for start, end in pairwise([*bounds, math.inf])]


def recording_date(tags: dict[str, str]) -> datetime | None:
    """When the footage was recorded, by the first of its tags that says."""
    for name in DATE_TAGS:
        with suppress(KeyError, ValueError):
            moment = datetime.fromisoformat(tags[name].strip())
            # A camera whose clock was never set writes its format's epoch.
            if (moment.year, moment.month, moment.day) not in ((1904, 1, 1), (1970, 1, 1)) and moment.year > 1800:
                return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None


def checked_range(path: Place, info: VideoInfo, start: str | float | None, end: str | float | None) -> Stretch:
    """The stretch between two typed times, which must lie inside the video."""
    stretch = Stretch(0 if start is None else parse_time(start), math.inf if end is None else parse_time(end))
    if stretch.start >= stretch.end:
        raise UsageError(f"the start, {clock(stretch.start)}, must come before the end, {clock(stretch.end)}")
    # Players round a length up to whole seconds.
    if info.seconds and (stretch.start >= info.seconds or math.ceil(info.seconds) < stretch.end < math.inf):
        past = stretch.start if stretch.start >= info.seconds else stretch.end
        raise UsageError(f"{path}: {clock(past)} is outside the video, which ends at {clock(info.seconds)}")
    return stretch
