"""Read an animated sketch, and draw its layers. docs/methods/sketch.md gives the format."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from shotseek import limits
from shotseek.arrays import Array, Picture
from shotseek.errors import BadFileError, FileError, UsageError, access_error
from shotseek.media.pictures import resize

WIDTH, HEIGHT = 384, 256
_PICTURES = (".png", ".jpg", ".jpeg", ".webp", ".gif", ".heic", ".bmp", ".tif", ".tiff")


@dataclass(frozen=True)
class Drawing:
    """Each layer is grey, 384 x 256, dark on white, and not blank."""

    background: Array | None
    objects: list[list[Array]]

    @property
    def is_animated(self) -> bool:
        """Whether any object has several poses."""
        return any(len(poses) > 1 for poses in self.objects)

    def picture(self) -> Picture:
        """The background, with each object in its middle pose."""
        layers = [poses[len(poses) // 2] for poses in self.objects] + [self.background] * (self.background is not None)
        return np.asarray(cv2.cvtColor(np.min(np.array(layers), axis=0), cv2.COLOR_GRAY2RGB))


def read_sketch(path: Path) -> Drawing:
    """From a JSON file, or from a picture, which is one still drawing."""
    try:
        if path.suffix.lower() in _PICTURES:
            path.stat()
            return parse_sketch({"background": path.name}, path.parent)
        if path.stat().st_size > limits.SKETCH_BYTES or not path.is_file():
            raise UsageError(f"a sketch must be a file of at most {limits.SKETCH_BYTES:,} bytes")
        content = path.read_bytes()
        if not content.strip():
            raise UsageError("the file is empty: a sketch needs a background or objects")
        return parse_sketch(json.loads(content), path.parent)
    except OSError as error:
        raise access_error(path, error) from error
    except UsageError as error:
        raise BadFileError(path, str(error)) from error
    except (ValueError, RecursionError) as error:
        raise BadFileError(path, f"not valid JSON ({error})") from error


def parse_sketch(document: object, folder: Path | None = None) -> Drawing:
    """Without a `folder`, a layer may not name a file."""
    fields = _fields(document, "the sketch", {"background", "objects"})
    objects = []
    for number, entry in enumerate(_items(fields.get("objects"), "objects", limits.SKETCH_OBJECTS)):
        name = f"objects[{number}]"
        poses = _items(_fields(entry, name, {"poses"}).get("poses"), f"{name}.poses", limits.SKETCH_POSES)
        layers = (_layer(pose, f"{name}.poses[{place}]", folder) for place, pose in enumerate(poses))
        objects.append([layer for layer in layers if layer is not None])
    sketch = Drawing(_layer(fields.get("background"), "background", folder), [poses for poses in objects if poses])
    if sketch.background is None and not sketch.objects:
        raise UsageError("nothing is drawn in background or in objects")
    return sketch


def _fields(value: object, name: str, known: set[str]) -> dict[str, object]:
    if not isinstance(value, Mapping):
        raise UsageError(f"{name} must be an object with {' or '.join(sorted(known))}")
    fields = {str(key).strip().lower(): entry for key, entry in value.items()}
    if fields and not fields.keys() & known:
        raise UsageError(f"{name} has {next(iter(fields))[:40]!r}, but needs {' or '.join(sorted(known))}")
    return fields


def _items(value: object, name: str, most: int) -> list[object]:
    if value is None:
        return []
    if not isinstance(value, list | tuple):
        raise UsageError(f"{name} must be a list")
    if len(value) > most:
        raise UsageError(f"{name} has {len(value):,} entries, and the limit is {most:,}")
    return list(value)


def _layer(value: object, name: str, folder: Path | None) -> Array | None:
    canvas: Array = np.full((HEIGHT, WIDTH), 255, np.uint8)
    if isinstance(value, str):
        from shotseek.media.stills import read_still

        if folder is None:
            raise UsageError(f"{name} names a file, which only a sketch that is itself a file may do")
        try:
            canvas = resize(
                cv2.cvtColor(read_still(folder / value.replace("\\", "/")), cv2.COLOR_RGB2GRAY), WIDTH, HEIGHT
            )
        except FileError as error:
            raise UsageError(f"{name}: {error}") from error
    else:
        budget = limits.SKETCH_POINTS
        for number, stroke in enumerate(_items(value, name, budget)):
            points = _items(stroke, f"{name}[{number}]", limits.SKETCH_POINTS)
            if (budget := budget - len(points)) < 0:
                raise UsageError(f"{name} has over {limits.SKETCH_POINTS:,} points")
            if places := [_point(point, f"{name}[{number}][{place}]") for place, point in enumerate(points)]:
                line = np.rint(np.array([places[0], *places]) * [WIDTH - 1, HEIGHT - 1]).astype(np.int32)
                cv2.polylines(canvas, [line], False, (0,), 2)  # OpenCV's 2 is 3 pixels wide.
    return canvas if canvas.min() < 128 else None


def _point(value: object, name: str) -> tuple[float, float]:
    if (
        not isinstance(value, list | tuple)
        or len(value) != 2
        or not all(isinstance(v, int | float) and not isinstance(v, bool) for v in value)
    ):
        raise UsageError(f"{name} must be a point, [x, y]")
    if not all(0 <= v <= 1 for v in value):
        raise UsageError(f"{name} is outside the frame: x and y are fractions from 0 to 1")
    return value[0], value[1]
