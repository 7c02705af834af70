"""`library.json`: it names one version of every table, so replacing it commits them all at once."""

import json
import os
from dataclasses import asdict, dataclass, field

from shotseek.channels.protocol import Setting
from shotseek.errors import LibraryError
from shotseek.paths import Place, is_under
from shotseek.store.bucket import read_tagged
from shotseek.store.files import entries_of
from shotseek.urls import Url

FORMAT = 1
NAME = "library.json"


@dataclass
class Head:
    format: int = FORMAT
    commit: str = ""
    tables: dict[str, int] = field(default_factory=dict)
    channels: dict[str, dict[str, Setting]] = field(default_factory=dict)
    """The channels that are built for every video, with their settings."""
    excludes: list[str] = field(default_factory=list)
    fits: dict[str, str] = field(default_factory=dict)
    """For each build, the file that holds its fit."""
    unsettled: list[str] = field(default_factory=list)
    """Builds whose rows have changed since they were fitted."""
    trained: dict[str, int] = field(default_factory=dict)
    """How many rows each table had when its vector index was trained."""
    stereo: dict[str, str] = field(default_factory=dict)
    """What the user has said of the stereo layout of the files at or under some paths."""

    def claim_of(self, path: str) -> str:
        return self.stereo.get(max((root for root in self.stereo if is_under(path, root)), key=len, default=""), "")


def read_head(folder: Place) -> Head | None:
    """`None` where a library could be made: nothing is there, or an empty folder."""
    try:
        fields = json.loads(read_tagged(folder / NAME)[0] if isinstance(folder, Url) else (folder / NAME).read_bytes())
        if fields["format"] > FORMAT:
            raise LibraryError(
                f"{folder}: the library has format {fields['format']}, newer than {FORMAT}: upgrade shotseek"
            )
        return Head(**fields)
    except LibraryError:
        raise
    except FileNotFoundError:
        ours = (".", "writer.", NAME, "Thumbs.db", "desktop.ini", "lost+found")
        if not all(entry.name.startswith(ours) for entry in entries_of(folder)):
            if (folder / NAME).exists():
                return read_head(folder)
            raise LibraryError(f"{folder}: not a library, and not empty: choose a new or empty folder") from None
        return None
    except NotADirectoryError:
        raise LibraryError(f"{folder}: a file, but a library is a folder") from None
    except OSError as error:
        raise LibraryError(f"{folder}: the library cannot be read: {error.strerror}") from error
    except (ValueError, KeyError, TypeError) as error:
        raise LibraryError(f"{folder}: not a library, or its {NAME} is damaged") from error


def encode_head(head: Head) -> bytes:
    """As a new commit."""
    head.commit = os.urandom(8).hex()
    return json.dumps(asdict(head), indent=1).encode()
