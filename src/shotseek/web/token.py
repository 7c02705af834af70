"""The token that a library's server demands. It is kept, so that bookmarks outlast a restart."""

import os
import re
import secrets
from contextlib import suppress
from pathlib import Path

import xxhash

from shotseek.errors import access_error
from shotseek.fs.paths import Place
from shotseek.fs.private import data_folder, make_private

NAME = "token"


def library_token(library: Place) -> str:
    """Kept in the library or, where only its owner could not read it there, in the user's data folder."""
    if isinstance(library, Path):
        with suppress(OSError):
            if not library.exists() or not any(library.iterdir()):
                make_private(library)
            return _kept(library / NAME)
    path = data_folder() / "tokens" / xxhash.xxh3_64_hexdigest(os.fsencode(str(library)))
    try:
        make_private(data_folder())
        return _kept(make_private(path.parent) / path.name)
    except OSError as error:
        raise access_error(path, error) from error


def _kept(path: Path) -> str:
    with os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0), 0o600), "r+b") as file:
        status = os.fstat(file.fileno())
        if os.name == "posix" and (status.st_mode & 0o077 or status.st_uid != os.geteuid()):
            raise PermissionError("other accounts can read it")
        if not re.fullmatch(rb"[\w-]{32}", token := file.read(64).strip()):
            file.seek(0)
            file.truncate(file.write(token := secrets.token_urlsafe(24).encode()))
        return token.decode()
