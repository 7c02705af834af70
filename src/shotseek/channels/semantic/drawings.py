"""Show the model a line drawing, and take away the fact that it is drawn."""

from functools import cache

import cv2
import numpy as np

from shotseek.arrays import Array, Picture, unit
from shotseek.models.siglip2 import model
from shotseek.models.siglip2.towers import GRID


@cache
def _doodle() -> list[Array]:
    """What any line drawing has in common, from some loops that show nothing."""
    rng, seen = np.random.default_rng(0), []
    for _ in range(4):
        canvas = np.full((224, 224, 3), 255, np.uint8)
        for _ in range(3):
            line = cv2.resize(rng.uniform(30, 194, (6, 2)), (2, 80), interpolation=cv2.INTER_CUBIC)
            cv2.polylines(canvas, [line.astype(np.int32)], False, (0, 0, 0), 2, cv2.LINE_AA)
        seen.append(model.vision_tower().see([(canvas, GRID)])[0])
    return [np.mean(parts, axis=0) for parts in zip(*seen, strict=True)]


def see_drawing(picture: Picture) -> tuple[Array, Array]:
    """What it shows, and where."""
    vector, layout = model.vision_tower().see([(picture, GRID)])[0]
    return unit(vector - 0.7 * _doodle()[0]), layout - 0.5 * _doodle()[1]
