"""Describe one second of a shot, or one still, as a row."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np
import pyarrow as pa

from shotseek.arrays import Array, Picture, unit
from shotseek.channels.stereo import solids
from shotseek.channels.stereo.paper import texture
from shotseek.media import disparity
from shotseek.media.pictures import inside_bars, resize
from shotseek.media.views import View
from shotseek.shots.tmof import SIDE, likest, tmof

_PART = 74
LOOK, GLIMPSES, _LAYOUT = 336, 8, (16, 12)
SCHEMA = pa.schema(
    {
        "time": pa.float64(),
        "solid": pa.bool_(),
        "windows": pa.binary(),
        "parts": pa.binary(),
        "owners": pa.binary(),
        "shape": pa.list_(pa.float16(), solids.LENGTH),
        "relief": pa.list_(pa.float16(), _LAYOUT[0] * _LAYOUT[1]),
        "lights": pa.list_(pa.uint8(), GLIMPSES * _LAYOUT[0] * _LAYOUT[1]),
        "vector": pa.list_(pa.float16(), LOOK),
    }
)
"""`solid` is whether depth was to be had. The paper's descriptors are each window's texture, and its owner's shape.

The other columns are the default's. `lights` holds glimpses from all through the second, as one frame is soon outdated.
"""


def nearness_of(depths: Array) -> Array:
    """Unknowns are filled, and the group's 1st to 99th percentiles become 0 to 255."""
    nearness = np.array([disparity.nearness(depth) for depth in depths])
    known = nearness[depths.any(axis=(1, 2))]
    if not len(known):
        return np.zeros((1, *depths.shape[1:]), np.uint8)
    far, near = np.percentile(known[:, ::2, ::2], [1, 99])
    return np.asarray(np.rint(np.clip((known - far) / (near - far or np.inf), 0, 1) * 255), np.uint8)


def _light(picture: Picture) -> Array:
    return resize(cv2.cvtColor(picture[inside_bars(picture)], cv2.COLOR_RGB2GRAY), *_LAYOUT).ravel()


def _look(picture: Picture, windows: Array) -> Array:
    """Which colours there are, where it is light, and how busy and contrasting the texture is."""
    picture = picture[inside_bars(picture)]
    hue, saturation, intensity = texture.hsi_levels(resize(picture, 64, 48))
    colours = np.sqrt(np.bincount(((hue * (saturation > 0) * 4 + saturation) * 4 + intensity).ravel(), minlength=128))
    light = _light(picture).astype(np.float32)
    grain = np.sqrt(windows.reshape(-1, 9, 6)[:, :8, 1:3].clip(0).mean(axis=0)).ravel()
    return unit(np.concatenate([0.6 * unit(colours), unit(light - light.mean()), 0.3 * (grain - 1.5)]))


def row(times: Sequence[float], views: Sequence[View]) -> dict[str, object]:
    """The row for some views of one second."""
    pictures = np.array([view.colour(SIDE) for view in views])
    key_frame = tmof(pictures)
    windows, centres = texture.describe(key_frame)
    real = likest(pictures, key_frame)
    shapes, owners = np.zeros((0, _PART)), np.full(len(windows), -1)
    shape, relief = np.zeros(solids.LENGTH), np.zeros(_LAYOUT[::-1])
    if (depth := views[real].depth(solids.SIDE)) is not None:
        # SciPy takes a fifth of a second to import, which no other search should wait for.
        from shotseek.channels.stereo.paper import superellipsoids
        from shotseek.channels.stereo.paper.parts import SIZE, parts_of, volume_of

        nearness = tmof(nearness_of(np.array([view.depth(SIDE) for view in views if view.has_depth])))
        parts, front = parts_of(volume_of(nearness))
        voxels = sum(len(part.voxels) for part in parts)
        shapes = np.array([superellipsoids.describe(part, voxels) for part in parts])
        owners = front[*(centres * SIZE).astype(int).T]
        shape, relief = solids.describe(depth), resize(nearness_of(depth[None])[0].astype(np.float32), *_LAYOUT)
    return {
        "time": times[real],
        "solid": depth is not None,
        "windows": windows.astype(np.float16).tobytes(),
        "parts": np.clip(np.nan_to_num(shapes), -1e4, 1e4).astype(np.float16).tobytes(),
        "owners": owners.astype(np.int8).tobytes(),
        "shape": shape.astype(np.float16),
        "relief": unit(relief.ravel() - relief.mean()).astype(np.float16),
        "lights": np.ravel([_light(pictures[n * len(pictures) // GLIMPSES]) for n in range(GLIMPSES)]),
        "vector": _look(pictures[real], windows).astype(np.float16),
    }


def descriptors(stored: Mapping[str, bytes], *, with_shape: bool) -> Array:
    """One a window, of 128 values or of the 54 alone."""
    windows = np.frombuffer(stored["windows"], np.float16).reshape(-1, texture.LENGTH).astype(np.float32)
    if not with_shape:
        return windows
    parts = np.frombuffer(stored["parts"], np.float16).reshape(-1, _PART)
    shapes = np.pad(parts, [(0, 1), (0, 0)])[np.frombuffer(stored["owners"], np.int8)]
    return np.hstack([shapes, windows])
