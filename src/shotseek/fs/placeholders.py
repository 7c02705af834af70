"""Files that a cloud service lists but keeps on its servers. Reading one would download it."""

import re

_DATALESS = 0x40000000
"""`SF_DATALESS` in macOS's `st_flags`."""
_RECALLED = 0x400000 | 0x40000 | 0x1000
"""Windows' `FILE_ATTRIBUTE_RECALL_ON_DATA_ACCESS`, `RECALL_ON_OPEN` and `OFFLINE`."""


def is_placeholder(status: object) -> bool:
    """Whether the result of `stat` is that of a file whose bytes are not here."""
    return bool(getattr(status, "st_flags", 0) & _DATALESS or getattr(status, "st_file_attributes", 0) & _RECALLED)


def stands_for(name: str) -> str | None:
    """The name of the file that iCloud has replaced by a stub of this name, as it did before macOS 14."""
    stub = re.fullmatch(r"(?s)\.(.+)\.icloud", name)
    return stub[1] if stub else None
