"""Guard the files that a command is about to write."""

import os
from collections.abc import Iterable
from pathlib import Path

from shotseek.errors import AccessError, UsageError
from shotseek.fs.paths import Place


def check_output(target: Path, *, force: bool, sources: Iterable[Place] = ()) -> None:
    """Raise if the target exists and `force` is not given, or if it is one of the `sources` at all."""
    if not os.path.lexists(target):
        return
    if target.exists() and any(isinstance(s, Path) and s.exists() and target.samefile(s) for s in sources):
        raise UsageError(f"{target}: that is the source, which is never overwritten")
    if not force:
        raise AccessError(target, "it exists already: choose another name, or use --force")
