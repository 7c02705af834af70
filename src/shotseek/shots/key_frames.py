"""Choose key frames by what is new in the picture."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from shotseek.arrays import Array
from shotseek.media.frame import Frame
from shotseek.shots.windows import Windows

WINDOW_SECONDS = 8.0
"""A long shot is judged this much at a time."""
WORTH = 0.45
"""A key frame must bring the window this much closer to its key frames, in seconds times (1 - correlation)."""
_MOST = 4
_NEW_LEVELS = 22
"""A pixel of a glance that changes by this many grey levels shows something else, not noise."""
_NEW_PIXELS = 3
_EVENT_SECONDS = 5.0
"""A shorter shot is itself the event. The bar is lower for a video's first shot, which may be all there is to it."""
_EDGE_SECONDS = 0.3
_SAMPLE_FAVOUR = 1.05
"""A frame that the first pass has embedded is chosen over one that is hardly better."""


def windows(frames: Iterable[Frame]) -> Iterator[list[Frame]]:
    """Runs of frames that lie in one shot and last about a window at most."""
    ready: list[list[Frame]] = []
    gathering = Windows[Frame](WINDOW_SECONDS, lambda _, held: ready.append(held), no_scraps=True)
    for frame in frames:
        gathering.push_frame(frame, frame)
        while ready:
            yield ready.pop(0)
    gathering.finish()
    yield from ready


def mark_key_frames(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Set `key` on at least one frame of each shot."""
    known: Array | None = None
    for window in windows(frames):
        if window[0].boundary is not None:
            known = None
        favour = np.array([_SAMPLE_FAVOUR if frame.is_sample else 1 for frame in window])
        chosen = choose([frame.glance for frame in window], [frame.time for frame in window], known, favour)
        for index in chosen:
            window[index].key = True
        # After an eventful window the next one gets a key frame of its own, so that the event's range ends there.
        if chosen:
            known = window[chosen[0]].glance if len(chosen) == 1 and known is None else None
        yield from window


def choose(glances: list[Array], times: list[float], known: Array | None, favour: Array | float = 1) -> list[int]:
    """The frames that best cover a window, given a key frame that its shot already has."""
    pictures = np.stack(glances if known is None else [*glances, known])
    count = len(glances)
    distances = _distances(pictures)[:, :count]
    seconds = np.minimum(np.gradient(times), 2) if count > 1 else np.ones(1)
    # The ends of a shot may be part of a transition.
    inner = (np.asarray(times) >= times[0] + _EDGE_SECONDS) & (np.asarray(times) <= times[-1] - _EDGE_SECONDS)
    allowed = inner if inner.any() else np.ones(count, bool)

    chosen: list[int] = []
    nearest = np.full(count, 2.0) if known is None else distances[count]
    while len(chosen) < _MOST:
        gains = np.maximum(nearest - distances[:count], 0) @ seconds * allowed
        if gains.max() < WORTH and (chosen or known is not None):
            break
        chosen.append(int((gains * favour).argmax()))
        nearest = np.minimum(nearest, distances[chosen[-1]])

    if len(chosen) < 2:
        surprise = _new_pixels(pictures[:count], pictures[chosen[0] if chosen else count])
        if surprise.max() >= _NEW_PIXELS and times[-1] - times[0] > (
            _EVENT_SECONDS if times[0] > 1 else _EVENT_SECONDS / 2
        ):
            chosen.append(_peak(surprise * np.where(allowed, 1, 0.3)))
    return chosen


def _distances(pictures: Array) -> Array:
    """About 1 - correlation between each pair, but near 0 between two blank pictures."""
    count = len(pictures)
    small = cv2.resize(pictures.reshape(count * 64, 64, 3), (16, count * 16), interpolation=cv2.INTER_AREA)
    values = small.reshape(count, -1).astype(np.float32)
    values -= values.mean(axis=1, keepdims=True)
    products = values @ values.T
    energy = np.diag(products)[:, None] + np.diag(products)
    return np.asarray((energy - 2 * products) / (energy + 100 * values.shape[1]))


def _new_pixels(pictures: Array, reference: Array) -> Array:
    """For each picture, how many pixels hold a colour that the reference has nowhere near them."""
    around = np.ones((3, 3), np.uint8)
    low, high = cv2.erode(reference, around), cv2.dilate(reference, around)
    counts = []
    for picture in pictures:
        strong = cv2.absdiff(picture, reference) > 2 * _NEW_LEVELS
        foreign = cv2.max(cv2.subtract(picture, high), cv2.subtract(low, picture)) > _NEW_LEVELS
        changed = strong | foreign
        counts.append(np.count_nonzero(changed[..., 0] | changed[..., 1] | changed[..., 2]))
    return np.array(counts)


def _peak(values: Array) -> int:
    """The middle one of the highest values: someone who crosses the view is then well inside it."""
    high = np.flatnonzero(values >= 0.7 * values.max())
    return int(high[len(high) // 2])
