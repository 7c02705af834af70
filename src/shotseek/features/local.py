"""Pictures inside pictures: where a small one lies in a frame, and which part of a page or a frame is a picture."""

from collections.abc import Iterable
from itertools import combinations, product

import cv2
import numpy as np

from shotseek.arrays import Array, Picture
from shotseek.media.pictures import Box, fitted_size, resize

_PAGE_SIDE, _PAPER_LEVELS, _LEAST_PAPER = 720, 3, 0.2
_LEAST_PATCH = 8
_GROUND_LEVELS, _EDGE_LEVELS, _LEAST_EDGE, _LEAST_INSET, _LEAST_CONTRAST = 9, 8, 0.45, 0.22, 2.5
"""Grey levels, shares of a side, and a ratio of detail. Chosen on one seed of the hard edits in docs/figures.md."""


def detail(picture: Picture) -> Array:
    """Its fine grey detail at an even contrast. Smooth slopes, which any two pictures share, are left out."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32)
    fine = cv2.GaussianBlur(grey, (0, 0), 0.7) - cv2.GaussianBlur(grey, (0, 0), 3)
    return np.asarray(fine / np.sqrt(cv2.GaussianBlur(fine * fine, (0, 0), 4) + 16))


class Patch:
    """A small picture that is to be found in frames, at any size."""

    def __init__(self, picture: Picture) -> None:
        self._picture = resize(picture, *fitted_size(picture.shape[1], len(picture), min(256, max(picture.shape))))
        self._sized: dict[int, tuple[Picture, Array]] = {}

    def _at(self, width: int) -> tuple[Picture, Array]:
        if width not in self._sized:
            small = resize(self._picture, width, max(1, round(width * len(self._picture) / self._picture.shape[1])))
            self._sized[width] = small, detail(small)
        return self._sized[width]

    def find(self, frame: Picture, shares: Iterable[float]) -> tuple[float, Box]:
        """How sure and where its best place is, at these shares of the frame's width. Chance gives about 0.2."""
        (rows, columns), fine = frame.shape[:2], detail(frame)
        best: tuple[float, Box] = 0.0, (0, 0, 1, 1)
        for width in {round(share * columns) for share in shares}:
            if width < _LEAST_PATCH or width > columns or not _LEAST_PATCH <= len(self._at(width)[0]) <= rows:
                continue
            small, own = self._at(width)
            _, alike, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(fine, own, cv2.TM_CCOEFF_NORMED))
            colours = cv2.norm(frame[y : y + len(own), x : x + width], small, cv2.NORM_L1) / small.size
            # Few pixels agree well by chance, and the same footage mostly keeps its colours.
            sure = (alike - 5 / own.size**0.5) * (0.75 + 0.5 * np.exp(-colours / 15))
            best = max(best, (float(sure), (x / columns, y / rows, width / columns, len(own) / rows)))
        return best


def picture_on_page(page: Picture) -> Box | None:
    """The largest solid rectangle on a plain ground, if this looks like a screenshot with a picture in it."""
    small = cv2.resize(
        page, fitted_size(page.shape[1], len(page), min(_PAGE_SIDE, max(page.shape))), interpolation=cv2.INTER_NEAREST
    )
    grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
    paper = np.zeros(grey.shape, bool)
    rim = np.concatenate([small[0], small[-1], small[:, 0], small[:, -1]])
    colours, counts = np.unique(rim, axis=0, return_counts=True)
    for colour in colours[counts > 0.25 * len(rim)].astype(int):
        paper |= cv2.inRange(small, colour - _PAPER_LEVELS, colour + _PAPER_LEVELS) > 0
    if paper.mean() < _LEAST_PAPER:
        return None
    # Opening takes the text away.
    solid = cv2.morphologyEx((~paper).astype(np.uint8), cv2.MORPH_OPEN, np.ones((9, 9), np.uint8))
    _, _, stats, _ = cv2.connectedComponentsWithStats(solid)
    found = [
        (area, (x / grey.shape[1], y / len(grey), width / grey.shape[1], height / len(grey)))
        for x, y, width, height, area in stats[1:].tolist()
        if area > 0.7 * width * height and 0.04 < width * height / grey.size < 0.8 and 0.3 < width / height < 3.2
        if grey[y : y + height, x : x + width].std() > 4
    ]
    return max(found)[1] if found else None


def inner_picture(picture: Picture) -> Array | None:
    """The corners of a picture that is set inside this one, clockwise from its top left, as fractions.

    It may lie on a plain ground, askew as a filmed screen does, or over anything if it is upright with sharp edges.
    """
    corners = _on_plain_ground(picture)
    corners = _between_edges(picture) if corners is None else corners
    return None if corners is None else corners / picture.shape[1::-1]


def _on_plain_ground(picture: Picture) -> Array | None:
    smooth, (height, width) = cv2.GaussianBlur(picture, (0, 0), 0.6), picture.shape[:2]
    tips = smooth[[0, 0, -1, -1], [0, -1, 0, -1]].astype(int)
    ground = np.median(tips, axis=0).astype(int)
    if (np.abs(tips - ground).max(axis=1) > _GROUND_LEVELS).sum() > 1:
        return None
    solid = 255 - cv2.inRange(smooth, ground - _GROUND_LEVELS, ground + _GROUND_LEVELS)
    solid = cv2.morphologyEx(solid, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    hulls = [cv2.convexHull(each) for each in cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]]
    hulls = [hull for hull in hulls if cv2.contourArea(hull) > _LEAST_INSET**2 * width * height]
    if not hulls:
        return None
    fine = np.abs(detail(picture))

    def busyness(hull: Array) -> float:
        x, y, across, down = cv2.boundingRect(hull)
        return float(fine[y + 4 : y + down - 4, x + 4 : x + across - 4].sum())

    hull = max(hulls, key=busyness)
    points, share = hull[:, 0].astype(np.float32), cv2.contourArea(hull) / (width * height)
    if cv2.boundingRect(hull)[2:] == (width, height) and 0.75 < share < 0.975:
        return _untilted(points, width, height)
    sums, differences = points.sum(axis=1), points[:, 0] - points[:, 1]
    corners = points[[sums.argmin(), differences.argmax(), sums.argmax(), differences.argmin()]]
    is_four_sided = cv2.contourArea(corners) > 0.93 * cv2.contourArea(hull)
    # Bars that leave most of the picture are dealt with as the fingerprint is taken.
    across, down = cv2.boundingRect(hull)[2:]
    if not is_four_sided or share > 0.9 or across > 0.97 * width or (down == height and share > 0.5):
        return None
    return np.asarray(corners + np.array([[1, 1], [0, 1], [0, 0], [1, 0]]))


def _untilted(outline: Array, width: int, height: int) -> Array | None:
    """A picture that was turned a little leaves four plain wedges. What is left of it is a rectangle at that angle."""
    steps = np.roll(outline, -1, axis=0) - outline
    angles, lengths = (np.arctan2(steps[:, 1], steps[:, 0]) + np.pi / 4) % (np.pi / 2) - np.pi / 4, np.hypot(*steps.T)
    slanted = (np.abs(angles) > 0.03) & (lengths > 0.12 * height)
    if slanted.sum() < 3 or angles[slanted].std() > 0.04:
        return None
    angle = np.average(angles[slanted], weights=lengths[slanted])
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    half = np.array([width, height]) / 2
    return np.asarray(half + (np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * half * 0.9) @ turn)


def _between_edges(picture: Picture) -> Array | None:
    """Upright edges that are long and straight, around far more detail than lies outside them."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32)
    (height, width), fine = grey.shape, np.abs(cv2.Laplacian(grey, cv2.CV_32F))
    sides = []
    for values in (picture.astype(np.int16), picture.swapaxes(0, 1).astype(np.int16)):
        edges = np.pad(np.abs(values[:, 2:] - values[:, :-2]).max(axis=2) > _EDGE_LEVELS, [(0, 0), (1, 1)])
        counts = edges.sum(axis=0)
        rises = np.maximum(counts - np.roll(counts, 3), counts - np.roll(counts, -3)) * (counts > 0)
        lines = sorted({0, len(counts) - 1, *np.argsort(-rises)[:8].tolist()})
        edges[:, [0, -1]] = True
        sides.append((edges, list(combinations(lines, 2))))
    (upright, columns), (level, rows) = sides
    sums, best = cv2.integral(fine), (_LEAST_CONTRAST, None)
    for (left, right), (top, bottom) in product(columns, rows):
        area = (right - left) * (bottom - top)
        if (
            min((right - left) / width, (bottom - top) / height) < _LEAST_INSET
            or area > 0.7 * fine.size
            or right - left > 0.95 * width
        ):
            continue
        x, y, to_x, to_y = max(left - 2, 0), max(top - 2, 0), min(right + 3, width), min(bottom + 3, height)
        inside = sums[to_y, to_x] - sums[y, to_x] - sums[to_y, x] + sums[y, x]
        contrast = inside / area / ((sums[-1, -1] - inside) / (fine.size - area) + 0.3)
        if contrast > _LEAST_CONTRAST:
            straight = [
                *upright[top:bottom, [left, right]].mean(axis=0),
                *level[left:right, [top, bottom]].mean(axis=0),
            ]
            if min(straight) > _LEAST_EDGE and (merit := contrast * float(np.mean(straight))) > best[0]:
                best = merit, np.array([[left, top], [right, top], [right, bottom], [left, bottom]]) + 0.5
    return best[1]
