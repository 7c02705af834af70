"""How a stereo picture holds its two eyes: what the file, its name or the user says.

A *layout* is text such as `sbs` or `half-tb-rl`, where `rl` puts the right eye first. An *override* is what is said of
a file before it is opened: a layout, one whose size is left open (`any-sbs`), `none`, `rl` to swap whatever the file
says, or nothing.
"""

import re
from dataclasses import dataclass, replace

from shotseek.arrays import Array
from shotseek.errors import UsageError

_LAYOUT = re.compile(r"(?:(half|full|any|h|f)-?)?(sbs|tb|tab|ou)(?:-(rl|lr))?")
_TAG = re.compile(r"(?i)(?:^|[\W_])(?:3d)?((?:half|full|h|f)[-_. ]?)?(sbs|tab|tb|ou)(?:[-_. ]?3d)?(?=$|[\W_])")
_VR_TAG = re.compile(r"(?i)(?:^|[\W_])(?:3d|vr|180|360|vr180|180x180)[-_. ](lr|rl)(?=$|[\W_])")
_SWAP_TAG = re.compile(r"(?i)[\W_]rl(?=$|[\W_])")
FLAT, SWAP = "none", "rl"


@dataclass(frozen=True)
class Packing:
    """How two eyes are packed into one picture."""

    across: bool
    """Side by side, and not top and bottom."""
    half: bool | None = None
    """Whether each eye is squeezed to half its size. `None` leaves that to the picture's shape."""
    swapped: bool = False

    def __str__(self) -> str:
        size = {True: "half-", False: "", None: "any-"}[self.half]
        return size + ("sbs" if self.across else "tb") + "-rl" * self.swapped

    @staticmethod
    def parse(layout: str | None) -> "Packing | None":
        """From a layout's name, or `None` if it is none."""
        if not (found := _LAYOUT.fullmatch(layout or "")):
            return None
        half = None if found[1] == "any" else (found[1] or "").startswith("h")
        return Packing(found[2] == "sbs", half, found[3] == SWAP)

    def eye_size(self, width: int, height: int) -> tuple[int, int]:
        """One eye in its true shape, from the size of the whole picture."""
        if self.half:
            return width, height
        return (max(1, width // 2), height) if self.across else (width, max(1, height // 2))

    def both_size(self, width: int, height: int) -> tuple[int, int]:
        """The size at which the whole picture has eyes of this size."""
        return (2 * width, height) if self.across else (width, 2 * height)

    def eyes(self, picture: Array) -> tuple[Array, Array]:
        """The left and the right."""
        height, width = picture.shape[0] // 2, picture.shape[1] // 2
        first, second = (
            (picture[:, :width], picture[:, -width:]) if self.across else (picture[:height], picture[-height:])
        )
        return (second, first) if self.swapped else (first, second)

    def sized(self, width: int, height: int, pixel_shape: float = 1) -> "Packing":
        """Settle whether a picture of this displayed size is squeezed. Metadata and the tag `SBS` never say."""
        if (pixel_shape if self.across else 1 / pixel_shape) > 1.9:
            return replace(self, half=False)  # The pixels' own shape undoes the squeeze.
        if self.half is not None:
            return self
        if not self.across:
            return replace(self, half=2 * width / height > 2.5)
        # Square eyes are VR180's, and tall ones a phone's. Films that are cropped to 2.4:1 keep a standard width.
        shape = width / 2 / height
        return replace(self, half=0.6 < shape < 0.98 or (1.02 < shape < 1.23 and width % 640 == 0))


def parse_override(typed: str | None, *, swap: bool = False) -> str:
    """From `--stereo`, and the setting that swaps the eyes."""
    word = re.sub(r"[\s_]+", "-", (typed or "auto").strip().lower())
    if word in (FLAT, "2d"):
        return FLAT
    if word == "auto":
        return SWAP * swap
    if not (packing := Packing.parse(word)):
        raise UsageError(
            f"stereo must be sbs, tb, half-sbs or half-tb, with -rl after it if the right eye is first, "
            f"or auto or none, not {typed!r}"
        )
    return str(replace(packing, swapped=packing.swapped != swap))


def _is_meant(tag: re.Match[str]) -> bool:
    """A guitar tab, a new tab and a 2 TB disk are not 3D, though their pictures may repeat from top to bottom."""
    if tag[2].lower() == "sbs" or "3d" in tag.string.lower():
        return True
    dotted = tag[0].startswith(".") and tag.string[tag.end() :][:1] in ("", ".")
    return dotted or (tag[0][0] in "._-([" and bool(tag[1] or tag[2].isupper()))


def name_tag(name: str) -> Packing | None:
    """From tags such as `.SBS.`, `_HOU` and `.Half-TAB.`."""
    stem = name.rpartition(".")[0]
    swapped = bool(_SWAP_TAG.search(stem))
    if tags := [tag for tag in _TAG.finditer(stem) if _is_meant(tag)]:
        size, kind = max(reversed(tags), key=lambda tag: tag[2].lower() == "sbs").groups("")
        return Packing(kind.lower() == "sbs", size.lower().startswith("h") if size else None, swapped)
    return Packing(True, None, swapped) if _VR_TAG.search(stem) else None


def said_of(name: str, override: str, stated: Packing | None) -> Packing | None:
    """The user's word comes first, then what the file states, then its name."""
    if override not in ("", SWAP):
        return Packing.parse(override)
    tag = name_tag(name)
    packing = replace(stated, half=tag.half) if stated and tag and tag.across == stated.across else stated or tag
    return packing and replace(packing, swapped=packing.swapped != (override == SWAP))
