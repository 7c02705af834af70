"""What sound says of copies: whether theirs is the same, and which videos are of one event."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from shotseek.arrays import Array
from shotseek.channels.sound.channel import LEAST_PEAKS, Sound, recurrences
from shotseek.copies.verify import Match
from shotseek.errors import FileError
from shotseek.features import landmarks
from shotseek.fs.paths import Place
from shotseek.media.container import open_media
from shotseek.media.sound import mono, sound_tracks
from shotseek.store.reader import Snapshot
from shotseek.store.rows import StoredRows

_HEARD_SECONDS, _SLACK_SECONDS, _SILENCE = 12, 0.6, 1e-3
_SAME_SPECTRUM = 0.8
_EVENT_SECONDS, _EVENT_SHARE = 5, 0.7
"""Two cameras hear the same for at least so long, and for this share of the time in which both ran."""
_ONE_RECORDING = 0.6
"""Where so many of a second's peaks agree, both have one recording, as of shared music.

Two microphones stay under it.
"""
_PROBE_SECONDS, _PROBE_EVERY = 10, 60


def _samples(path: Place, start: float, end: float) -> Array:
    with open_media(path) as container:
        tracks = sound_tracks(container)
    return mono(path, tracks[0], max(0, start), end, landmarks.RATE) if tracks else np.zeros(0)


def _spectrum(samples: Array) -> Array:
    frames = samples[: len(samples) // 512 * 512].reshape(-1, 512)
    return np.asarray(np.abs(np.fft.rfft(frames * np.hanning(512))).mean(axis=0))


def compare_sound(found: Match) -> Literal["same", "different", "absent"] | None:
    """By some seconds from the middle of a copy."""
    if not (found.a.source and found.b.source):
        return None
    middle, reach = (found.start + found.end) / 2, min(_HEARD_SECONDS, found.end - found.start) / 2
    since, until = sorted(found.alignment.time_map(np.array([middle - reach, middle + reach])).tolist())
    try:
        own = _samples(found.a.source.path, middle - reach, middle + reach)
        other = _samples(found.b.source.path, since - _SLACK_SECONDS, until + _SLACK_SECONDS)
    except FileError:
        return None
    if min(np.abs(each).max(initial=0) for each in (own, other)) < _SILENCE or min(len(own), len(other)) < 1024:
        return "absent"
    (times, hashes), (other_times, other_hashes) = landmarks.landmarks(own), landmarks.landmarks(other)
    if len(np.unique(times)) < 2 * LEAST_PEAKS:
        # A tone or a hum has no landmarks.
        return "same" if np.corrcoef(_spectrum(own), _spectrum(other))[0, 1] > _SAME_SPECTRUM else "different"
    times, hashes = landmarks.loosened(times, hashes)
    asked, held = landmarks.pairs(hashes, other_hashes)
    return (
        "same"
        if len(landmarks.best_offset(times[asked], other_times[held] - times[asked])[1]) >= LEAST_PEAKS
        else "different"
    )


def events(snapshot: Snapshot, videos: list[str]) -> Iterator[tuple[str, str, float, float, float]]:
    """Pairs of videos that heard one event: both, the range in the first, and what to add to it for the second."""
    rows, seen = StoredRows(snapshot, Sound().build), set[frozenset[str]]()
    for video in videos if rows.count() else ():
        for table in rows.of([video]).values():
            times, hashes = table["time"].to_numpy(), table["hash"].to_numpy()
            probes = times % _PROBE_EVERY < _PROBE_SECONDS
            for other, offset, _ in recurrences(rows, times[probes], hashes[probes]):
                start, end = max(0.0, -offset), min(rows.seconds(video), rows.seconds(other) - offset)
                pair = frozenset((video, other))
                if len(pair) == 2 and pair not in seen and end - start >= _EVENT_SECONDS:
                    theirs = rows.of([other])[other]
                    if _is_one_event(
                        times, hashes, theirs["time"].to_numpy() - offset, theirs["hash"].to_numpy(), start, end
                    ):
                        seen.add(pair)
                        yield video, other, start, end, offset


def _is_one_event(
    times: Array, hashes: Array, other_times: Array, other_hashes: Array, start: float, end: float
) -> bool:
    loose_times, loose = landmarks.loosened(times, hashes)
    asked, held = landmarks.pairs(loose, other_hashes)
    agreeing = np.unique(loose_times[asked][np.abs(loose_times[asked] - other_times[held]) < 3 * landmarks.STEP])
    periods = np.linspace(start, end, max(2, int((end - start) / 3)) + 1)
    met, peaks = (np.histogram(each, periods)[0] for each in (agreeing, np.unique(times)))
    return bool((met > 0).mean() >= _EVENT_SHARE and (met / np.maximum(peaks, 10)).max() < _ONE_RECORDING)
