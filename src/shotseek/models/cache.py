"""Convert a model once, into the user's cache."""

import logging
import shutil
from collections.abc import Callable
from pathlib import Path

import xxhash

from shotseek.errors import ModelError
from shotseek.fs.private import cache_folder, close_own_folders, make_private
from shotseek.models.download import Published

log = logging.getLogger(__name__)


def folder_for(name: str, recipe: bytes) -> Path:
    """Where a model is kept that was converted in one way."""
    return cache_folder("models") / f"{name}-{xxhash.xxh3_64_hexdigest(recipe)}"


def converted(model: Published, folder: Path, convert: Callable[[Path, Path], None]) -> Path:
    """The folder, filled now by `convert(source, folder)` if need be. Once it exists, this makes no request."""
    if folder.is_dir():
        return folder
    from filelock import FileLock
    from safetensors import SafetensorError

    unfinished = folder.with_name(f"{folder.name}.part")
    try:
        make_private(folder.parent)
        close_own_folders(None)
        with FileLock(folder.parent / f"{model.name}.lock"):
            if not folder.is_dir():
                source = model.fetched()
                shutil.rmtree(unfinished, ignore_errors=True)
                unfinished.mkdir()
                log.info("Converting %s for this machine (once)", model.name)
                try:
                    convert(source, unfinished)
                except (SafetensorError, ValueError) as error:
                    raise ModelError(f"{source} does not hold {model.repository} ({error}). {model.advice}") from error
                unfinished.rename(folder)
    except ModelError:
        raise
    except OSError as error:
        raise ModelError(f"the model cannot be stored in {folder.parent}: {error.strerror or error}") from error
    return folder
