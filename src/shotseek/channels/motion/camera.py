"""Name and compare camera moves. A move is how the scene goes in the picture: right, down and growing, a second."""

import numpy as np

from shotseek.arrays import Array

# When the camera pans left the scene goes right, and when it tilts up the scene goes down.
MOVES = {
    "pan-left": (1, 0, 0),
    "pan-right": (-1, 0, 0),
    "tilt-up": (0, 1, 0),
    "tilt-down": (0, -1, 0),
    "zoom-in": (0, 0, 1),
    "zoom-out": (0, 0, -1),
}
STILL_SPEED = 0.008
"""In picture sizes a second: two minutes to cross the picture."""
_ZOOM_WEIGHT = np.array([1, 1, 0.9], np.float32)
"""A zoom toward a corner shifts the middle by 0.7 of its growth, and is still a zoom."""


def speed(moves: Array) -> Array:
    """The length of each move, in picture sizes a second."""
    return np.asarray(np.linalg.norm(moves[..., :3] * _ZOOM_WEIGHT, axis=-1))


def resemblance(moves: Array, name: str) -> Array:
    """From -1 to 1, and over 1/2 where the name fits. A fourth number, if any, is the speed of the camera's shake."""
    if name == "still":
        return np.asarray(STILL_SPEED**2 / (STILL_SPEED**2 + speed(moves) ** 2 + (moves[..., 3] / 3) ** 2))
    along = (moves[..., :3] * _ZOOM_WEIGHT) @ MOVES[name]
    return np.asarray(along * np.abs(along) / (speed(moves) ** 2 + STILL_SPEED**2 + (moves[..., 3] / 3) ** 2))


def name_of(move: Array) -> str:
    """The name that fits a move best."""
    return (
        max([*MOVES, "still"], key=lambda name: float(resemblance(move, name)))
        if speed(move) > STILL_SPEED
        else "still"
    )


def likeness(move: Array, others: Array) -> Array:
    """1 for the same move, about 0 for none or one at right angles, and less for the opposite. Speed counts less."""
    first, second = (m[..., :3] * _ZOOM_WEIGHT / np.sqrt(speed(m)[..., None] + STILL_SPEED) for m in (move, others))
    energy = (first**2).sum() + (second**2).sum(axis=-1)
    return np.asarray(1 - ((first - second) ** 2).sum(axis=-1) / (energy + 2 * STILL_SPEED))
