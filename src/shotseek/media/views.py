"""A picture with whatever is known of its depth, and the check that a stereo layout fits."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2

from shotseek.arrays import Array, Picture
from shotseek.media.disparity import Kinship, depth_of_pair, kinship
from shotseek.media.packing import Packing
from shotseek.media.pictures import Box, crop, fitted_size, resize

CHECK_SIDE = 240


@dataclass(frozen=True)
class View:
    """A picture, perhaps with its other eye or a depth map."""

    picture: Picture
    """Of a stereo picture, the left eye."""
    right: Picture | None = None
    depth_map: Array | None = None
    """Larger is farther, and 0 is unknown."""

    @property
    def has_depth(self) -> bool:
        """Whether depth is to be had."""
        return self.right is not None or self.depth_map is not None

    def size(self, side: int) -> tuple[int, int]:
        """Its width and height with a longer side of `side`."""
        return fitted_size(self.picture.shape[1], self.picture.shape[0], side)

    def cropped(self, box: Box) -> "View":
        """One part of it."""
        right, depth = (None if each is None else crop(each, box) for each in (self.right, self.depth_map))
        return View(crop(self.picture, box), right, depth)

    def colour(self, side: int) -> Picture:
        """Its picture at that size."""
        return resize(self.picture, *self.size(side))

    def depth(self, side: int) -> Array | None:
        """Its depth at that size, if any."""
        if self.depth_map is not None:
            # Averaging would invent depths between near and far, and beside unknown ones.
            return cv2.resize(self.depth_map, self.size(side), interpolation=cv2.INTER_NEAREST_EXACT)
        return None if self.right is None else depth_of_pair(self.colour(side), resize(self.right, *self.size(side)))

    def kinship(self) -> Kinship:
        """How its two eyes are related."""
        assert self.right is not None
        return kinship(self.colour(CHECK_SIDE), resize(self.right, *self.size(CHECK_SIDE)))


@dataclass(frozen=True)
class Verdict:
    """Whether a stereo layout fits, and anything that is wrong with it."""

    fits: bool
    complaint: str | None = None


def judge(packing: Packing | None, samples: Iterable[View]) -> Verdict:
    """One sample that is a pair is enough. Blank ones prove nothing."""
    seen = set()
    for sample in samples:
        seen.add(sample.kinship())
        if "pair" in seen:
            return Verdict(True)
    if "same" in seen:
        return Verdict(True, "its two eyes show the same picture, so it has no depth")
    if "unrelated" in seen:
        halves = "two pictures" if packing is None else "left and right halves" if packing.across else "top and bottom"
        return Verdict(False, f"the stereo layout {packing or 'MPO'} does not fit: its {halves} are not one scene")
    return Verdict(True)
