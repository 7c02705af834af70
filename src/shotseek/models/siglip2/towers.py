"""Run the converted model: a picture or a text in, a unit vector out."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from shotseek import heartbeat
from shotseek.arrays import Array, Picture, unit
from shotseek.media.pictures import resize
from shotseek.models.runtime import gpu_session, session, tokenizer

PATCH, GRID = 16, 14
BATCH = 16
"""Pictures that a GPU takes at once. It is then four times as quick as with one, and gains little from more."""
LAYOUT = 9 * 768
_TEXT_TOKENS, _END, _PAD = 64, 1, 0


@cache
def _waves(rows: int) -> Array:
    """A layout says where in the picture each of the model's features is, as nine low-frequency DCT coefficients."""
    down, across = (np.cos(np.pi * np.arange(4)[:, None] * (np.arange(n) + 0.5) / n) / n for n in (rows, GRID))
    return np.array([np.outer(down[y], across[x]).ravel() for y, x in np.ndindex(4, 4) if 0 < y + x < 4], np.float32)


class VisionTower:
    """Embeds pictures."""

    def __init__(self, folder: Path, threads: int, *, on_gpu: bool = False) -> None:
        self._session = gpu_session(folder / "vision.onnx") if on_gpu else session(folder / "vision.onnx", threads)
        self._positions = np.load(folder / "positions.npy").reshape(GRID, GRID, -1)
        self._batch = BATCH if on_gpu else 1

    def embed(self, picture: Picture, rows: int = GRID) -> Array:
        """A picture's unit vector."""
        return self.see([(picture, rows)])[0][0]

    def see(self, pictures: Sequence[tuple[Picture, int]]) -> list[tuple[Array, Array]]:
        """Each picture's vector, and its layout.

        A picture is squashed to its number of rows of 14 patches, which take the middle rows' learnt positions.
        That keeps more of the model's quality than interpolated positions do. It does not tolerate fewer columns.
        """
        seen = {}
        for rows in {rows for _, rows in pictures}:
            places = [place for place, (_, own) in enumerate(pictures) if own == rows]
            positions = self._positions[(GRID - rows) // 2 :][:rows].reshape(1, rows * GRID, -1)
            for batch in (places[first : first + self._batch] for first in range(0, len(places), self._batch)):
                heartbeat.beat()
                pixels = np.stack([resize(pictures[place][0], GRID * PATCH, rows * PATCH) for place in batch])
                patches = (
                    pixels.reshape(-1, rows, PATCH, GRID, PATCH, 3).swapaxes(2, 3).reshape(len(batch), rows * GRID, -1)
                )
                given = {"patches": patches.astype(np.float32) / 127.5 - 1, "positions": positions}
                for place, vector, tokens in zip(batch, *self._session.run(None, given), strict=True):
                    seen[place] = unit(vector), (_waves(rows) @ unit(tokens - tokens.mean(axis=0))).ravel()
        return [seen[place] for place in range(len(pictures))]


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
