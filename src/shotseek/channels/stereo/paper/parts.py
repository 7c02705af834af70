"""From nearness to a volume, its medial surface, and its parts."""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np
from scipy import ndimage

from shotseek.arrays import Array
from shotseek.features.distances import squared_distances

SIZE = 32
_MOST_PARTS, _LEAST_MEDIAL, _LEAST_VOXELS = 8, 3, 20
_OFFSETS = np.array([offset for offset in product((-1, 0, 1), repeat=3) if any(offset)])
_CUBE = np.ones((3, 3, 3), bool)
SIMPLE, SURFACE, LINE, JUNCTION = range(4)


@dataclass(frozen=True)
class Part:
    """One part of a volume."""

    voxels: Array
    """On the boundary, as rows of y, x and z."""
    degree: int
    is_line: bool
    thickness: float
    """The mean distance of its medial voxels from the outside."""


def volume_of(nearness: Array) -> Array:
    """Whatever is nearer than Otsu's threshold, filled back to that threshold."""
    z = cv2.resize(nearness, (SIZE, SIZE), interpolation=cv2.INTER_AREA) // 8
    if z.min() == z.max():
        return np.zeros((SIZE,) * 3, bool)
    floor = cv2.threshold(z, 0, 1, cv2.THRESH_OTSU)[0]
    levels = np.arange(SIZE)
    return np.asarray((levels > floor) & (levels <= z[..., None]))


def boundary_of(volume: Array) -> Array:
    """The voxels on a volume's surface."""
    return np.argwhere(volume & ~ndimage.binary_erosion(volume))


def _around(values: Array, voxels: Array) -> Array:
    """The values of each voxel's 26 neighbours. Outside the grid they are 0."""
    padded = np.pad(values, 1)
    strides = np.array(padded.strides) // padded.itemsize
    return np.asarray(padded.take(((voxels + 1) @ strides)[:, None] + _OFFSETS @ strides))


def medial_surface(volume: Array) -> tuple[Array, Array]:
    """The ridge of the distance transform D, and D: D(p) >= 2, and D(q) - D(p) < |p - q| / 2 for each neighbour q."""
    distances = ndimage.distance_transform_edt(np.pad(volume, 1))[1:-1, 1:-1, 1:-1]
    deep = np.argwhere(distances >= 2)
    rises = _around(distances, deep) - distances[*deep.T][:, None]
    medial = np.zeros_like(volume)
    medial[*deep[(rises < 0.5 * np.linalg.norm(_OFFSETS, axis=1)).all(axis=1)].T] = True
    return medial, distances


def classes_of(medial: Array) -> Array:
    """For each medial voxel, by the number of 26-connected groups among its medial neighbours."""
    present = _around(medial, np.argwhere(medial))
    # All the neighbourhoods are labelled at once, in a stack with a gap between each and the next.
    stack = np.zeros((len(present), 4, 3, 3), bool)
    stack[:, *(_OFFSETS + 1).T] = present
    labels = ndimage.label(stack.reshape(-1, 3, 3), _CUBE)[0].reshape(len(present), 36) if len(present) else present
    groups = np.diff(np.maximum.accumulate(labels.max(axis=1)), prepend=0)
    return np.where(present.sum(axis=1) <= 1, SIMPLE, np.minimum(groups, JUNCTION))


def _segments(medial: Array) -> list[tuple[Array, bool]]:
    """The voxels of the largest, and whether each is a line. There are none if the surface is in crumbs."""
    voxels, classes, found = np.argwhere(medial), classes_of(medial), []
    for kind in (SURFACE, LINE):
        chosen = np.zeros_like(medial)
        chosen[*voxels[classes == kind].T] = True
        labels, count = ndimage.label(chosen, _CUBE)
        owners = labels[*voxels.T]
        found += [(voxels[owners == number], kind == LINE) for number in range(1, count + 1)]
    if len(found) > len(voxels) / 2:
        return []
    return sorted((one for one in found if len(one[0]) >= _LEAST_MEDIAL), key=lambda one: -len(one[0]))[:_MOST_PARTS]


def _owners(gaps: Array) -> Array:
    """Each boundary voxel's segment, from its distance to each, or -1 if no segment gets enough of them."""
    nearest, numbers = gaps.argmin(axis=1), range(gaps.shape[1])
    own = [gaps[nearest == number, number] for number in numbers]
    weights = [1 + part.std() / part.mean() if part.any() else 1 for part in own]
    owners = (gaps * weights).argmin(axis=1)
    kept = np.bincount(owners, minlength=len(numbers)) >= _LEAST_VOXELS
    if not kept.any():
        return np.full(len(gaps), -1)
    return np.asarray(np.where(kept[owners], owners, np.where(kept, gaps, np.inf).argmin(axis=1)))


def _distances(voxels: Array, segment: Array) -> Array:
    return np.asarray(np.sqrt(squared_distances(voxels.astype(np.float32), segment.astype(np.float32)).min(axis=1)))


def parts_of(volume: Array) -> tuple[list[Part], Array]:
    """The parts, and the number of the one that owns the front voxel of each column, or -1."""
    boundary = boundary_of(volume)
    if len(boundary) < _LEAST_VOXELS:
        return [], np.full((SIZE, SIZE), -1)
    medial, distances = medial_surface(volume)
    segments, owners = _segments(medial), np.full(len(boundary), -1)
    if segments:
        owners = _owners(np.transpose([_distances(boundary, voxels) for voxels, _ in segments]))
    if owners[0] < 0:
        segments, owners = [(np.argwhere(medial), False)], np.zeros(len(boundary), int)
    used, owners = np.unique(owners, return_inverse=True)
    owned = np.zeros(volume.shape, np.int8)
    owned[*boundary.T] = owners + 1
    touched, parts = _around(owned, boundary), []
    for number, (voxels, is_line) in enumerate(segments[one] for one in used):
        degree = np.count_nonzero(np.bincount(touched[owners == number].ravel())[1:]) - 1
        thickness = float(distances[*voxels.T].mean()) if len(voxels) else 0
        parts.append(Part(boundary[owners == number], max(0, int(degree)), is_line, thickness))
    front = volume.shape[2] - 1 - volume[..., ::-1].argmax(axis=2)
    return parts, np.take_along_axis(owned, front[..., None], 2)[..., 0].astype(int) - 1
