"""A contact sheet: each hit's thumbnail, with its name and range."""

import io
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps

from shotseek.errors import UsageError, access_error
from shotseek.notation import clock, printable
from shotseek.results import Hit

MOST_HITS = 2000
_WIDTH, _HEIGHT, _CAPTION, _GAP = 224, 150, 36, 10


def write_sheet(path: Path, hits: Sequence[Hit], thumbnails: Iterable[bytes]) -> None:
    """Write the hits' thumbnails as one picture or PDF."""
    if path.suffix.lower() not in (".png", ".jpg", ".jpeg", ".pdf"):
        raise UsageError(f"{path}: a contact sheet's name must end in .png, .jpg or .pdf")
    if len(hits) > MOST_HITS:
        raise UsageError(f"a contact sheet holds at most {MOST_HITS:,} hits, not {len(hits):,}")
    columns = max(1, min(len(hits), max(5, math.isqrt(len(hits)))))
    across, down = _WIDTH + _GAP, _HEIGHT + _CAPTION + _GAP
    sheet = Image.new("RGB", (columns * across + _GAP, math.ceil(len(hits) / columns) * down + _GAP), "#18181b")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(12)
    for number, (hit, jpeg) in enumerate(zip(hits, thumbnails, strict=True)):
        x, y = _GAP + number % columns * across, _GAP + number // columns * down
        sheet.paste(ImageOps.pad(Image.open(io.BytesIO(jpeg)), (_WIDTH, _HEIGHT), color="black"), (x, y))
        name = f"{number + 1}. {printable(hit.path.name)}"
        while pen.textlength(name, font) > _WIDTH:
            name = name[: len(name) // 2 - 2] + "..." + name[len(name) // 2 + 2 :]
        pen.text((x, y + _HEIGHT + 4), name, "#f4f4f5", font)
        notes = "  weak" * hit.weak + "  offline" * hit.offline
        pen.text(
            (x, y + _HEIGHT + 20), f"{clock(hit.start)} - {clock(hit.end)}  {hit.score:.2f}{notes}", "#a1a1aa", font
        )
    try:
        sheet.save(path)
    except OSError as error:
        raise access_error(path, error) from error
