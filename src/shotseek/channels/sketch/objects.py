"""A window's background and its moving objects, under a fixed camera or a moving one."""

from collections.abc import Sequence

import cv2
import numpy as np

from shotseek.arrays import Array, Picture
from shotseek.channels.sketch.history import closed_and_filled
from shotseek.query.sketches import HEIGHT, WIDTH

Track = list[Array | None]
"""An object's silhouette in each sample that has it."""

_DIFFERENT, _LEAST_AREA, _LINK_PIXELS, _MOST_OBJECTS = 25, 0.002 * WIDTH * HEIGHT, 96, 3


def median(frames: Sequence[Picture]) -> Picture:
    """Found a bit at a time, which is several times quicker than sorting."""
    stack, found = np.array(frames), np.zeros_like(frames[0])
    for bit in (128, 64, 32, 16, 8, 4, 2, 1):
        found += (
            np.greater_equal(stack, found + bit).view(np.uint8).sum(axis=0, dtype=np.uint8) > len(stack) // 2
        ) * np.uint8(bit)
    return found


def foreground(frame: Picture, background: Picture) -> Array:
    """The mask of where a frame differs from its background."""
    red, green, blue = cv2.split(cv2.absdiff(frame, background))
    differs = (cv2.max(cv2.max(red, green), blue) > _DIFFERENT).view(np.uint8)
    opened = cv2.morphologyEx(differs, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    return closed_and_filled(opened) if opened.any() else opened


def tracks(masks: Sequence[Array]) -> list[Track]:
    """The largest objects and, if there are several parts or no track, the union of all parts."""
    found: list[Track] = []
    areas: list[int] = []
    unions: Track = []
    previous: list[tuple[int, Array]] = []
    several = False
    for sample, mask in enumerate(masks):
        _, labels, stats, centres = cv2.connectedComponentsWithStats(mask, ltype=cv2.CV_16U)
        parts = (1 + np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] >= _LEAST_AREA)).tolist()
        shapes = {part: (labels == part).view(np.uint8) for part in parts}
        unions.append(np.bitwise_or.reduce(list(shapes.values())) if parts else None)
        several |= len(parts) > 1
        owners: dict[int, int] = {}
        for gap, track, part in sorted(
            (float(np.hypot(*(centres[p] - at))), t, p) for t, at in previous for p in parts
        ):
            if gap <= _LINK_PIXELS and part not in owners and track not in owners.values():
                owners[part] = track
        for part in parts:
            if part not in owners:
                owners[part] = len(found)
                found.append([None] * len(masks))
                areas.append(0)
            found[owners[part]][sample] = shapes[part]
            areas[owners[part]] += stats[part, cv2.CC_STAT_AREA]
        previous = [(track, centres[part]) for part, track in owners.items()]
    lasting = [number for number, track in enumerate(found) if sum(mask is not None for mask in track) > 1]
    kept = [found[number] for number in sorted(lasting, key=lambda number: -areas[number])[:_MOST_OBJECTS]]
    return [*kept, unions] if (several or not kept) and any(mask is not None for mask in unions) else kept


def camera_step(before: Array, after: Array) -> Array:
    """The 3 x 3 map from one half-size grey frame's canvas to the next, by the points that most agree."""
    points = np.mgrid[8 : WIDTH // 2 : 16, 8 : HEIGHT // 2 : 16].reshape(2, -1).T.astype(np.float32)
    moved, tracked, _ = cv2.calcOpticalFlowPyrLK(
        before, after, points, points.copy(), winSize=(13, 13), minEigThreshold=3e-4
    )
    good = tracked.ravel() > 0
    if good.sum() < 20:
        return np.eye(3)
    step, agreeing = cv2.estimateAffinePartial2D(
        2 * points[good], 2 * moved[good], ransacReprojThreshold=1.0, maxIters=100
    )
    return np.eye(3) if step is None or agreeing.sum() < 14 else np.vstack([step, [0, 0, 1]])


def steadied_masks(frames: Sequence[Picture], views: Sequence[Array]) -> list[Array]:
    """Foregrounds in the view of the middle frame. `views` map one fixed place to each frame."""
    middle = np.linalg.inv(views[len(views) // 2])
    maps = [(view @ middle)[:2] for view in views]
    flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, (WIDTH, HEIGHT)
    smooth = [cv2.blur(frame, (3, 3)) for frame in frames]
    # What a frame does not show is filled from the middle one, so it differs from nothing.
    steady = [
        cv2.warpAffine(frame, where, size, smooth[len(frames) // 2].copy(), flags, cv2.BORDER_TRANSPARENT)
        for frame, where in zip(smooth, maps, strict=True)
    ]
    background, whole = median(steady), np.ones((HEIGHT, WIDTH), np.uint8)
    shown = (cv2.warpAffine(whole, where, size, flags=flags) for where in maps)
    return [foreground(frame, background) & inside for frame, inside in zip(steady, shown, strict=True)]
