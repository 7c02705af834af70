"""Pictures inside pictures: where a small one lies in a frame, and which part of a page or a frame is a picture."""

from collections.abc import Iterable

import cv2
import numpy as np

from shotseek.arrays import Array, Picture
from shotseek.media.pictures import Box, fitted_size, resize

_PAGE_SIDE, _PAPER_LEVELS, _LEAST_PAPER = 720, 3, 0.2
_LEAST_PATCH = 8
_EDGE_LEVELS, _LEAST_EDGE, _LEAST_INSET = 5, 0.55, 0.22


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
