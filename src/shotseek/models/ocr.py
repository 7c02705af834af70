"""Find and read lines of text with PaddleOCR's two models, which come in RapidOCR's package.

They read Latin, Chinese and Japanese script. RapidOCR's own code is not run, as it may download others.
"""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from shotseek import heartbeat
from shotseek.arrays import Array, Picture
from shotseek.models.runtime import session
from shotseek.workers.process import threads

_INK, _LEAST_BOX, _UNCLIP = 0.3, 0.5, 1.6
"""The thresholds of a pixel and of a box, and how far a box is grown: RapidOCR's own."""
_STRIDE, _LINE_HEIGHT, _LONGEST_LINE = 32, 48, 2400
_LEAST_SIDE = 3


@cache
def _model(name: str) -> Any:
    package = find_spec("rapidocr")
    assert package and package.origin
    return session(Path(package.origin).parent / "models" / f"PP-OCRv6_{name}_small.onnx", threads(), optimise=True)


@cache
def _alphabet() -> list[str]:
    return ["", *_model("rec").get_modelmeta().custom_metadata_map["character"].splitlines(), " "]


def _run(name: str, picture: Picture) -> Array:
    heartbeat.beat()
    model, pixels = _model(name), picture[None, :, :, ::-1].transpose(0, 3, 1, 2).astype(np.float32) / 127.5 - 1
    return np.asarray(model.run(None, {model.get_inputs()[0].name: pixels})[0][0])


def detect(picture: Picture, side: int) -> list[Array]:
    """The corners of each line, clockwise from its top left. It looks at the picture at this longer side."""
    shape = np.array(picture.shape[1::-1])
    size = np.maximum(1, np.rint(shape * side / shape.max() / _STRIDE)).astype(int) * _STRIDE
    ink = _run("det", cv2.resize(picture, size.tolist(), interpolation=cv2.INTER_AREA))[0]
    mask = cv2.dilate((ink > _INK).astype(np.uint8), np.ones((2, 2), np.uint8))
    boxes = []
    for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        centre, (width, height), angle = cv2.minAreaRect(contour)
        x, y, across, down = cv2.boundingRect(contour)
        inside = ink[y : y + down, x : x + across]
        if min(width, height) >= _LEAST_SIDE and inside[inside > _INK].mean() > _LEAST_BOX:
            grown = _UNCLIP * width * height / (width + height)
            corners = cv2.boxPoints((centre, (width + grown, height + grown), angle)) * shape / size
            left, right = np.split(corners[np.argsort(corners[:, 0])], 2)
            left, right = left[np.argsort(left[:, 1])], right[np.argsort(right[:, 1])]
            boxes.append(np.array([left[0], right[0], right[1], left[1]], np.float32))
    return boxes


def cut_out(picture: Picture, corners: Array) -> Picture:
    """A line, straightened and at the height that the recogniser takes. An upright one is laid flat."""
    width, height = (float(np.linalg.norm(corners[0] - corners[other])) for other in (1, 3))
    if height > 1.5 * width:
        corners, width, height = np.roll(corners, -1, axis=0), height, width
    target = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    line = cv2.warpPerspective(
        picture,
        cv2.getPerspectiveTransform(corners, target),
        (round(width), round(height)),
        flags=cv2.INTER_CUBIC,
        borderMode=cv2.BORDER_REPLICATE,
    )
    size = min(_LONGEST_LINE, max(_LINE_HEIGHT // 3, round(_LINE_HEIGHT * width / height))), _LINE_HEIGHT
    return cv2.resize(line, size, interpolation=cv2.INTER_AREA if height > _LINE_HEIGHT else cv2.INTER_LINEAR)


def read(line: Picture) -> tuple[str, float]:
    """A line's text, and the mean chance of its characters."""
    chances = _run("rec", np.pad(line, [(0, 0), (0, _LINE_HEIGHT // 3), (0, 0)], constant_values=127))
    best = chances.argmax(axis=1)
    kept = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
    text = "".join(_alphabet()[number] for number in best[kept])
    return " ".join(text.split()), float(chances[kept, best[kept]].mean()) if len(kept) else 0.0
