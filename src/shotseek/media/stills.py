"""Read a still picture as a viewer shows it."""

import warnings
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from shotseek import limits
from shotseek.arrays import Array, Picture
from shotseek.errors import BadFileError, UsageError, access_error

pillow_heif.register_heif_opener()
# Pillow refuses a picture of twice this size from its header alone.
Image.MAX_IMAGE_PIXELS = limits.PICTURE_PIXELS // 2

_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "HEIF", "AVIF", "BMP", "TIFF")
_SIDE = 1024


def read_still(path: Path) -> Picture:
    try:
        if path.exists() and not path.is_file():
            raise BadFileError(path, "not a regular file")
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as image:
            image.draft(None, (_SIDE, _SIDE))
            ImageOps.exif_transpose(image, in_place=True)
            return _flatten(image)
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
