"""Find which part of one picture is which part of another, through bars, crops, turns and mirroring."""

from dataclasses import dataclass

import cv2
import numpy as np

from shotseek.arrays import Array
from shotseek.channels.fingerprint import signature as sig
from shotseek.channels.fingerprint.signature import CROPS, SIDE, TURNS
from shotseek.media.pictures import Box

GRID = 24
"""The side of the square on which the shared part of two pictures is compared."""
_TERMS = 11
_LEAST_SIMILARITY, _CLEAR = 0.45, 0.9
_PLAIN_BONUS = 0.03
"""Most copies are not cropped."""


@dataclass(frozen=True)
class Fit:
    """`a` and `b` each map the unit square to the part of their picture that both show."""

    a: Array
    b: Array
    similarity: float
    a_share: float = 1.0
    """How much of what `a` shows inside its bars is in that part."""
    b_share: float = 1.0

    def swapped(self) -> "Fit":
        """The same fit, from the other picture's side."""
        return Fit(self.b, self.a, self.similarity, self.b_share, self.a_share)


def shared_textures(pictures: Array, where: Array) -> Array:
    """The textures of the part of some pictures that `where` names."""
    return sig.texture(sig.resample(pictures, where, GRID))


def fit_picture(picture: Array, others: Array, likely: int) -> tuple[int, Fit] | None:
    """The one of `others` that best shows `picture`, and how. `likely` is the first guess."""
    best: tuple[int, Fit] | None = None
    # A crop or a logo can spoil bars that both have, so the pictures are also tried whole, and without any band.
    for boxes in dict.fromkeys(
        (find(picture), find(others[likely])) for find in (sig.content_box, _whole, sig.clear_box)
    ):
        score, index, a_to_b = _best_view(sig.without_bands(picture), others, likely, *boxes)
        if score >= _LEAST_SIMILARITY:
            fit = _overlap(picture, others[index], a_to_b)
            best = (index, fit) if best is None or fit.similarity > best[1].similarity else best
            if fit.similarity >= _CLEAR:
                break
    if best is None:
        return None
    plain = _overlap(picture, others[best[0]], np.eye(3))
    return best[0], refine(picture, others[best[0]], plain if plain.similarity > best[1].similarity - 0.01 else best[1])


def _whole(picture: Array) -> Box:
    return CROPS[0]


def _best_view(picture: Array, others: Array, likely: int, box_a: Box, box_b: Box) -> tuple[float, int, Array]:
    inner_a, inner_b = sig.placement(box_a), sig.placement(box_b)
    own, theirs = sig.texture(sig.resample(picture, inner_a)), sig.texture(sig.resample(others, inner_b))
    if np.abs(own).mean() < 0.05:
        return 0, 0, inner_a
    scores = sig.turned(sig.cropped(own, _TERMS)) @ sig.signatures(theirs, _TERMS).T
    scores[0] += _PLAIN_BONUS
    crop, turn, found = np.unravel_index(scores.argmax(), scores.shape)
    best, index = float(scores.max()), int(found)
    a_to_b: Array = np.linalg.inv(sig.placement(CROPS[crop], TURNS[turn]))
    if best < _CLEAR:
        # Perhaps it is the picture that was cropped.
        tried = sorted({likely, index, *range(0, len(others), 1 + len(others) // 16)})
        reverse = sig.cropped(theirs[tried], _TERMS) @ sig.turned(sig.signatures(own, _TERMS)).T
        if reverse.max() > best:
            found, crop, turn = np.unravel_index(reverse.argmax(), reverse.shape)
            best, index = float(reverse.max()), tried[found]
            a_to_b = sig.placement(CROPS[crop], TURNS[turn].T)
    return best, index, inner_b @ a_to_b @ np.linalg.inv(inner_a)


def refine(a: Array, b: Array, earlier: Fit) -> Fit:
    """Adjust a fit to these two pictures, if that makes them agree better."""
    rough = _overlap(a, b, earlier.b @ np.linalg.inv(earlier.a))
    if rough.similarity > 0.985:
        return rough
    to_pixels = np.array([[GRID, 0, -0.5], [0, GRID, -0.5], [0, 0, 1]])
    try:
        _, nudge = cv2.findTransformECC(
            shared_textures(a, rough.a),
            shared_textures(b, rough.b),
            np.eye(2, 3, dtype=np.float32),
            cv2.MOTION_AFFINE,
            (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 1e-3),
            np.ones((GRID, GRID), np.uint8),
            1,
        )
    except cv2.error:
        return rough
    if np.abs(nudge[:, :2] - np.eye(2)).max() > 0.2:
        return rough
    moved = rough.b @ np.linalg.inv(to_pixels) @ np.vstack([nudge, [0, 0, 1]]) @ to_pixels
    fine = _overlap(a, b, moved @ np.linalg.inv(rough.a))
    return fine if 1 - fine.similarity < 0.85 * (1 - rough.similarity) else rough


def _overlap(a: Array, b: Array, a_to_b: Array) -> Fit:
    (left, top, width, height), box_b = sig.clear_box(a), sig.clear_box(b)
    corners = np.sort((np.linalg.inv(a_to_b) @ sig.placement(box_b) @ [[0, 0, 1, 1], [0, 1, 0, 1], [1, 1, 1, 1]])[:2])
    low, high = np.maximum(corners[:, 1], [left, top]), np.minimum(corners[:, 2], [left + width, top + height])
    size = np.maximum(high - low, 4 / SIDE)
    where_a = sig.placement((low[0], low[1], size[0], size[1]))
    where_b = a_to_b @ where_a
    first, second = shared_textures(a, where_a).ravel(), shared_textures(b, where_b).ravel()
    similarity = 2 * first @ second / (first @ first + second @ second + 1e-6)
    shares = size.prod() / (width * height), abs(np.linalg.det(where_b)) / (box_b[2] * box_b[3])
    return Fit(where_a, where_b, float(similarity), *map(float, shares))
