"""Small operations on pictures in memory."""

import cv2
import numpy as np

from shotseek.arrays import Array, Picture

THUMBNAIL_SIDE = 224
Box = tuple[float, float, float, float]
"""Left, top, width and height, as fractions of a picture."""


def resize(picture: Array, width: int, height: int) -> Array:
    """A picture at another size: by area if smaller, and else by cubic interpolation."""
    shrinking = width * height <= picture.shape[0] * picture.shape[1]
    return cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC)


def crop(picture: Array, box: Box) -> Array:
    """A part of a picture, of at least one pixel."""
    left, top, width, height = np.rint(np.multiply(box, picture.shape[1::-1] * 2)).astype(int)
    left, top = min(left, picture.shape[1] - 1), min(top, picture.shape[0] - 1)
    return np.ascontiguousarray(picture[top : top + max(1, height), left : left + max(1, width)])


def fitted_size(width: int, height: int, side: int) -> tuple[int, int]:
    """The same shape, with a longer side of `side`."""
    scale = side / max(width, height)
    return max(1, round(width * scale)), max(1, round(height * scale))


def _bar(lit: Array) -> int:
    """The width of a pair of bars. A dark scene is seldom dark by just as much on both sides."""
    first, last = int(lit.argmax()), int(lit[::-1].argmax())
    width = min(first, last)
    return width if abs(first - last) <= 1 + len(lit) // 50 and width < 0.42 * len(lit) else 0


def inside_bars(picture: Array, black: float = 24) -> tuple[slice, slice]:
    """The rows and columns inside any black bars, of a colour or grey picture."""
    height, width = picture.shape[:2]
    rows = picture.reshape(height, -1)
    top, left = _bar(rows.max(axis=1) > black), _bar(rows.max(axis=0).reshape(width, -1).max(axis=1) > black)
    return slice(top, height - top), slice(left, width - left)


def encode_thumbnail(picture: Picture) -> bytes:
    """A picture as a small JPEG."""
    height, width = picture.shape[:2]
    small = resize(picture, *fitted_size(width, height, min(THUMBNAIL_SIDE, max(width, height))))
    options = [cv2.IMWRITE_JPEG_QUALITY, 55, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
    return cv2.imencode(".jpg", cv2.cvtColor(small, cv2.COLOR_RGB2BGR), options)[1].tobytes()


def blank_thumbnail() -> bytes:
    """A grey JPEG, to stand for a thumbnail that is lacking."""
    return encode_thumbnail(np.full((THUMBNAIL_SIDE * 9 // 16, THUMBNAIL_SIDE, 3), 128, np.uint8))
