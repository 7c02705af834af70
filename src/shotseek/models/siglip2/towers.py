"""Run the converted model: a picture or a text in, a unit vector out."""

from functools import cache
from pathlib import Path

import numpy as np

from shotseek.arrays import Array, Picture, unit
from shotseek.media.pictures import resize
from shotseek.models.runtime import session, tokenizer

PATCH, GRID = 16, 14
LAYOUT = 9 * 768
_TEXT_TOKENS, _END, _PAD = 64, 1, 0


@cache
def _waves(rows: int) -> Array:
    """A layout says where in the picture each of the model's features is, as nine low-frequency DCT coefficients."""
    down, across = (np.cos(np.pi * np.arange(4)[:, None] * (np.arange(n) + 0.5) / n) / n for n in (rows, GRID))
    return np.array([np.outer(down[y], across[x]).ravel() for y, x in np.ndindex(4, 4) if 0 < y + x < 4], np.float32)


class VisionTower:
    """Embeds pictures."""

    def __init__(self, folder: Path, threads: int) -> None:
        self._session = session(folder / "vision.onnx", threads)
        self._positions = np.load(folder / "positions.npy").reshape(GRID, GRID, -1)

    def embed(self, picture: Picture, rows: int = GRID) -> Array:
        """A picture's unit vector."""
        return self.see(picture, rows)[0]

    def see(self, picture: Picture, rows: int = GRID) -> tuple[Array, Array]:
        """The picture's vector, and its layout.

        The picture is squashed to this many rows of 14 patches, which take the middle rows' learnt positions.
        That keeps more of the model's quality than interpolated positions do. It does not tolerate fewer columns.
        """
        pixels = resize(picture, GRID * PATCH, rows * PATCH).reshape(rows, PATCH, GRID, PATCH, 3).swapaxes(1, 2)
        patches = pixels.reshape(1, rows * GRID, -1).astype(np.float32) / 127.5 - 1
        positions = self._positions[(GRID - rows) // 2 :][:rows].reshape(patches.shape)
        vector, tokens = self._session.run(None, {"patches": patches, "positions": positions})
        return unit(vector[0]), (_waves(rows) @ unit(tokens[0] - tokens[0].mean(axis=0))).ravel()


class TextTower:
    """Embeds text."""

    def __init__(self, folder: Path, threads: int) -> None:
        self._session = session(folder / "text.onnx", threads)
        self._tokenizer = tokenizer(folder / "tokenizer.model")
        self._table = np.load(folder / "tokens.npy", mmap_mode="r")

    def embed(self, text: str) -> Array:
        """The model was trained on lower-case text, padded to 64 tokens."""
        ids = [*self._tokenizer.encode(text.lower())[: _TEXT_TOKENS - 1], _END]
        tokens = self._table[ids + [_PAD] * (_TEXT_TOKENS - len(ids))].astype(np.float32)
        return unit(self._session.run(None, {"tokens": tokens[None]})[0][0])
