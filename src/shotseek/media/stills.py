"""Read a still picture as a viewer shows it."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image, ImageOps, ImageSequence, UnidentifiedImageError

from shotseek import limits
from shotseek.arrays import Array, Picture
from shotseek.errors import BadFileError, UsageError, access_error
from shotseek.media.packing import FLAT, SWAP, Packing, said_of
from shotseek.media.pictures import resize
from shotseek.media.views import View, judge

pillow_heif.register_heif_opener()
# Pillow refuses a picture of twice this size from its header alone.
Image.MAX_IMAGE_PIXELS = limits.PICTURE_PIXELS // 2

_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "HEIF", "AVIF", "BMP", "TIFF")
_SIDE = 1024
_MP_ENTRIES = 0xB002

log = logging.getLogger(__name__)


def read_still(path: Path) -> Picture:
    """A picture file, upright and over white."""
    with _opened(path) as image:
        return _upright(image)


def read_view(path: Path, override: str, depth: Path | None) -> View:
    """A picture with its `depth` map or one beside it, or its two eyes if it is an MPO or is said to be stereo."""
    with _opened(path) as image:
        eyes = _eyes(path, image, override)
        view = View(*(_upright(ImageSequence.Iterator(image)[number]) for number in eyes or [0]))
    view = _checked(path, view, None if eyes else _packing(path, override), insisted=bool(Packing.parse(override)))
    return with_depth(view, depth or _depth_beside(path))


def _eyes(path: Path, image: Image.Image, override: str) -> list[int]:
    """An MPO's left and right pictures. Cameras keep previews and gain maps in the same way."""
    entries = getattr(image, "mpinfo", {}).get(_MP_ENTRIES, []) if override != FLAT else []
    eyes = [number for number, entry in enumerate(entries) if "Disparity" in entry["Attribute"]["MPType"]]
    if len(eyes) < 2:
        eyes = [0, 1] if len(entries) > 1 and (path.suffix.lower() == ".mpo" or override) else []
    return eyes[:2][:: -1 if override.endswith(SWAP) else 1]


def _packing(path: Path, override: str) -> Packing | None:
    """A JPS is side by side, with the right eye first."""
    return said_of(path.name, override, Packing(True, None, True) if path.suffix.lower() == ".jps" else None)


def _depth_beside(path: Path) -> Path | None:
    beside = path.with_name(f"{path.stem}.depth.png")
    return beside if beside.is_file() else None


def split_view(picture: Picture, override: str) -> View:
    """The same for a picture in memory."""
    return _checked("the image", View(picture), Packing.parse(override), insisted=True)


def _checked(name: Path | str, view: View, packing: Packing | None, *, insisted: bool) -> View:
    whole = view
    if packing:
        height, width = view.picture.shape[:2]
        packing = packing.sized(width, height)
        view = View(*(resize(eye, *packing.eye_size(width, height)) for eye in packing.eyes(view.picture)))
    if view.right is None:
        return view
    verdict = judge(packing, [view])
    if not verdict.fits and insisted:
        raise BadFileError(name, verdict.complaint or "")
    if verdict.complaint:
        log.warning("%s: %s", name, verdict.complaint)
        return View(view.picture if verdict.fits else whole.picture)
    return view


def with_depth(view: View, depth: Path | None) -> View:
    """A view with the depth map in a file, if one is given."""
    if not depth:
        return view
    with _opened(depth) as image:
        ImageOps.exif_transpose(image, in_place=True)
        values = np.asarray(image.convert("F"))
    (height, width), (rows, columns) = view.picture.shape[:2], values.shape
    if abs(width * rows / (height * columns) - 1) > 0.05:
        raise BadFileError(depth, f"a depth map of {columns}x{rows} does not have the shape of its picture")
    return View(view.picture, None, np.nan_to_num(values, posinf=0, neginf=0))


def _upright(image: Image.Image) -> Picture:
    image.draft(None, (_SIDE, _SIDE))
    return _flatten(ImageOps.exif_transpose(image))


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        if path.exists() and not path.is_file():
            raise BadFileError(path, "not a regular file")
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as image:
            yield image
    except BadFileError:
        raise
    except Image.DecompressionBombError as error:
        raise BadFileError(path, f"the picture is over the limit of {limits.PICTURE_PIXELS:,} pixels") from error
    except UnidentifiedImageError as error:
        raise BadFileError(path, "not a JPEG, PNG, WebP, GIF, HEIC, AVIF, BMP or TIFF picture") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        if isinstance(error, OSError) and error.errno:
            raise access_error(path, error) from error
        raise BadFileError(path, f"the picture is damaged ({error})") from error


def from_array(pixels: Array) -> Picture:
    """From grey, RGB or RGBA values: integers from 0 to 255, uint16 in its full range, or floats from 0 to 1."""
    if pixels.ndim == 3 and pixels.shape[2] == 1:
        pixels = pixels[..., 0]
    if not pixels.size or not (pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] in (3, 4))):
        raise UsageError(f"an image must be height x width, with 1, 3 or 4 colours, not {pixels.shape}")
    if pixels.dtype != np.uint8:
        white = 65535 if pixels.dtype == np.uint16 else 1 if pixels.dtype.kind in "fb" else 255
        if pixels.dtype.kind not in "fbiu" or not 0 <= pixels.min() <= pixels.max() <= white:
            raise UsageError(f"an image of type {pixels.dtype} must hold numbers from 0 to {white}")
        pixels = np.rint(pixels * (255 / white)).astype(np.uint8)
    return _flatten(Image.fromarray(pixels))


def _flatten(image: Image.Image) -> Picture:
    """As RGB over white, and no larger than any channel needs."""
    if image.mode.startswith("I"):
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.mode not in ("RGB", "L", "RGBA") or "transparency" in image.info:
        image = image.convert("RGBA")
    image.thumbnail((_SIDE, _SIDE))
    return np.asarray(
        Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")
    )
