"""Find the model: fetch it once, and convert it once into the user's cache."""

import math
import shutil
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import xxhash

from shotseek import heartbeat
from shotseek.arrays import Array, Picture
from shotseek.errors import ModelError
from shotseek.fs.private import cache_folder, make_private
from shotseek.media.identity import file_hash
from shotseek.models.cache import converted, folder_for
from shotseek.models.download import Published
from shotseek.models.runtime import tokenizer
from shotseek.models.siglip2.towers import TextTower, VisionTower
from shotseek.workers import device
from shotseek.workers.process import threads

REPOSITORY = "google/siglip2-base-patch16-224"
REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
_WEIGHTS = "343b47fb51df9990409328ff90124746"
"""The XXH3-128 hash of that revision's weights."""
_FILES = ("model.safetensors", "tokenizer.model")
_MODEL = Published(REPOSITORY, REVISION, _FILES, 1505, "SHOTSEEK_MODEL")
_CONVERSION = 4
_SPACE = 235248
"""The tokenizer's piece for a space alone."""
_PHRASES = Path(__file__).with_name("phrases.txt")


def other_weights() -> str | None:
    """A hash of the weights in `SHOTSEEK_MODEL`, unless they are the usual ones.

    It is worked out once for each file.
    """
    if (source := _MODEL.given()) is None:
        return None
    status = (source / _FILES[0]).stat()
    return _other_weights(source, status.st_size, status.st_mtime_ns)


@cache
def _other_weights(source: Path, size: int, mtime_ns: int) -> str | None:
    note = cache_folder("models") / f"weights-{xxhash.xxh3_64_hexdigest(repr((source, size, mtime_ns)).encode())}.txt"
    digest = note.read_text() if note.is_file() else ""
    if len(digest) != len(_WEIGHTS):
        digest = file_hash(source / _FILES[0])
        with suppress(OSError):
            make_private(note.parent)
            note.write_text(digest)
    return None if digest == _WEIGHTS else digest


def converted_folder() -> Path:
    """The converted model, made now if need be. Once it exists, this makes no request."""
    recipe = f"{_CONVERSION} {other_weights() or REVISION}".encode() + _PHRASES.read_bytes()
    return converted(_MODEL, folder_for("siglip2", recipe), _convert)


def _convert(source: Path, folder: Path) -> None:
    from safetensors import safe_open

    from shotseek.models.graph import save_token_table
    from shotseek.models.siglip2 import graph

    with safe_open(source / _FILES[0], "np") as weights:
        graph.vision_tower(weights.get_tensor, folder / "vision.onnx")
        graph.text_tower(weights.get_tensor, folder / "text.onnx")
        np.save(folder / "positions.npy", weights.get_tensor("vision_model.embeddings.position_embedding.weight"))
        save_token_table(weights.get_slice("text_model.embeddings.token_embedding.weight"), folder / "tokens.npy")
    shutil.copyfile(source / _FILES[1], folder / _FILES[1])
    vision, text = VisionTower(folder, threads=0), TextTower(folder, threads=0)
    np.save(folder / "blanks.npy", [vision.embed(np.full((8, 8, 3), grey, np.uint8), 10) for grey in (0, 30, 128, 255)])
    np.save(folder / "phrases.npy", [text.embed(line) for line in phrases()])


@cache
def vision_tower() -> VisionTower:
    """The half of the model that embeds pictures, loaded once."""
    return VisionTower(converted_folder(), min(8, threads()))


def gpu_folder() -> Path:
    """The picture half in float32, made now if need be."""

    def convert(source: Path, folder: Path) -> None:
        from safetensors import safe_open

        from shotseek.models.siglip2 import graph

        with safe_open(source / _FILES[0], "np") as weights:
            graph.vision_tower(weights.get_tensor, folder / "vision.onnx", int8=False)
        shutil.copyfile(converted_folder() / "positions.npy", folder / "positions.npy")

    converted_folder()
    return converted(_MODEL, folder_for("siglip2-float", (other_weights() or REVISION).encode()), convert)


@cache
def gpu_tower() -> VisionTower:
    """The same on the GPU."""
    with heartbeat.computing(60):
        return VisionTower(gpu_folder(), 1, on_gpu=True)


def see(pictures: Sequence[tuple[Picture, int]]) -> list[tuple[Array, Array]]:
    """`VisionTower.see`, on the device that this process is to use."""
    if not pictures:
        return []
    if not device.current().model:
        return vision_tower().see(pictures)
    seen = gpu_tower().see(pictures)
    if not all(np.isfinite(vector).all() and vector.any() for vector, _ in seen):
        raise ModelError("the GPU gave no numbers")
    return seen


@cache
def text_tower() -> TextTower:
    """The half that embeds text, loaded once."""
    return TextTower(converted_folder(), max(1, min(4, threads() // 2)))


@cache
def phrases() -> list[str]:
    """Descriptions of all kinds of footage."""
    return _PHRASES.read_text(encoding="utf-8").splitlines()


@cache
def phrase_vectors() -> Array:
    """Their vectors: the yardstick for how well a picture matches text in general."""
    return np.asarray(np.load(converted_folder() / "phrases.npy"))


@cache
def blank_vectors() -> Array:
    """Of pictures that show nothing."""
    return np.asarray(np.load(converted_folder() / "blanks.npy"))


@lru_cache(maxsize=4096)
def information(word: str) -> float:
    """How rare a word is, in any language: 6.4 for "the", 6.8 for "man", 9.1 for "kitchen", and over 12 for most names.

    The tokenizer's pieces are numbered by frequency, and by Zipf's law the logarithm of that is their information.
    """
    if word.isdecimal():
        return 4 + len(word) * math.log(10)
    pieces = tokenizer(converted_folder() / _FILES[1]).encode(f" {word}")
    ranks = sorted(math.log(piece) for piece in pieces if piece != _SPACE)
    return ranks[-1] + sum(ranks[:-1]) / 2 if ranks else 0.0
