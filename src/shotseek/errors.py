"""Every error that shotseek raises on purpose. Each message is one line that a user can act on."""

from importlib import import_module
from types import ModuleType


class ShotseekError(Exception):
    """The root of all our errors."""


class UsageError(ShotseekError, ValueError):
    """An argument is missing, malformed or out of range."""


class NothingToMatchError(ShotseekError, ValueError):
    """The query holds nothing that a channel can compare, such as a clip in which nothing moves."""


class LibraryError(ShotseekError, OSError):
    """The library cannot be opened or written, or cannot answer."""


class NotBuiltError(LibraryError):
    """The query needs a channel that the library lacks."""

    def __init__(self, channel: str, options: str = "") -> None:
        Exception.__init__(self, channel, options)
        self.channel, self.options = channel, options

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return NotBuiltError, (self.channel, self.options)

    def __str__(self) -> str:
        return (
            f"the {self.channel} channel is not built: "
            f"run shotseek index FOLDER --channels {self.channel}{self.options}"
        )


class DamagedLibraryError(LibraryError):
    """A file of the library is missing, or is not as it was written."""

    def __init__(self, library: object, damage: str) -> None:
        Exception.__init__(self, str(library), damage)

    def __reduce__(self) -> tuple[type, tuple[str, ...]]:
        return DamagedLibraryError, self.args

    def __str__(self) -> str:
        return f"{self.args[0]}: the library is damaged ({self.args[1]}): run shotseek check --repair"


class EmptyLibraryError(LibraryError):
    """Nothing has been indexed yet."""


class UnknownVideoError(UsageError):
    """The library holds no such video."""


class ModelError(ShotseekError, OSError):
    """The model cannot be fetched or converted."""


class ClusterError(ShotseekError):
    """The Ray cluster cannot be reached, or cannot do the work."""


class MissingExtraError(ShotseekError, ImportError):
    """An optional dependency is not installed."""


class FileError(ShotseekError):
    """Something is the matter with one file."""

    def __init__(self, path: object, reason: str) -> None:
        Exception.__init__(self, path, reason)
        self.path, self.reason = str(path), reason

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"


class BadFileError(FileError, ValueError):
    """The file's bytes are at fault, so trying again will not help."""


class NotVideoError(BadFileError):
    """The file is sound, a picture or text: in order, but not a video."""


class AccessError(FileError, OSError):
    """The file could not be reached, read or written. That says nothing about its bytes."""


class MissingFileError(AccessError, FileNotFoundError):
    """There is no such file or folder."""


def access_error(path: object, error: OSError) -> AccessError:
    """Our error for one of the system's."""
    if isinstance(error, FileNotFoundError):
        return MissingFileError(path, "no such file or folder")
    reason = error.strerror or str(error)
    return AccessError(path, reason[:1].lower() + reason[1:])


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra to install."""
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(f"this needs {module}: run pip install '.[{extra}]' in shotseek's folder") from error
