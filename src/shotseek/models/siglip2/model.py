"""Find the model: fetch it once, and convert it once into the user's cache."""

import logging
import os
import shutil
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import xxhash

from shotseek.arrays import Array
from shotseek.errors import ModelError
from shotseek.fs.private import cache_folder, close_own_folders, make_private
from shotseek.media.identity import content_id
from shotseek.models.siglip2.towers import TextTower, VisionTower
from shotseek.workers.process import threads

REPOSITORY = "google/siglip2-base-patch16-224"
REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
_WEIGHTS = "343b47fb51df9990409328ff90124746"
"""The XXH3-128 hash of that revision's weights."""
_FILES = ("model.safetensors", "tokenizer.model")
_CONVERSION = 4
_PHRASES = Path(__file__).with_name("phrases.txt")

log = logging.getLogger(__name__)


def _local_source() -> Path | None:
    if not (named := os.environ.get("SHOTSEEK_MODEL")):
        return None
    folder = Path(named).expanduser()
    for name in _FILES:
        if not (folder / name).is_file():
            raise ModelError(f"SHOTSEEK_MODEL names {folder}, which lacks {name}. {_what_to_fetch()}")
    return folder


def _what_to_fetch() -> str:
    return (
        f"Fetch {' and '.join(_FILES)} from https://huggingface.co/{REPOSITORY}/tree/{REVISION} "
        "into one folder, and set SHOTSEEK_MODEL to that folder."
    )


def _download() -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = [try_to_load_from_cache(REPOSITORY, name, revision=REVISION) for name in _FILES]
    if all(isinstance(path, str) for path in cached):
        return Path(str(cached[0])).parent
    log.info("Fetching the model %s (1.5 GB, once)", REPOSITORY)
    try:
        paths = [hf_hub_download(REPOSITORY, name, revision=REVISION) for name in _FILES]
    except Exception as error:
        raise ModelError(f"the model could not be downloaded ({type(error).__name__}). {_what_to_fetch()}") from error
    return Path(paths[0]).parent


def other_weights() -> str | None:
    """A hash of the weights in `SHOTSEEK_MODEL`, unless they are the usual ones.

    It is worked out once for each file.
    """
    if (source := _local_source()) is None:
        return None
    status = (source / _FILES[0]).stat()
    return _other_weights(source, status.st_size, status.st_mtime_ns)


@cache
def _other_weights(source: Path, size: int, mtime_ns: int) -> str | None:
    note = cache_folder("models") / f"weights-{xxhash.xxh3_64_hexdigest(repr((source, size, mtime_ns)).encode())}.txt"
    digest = note.read_text() if note.is_file() else ""
    if len(digest) != len(_WEIGHTS):
        digest = content_id(source / _FILES[0])
        with suppress(OSError):
            make_private(note.parent)
            note.write_text(digest)
    return None if digest == _WEIGHTS else digest


def converted_folder() -> Path:
    """The converted model, made now if need be. Once it exists, this makes no request."""
    source, origin = _local_source(), other_weights() or REVISION
    key = xxhash.xxh3_64_hexdigest(f"{_CONVERSION} {origin}".encode() + _PHRASES.read_bytes())
    folder = cache_folder("models") / f"siglip2-{key}"
    if folder.is_dir():
        return folder
    from filelock import FileLock

    unfinished = folder.with_suffix(".part")
    try:
        make_private(folder.parent)
        close_own_folders(None)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.is_dir():
                source = source or _download()
                shutil.rmtree(unfinished, ignore_errors=True)
                unfinished.mkdir()
                _convert(source, unfinished)
                unfinished.rename(folder)
    except OSError as error:
        if isinstance(error, ModelError):
            raise
        raise ModelError(f"the model cannot be stored in {folder.parent}: {error.strerror or error}") from error
    return folder


def _convert(source: Path, folder: Path) -> None:
    import onnx
    from safetensors import SafetensorError, safe_open

    from shotseek.models.siglip2 import graph

    log.info("Converting the model for this machine (once)")
    try:
        with safe_open(source / _FILES[0], "np") as weights:
            for name, tower in (("vision", graph.vision_tower), ("text", graph.text_tower)):
                model = tower(weights.get_tensor)
                onnx.save(model, folder / f"{name}.onnx", save_as_external_data=True, location=f"{name}.weights")
                del model
            np.save(folder / "positions.npy", weights.get_tensor("vision_model.embeddings.position_embedding.weight"))
            table = weights.get_slice("text_model.embeddings.token_embedding.weight")
            blocks = [table[row : row + 16_000].astype(np.float16) for row in range(0, 256_000, 16_000)]
            np.save(folder / "tokens.npy", np.concatenate(blocks))
    except (SafetensorError, ValueError) as error:
        raise ModelError(f"{source / _FILES[0]} does not hold {REPOSITORY} ({error}). {_what_to_fetch()}") from error
    shutil.copyfile(source / _FILES[1], folder / _FILES[1])
    vision, text = VisionTower(folder, threads=0), TextTower(folder, threads=0)
    np.save(folder / "blanks.npy", [vision.embed(np.full((8, 8, 3), grey, np.uint8), 10) for grey in (0, 30, 128, 255)])
    np.save(folder / "phrases.npy", [text.embed(line) for line in _PHRASES.read_text(encoding="utf-8").splitlines()])


@cache
def vision_tower() -> VisionTower:
    """The half of the model that embeds pictures, loaded once."""
    return VisionTower(converted_folder(), min(8, threads()))


@cache
def text_tower() -> TextTower:
    """The half that embeds text, loaded once."""
    return TextTower(converted_folder(), max(1, min(4, threads() // 2)))


@cache
def phrase_vectors() -> Array:
    """Descriptions of all kinds of footage: the yardstick for how well a picture matches text in general."""
    return np.asarray(np.load(converted_folder() / "phrases.npy"))


@cache
def blank_vectors() -> Array:
    """Of pictures that show nothing."""
    return np.asarray(np.load(converted_folder() / "blanks.npy"))
