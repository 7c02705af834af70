"""A file or folder at a URL, with as much of `Path`'s interface as shotseek uses. Its errors are plain `OSError`s."""

import errno
import io
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cache, lru_cache
from pathlib import PurePosixPath
from stat import S_IFDIR, S_IFREG, S_ISDIR, S_ISREG
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote
from zlib import crc32

from shotseek import heartbeat
from shotseek.errors import UsageError, import_extra

T = TypeVar("T")

RETRY_SECONDS = (0.1, 0.3, 0.7, 1.5, 3)
_BLOCK = 1 << 21


class Stat(NamedTuple):
    """As much of `os.stat_result` as a server can give."""

    st_mode: int
    st_size: int
    st_mtime_ns: int
    st_ctime_ns: int
    """From the entity tag, which changes with the bytes."""
    st_dev: int = 0
    st_ino: int = 0


def _stat(info: Mapping[str, Any]) -> Stat:
    """Listings are more precise about time than single requests, so it is cut to seconds."""
    names = ("LastModified", "mtime", "modificationTime", "updated", "last_modified", "created")
    moment = next((info[name] for name in names if info.get(name)), 0)
    moment = moment.timestamp() if isinstance(moment, datetime) else moment
    seconds = int(moment / 1000 if "modificationTime" in info else moment) if not isinstance(moment, str) else 0
    tag = str(info.get("ETag") or info.get("etag") or info.get("Last-Modified") or (moment if not seconds else ""))
    kind = S_IFDIR if info["type"] == "directory" else S_IFREG
    return Stat(kind, info.get("size") or 0, seconds * 10**9, crc32(tag.strip('"').encode()))


def retried(request: Callable[[], T]) -> T:
    """Only an answer that says so means that a file is missing. No server's words are kept: they may hold a secret."""
    for pause in (*RETRY_SECONDS, None):
        try:
            return request()
        except Exception as error:
            # Over HTTP, fsspec calls every failure a missing file.
            cause = error.__cause__ if type(error.__cause__).__module__.startswith("aiohttp") else error
            cause = error.__cause__ if isinstance(error.__cause__, TimeoutError | ConnectionError) else cause
            status, name = getattr(cause, "status", None), type(cause).__name__
            if isinstance(cause, FileNotFoundError) or status in (404, 410):
                raise FileNotFoundError(errno.ENOENT, "No such file or folder") from None
            if "InvalidObjectState" in repr(error.__cause__) or "storage class" in str(error):
                raise OSError(errno.EIO, "It is archived in cold storage: restore it first") from None
            if isinstance(cause, PermissionError) or status in (401, 403) or "Credential" in name:
                raise PermissionError(errno.EACCES, "Access is denied: check the credentials") from None
            if pause is None:
                raise OSError(errno.EIO, f"Its server cannot be reached, or keeps failing ({name})") from None
        heartbeat.beat()
        time.sleep(pause)
    raise AssertionError


@cache
def _file_system(root: str) -> Any:
    options: dict[str, Any] = {"use_listings_cache": False}
    if root.startswith("s3://"):
        import_extra("s3fs", "s3")
        options["config_kwargs"] = {"connect_timeout": 5, "read_timeout": 20, "retries": {"total_max_attempts": 1}}
    try:
        system = import_extra("fsspec", "s3").url_to_fs(root, **options)[0]
    except (ImportError, ValueError, OSError) as error:
        raise UsageError(f"{root}: {str(error).splitlines()[0]}") from error
    if root.startswith("s3://"):
        system.retries = 1  # `retried` does that.
    return system


@dataclass(frozen=True)
class Url:
    """An address, without any slash at its end. Methods that are named like `Path`'s do the same."""

    text: str

    @staticmethod
    def parse(typed: str) -> "Url":
        """From what a user typed. One that holds a secret is refused."""
        scheme, _, rest = typed.strip().partition("://")
        scheme = re.sub("^s3[an]$", "s3", scheme.lower())
        if re.match(r"[^/@]*:[^@]*@", rest) or (scheme in ("http", "https", "ftp") and re.search(r"^[^/]*@|\?", rest)):
            raise UsageError(
                f"a {scheme}:// address may not hold a password or a query, as the library would keep it: "
                "give credentials in the standard settings"
            )
        if not rest.strip("/") and scheme == "s3":
            raise UsageError("s3:// needs a bucket after it")
        return Url(f"{scheme}://{rest.rstrip('/')}")

    def __str__(self) -> str:
        return self.text

    def __lt__(self, other: object) -> bool:
        return self.text < str(other)

    def __gt__(self, other: object) -> bool:
        return self.text > str(other)

    def __truediv__(self, name: str) -> "Url":
        return Url(f"{self.text}/{name}")

    @property
    def name(self) -> str:
        return self.text.rpartition("/")[2]

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name).stem

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix

    @property
    def root(self) -> str:
        """Its scheme, and its bucket or host."""
        return "/".join(self.text.split("/")[:3])

    @property
    def parent(self) -> "Url":
        return self if self.text == self.root else Url(self.text.rpartition("/")[0])

    def as_uri(self) -> str:
        return self.text if self.text.startswith("http") else quote(self.text, ":/")

    @property
    def system(self) -> Any:
        """Its fsspec file system."""
        return _file_system(self.root)

    @property
    def key(self) -> str:
        """Its name in its file system."""
        return str(self.system._strip_protocol(self.text))

    def stat(self) -> Stat:
        key = self.key
        return _stat(retried(lambda: self.system.info(key)))

    def _mode(self) -> int:
        with suppress(FileNotFoundError):
            return self.stat().st_mode
        return 0

    def exists(self) -> bool:
        return bool(self._mode())

    def is_file(self) -> bool:
        return S_ISREG(self._mode())

    def is_dir(self) -> bool:
        return S_ISDIR(self._mode())

    def entries(self) -> dict["Url", Stat]:
        """What a folder holds. The listing is fetched page by page."""
        key = self.key.rstrip("/")
        listed = retried(lambda: self.system.ls(key, detail=True))
        named = {
            info["name"].rstrip("/").rpartition("/")[2]: info for info in listed if info["name"].rstrip("/") != key
        }
        return {self / name: _stat(info) for name, info in sorted(named.items()) if name}

    def iterdir(self) -> Iterator["Url"]:
        return iter(self.entries())

    def read_bytes(self) -> bytes:
        key = self.key
        return bytes(retried(lambda: self.system.cat_file(key)))

    def write_bytes(self, content: bytes) -> None:
        key = self.key
        retried(lambda: self.system.pipe_file(key, content))

    def unlink(self) -> None:
        key = self.key
        retried(lambda: self.system.rm_file(key))

    def open(self, mode: str = "rb", buffering: int = 0) -> "_Ranges":
        if not S_ISREG((status := self.stat()).st_mode):
            raise IsADirectoryError(errno.EISDIR, "Is a folder")
        return _Ranges(self, status)


@lru_cache(maxsize=16)
def _block(url: Url, status: Stat, number: int) -> bytes:
    start, end, key = number * _BLOCK, min((number + 1) * _BLOCK, status.st_size), url.key

    def read() -> bytes:
        content: bytes = url.system.cat_file(key, start=start, end=end)
        content = content[start:end] if len(content) == status.st_size else content  # Some servers know no ranges.
        if len(content) != end - start:
            raise EOFError
        return content

    return retried(read)


class _Ranges(io.RawIOBase):
    """Reads by ranges, of which the last few stay in memory."""

    def __init__(self, url: Url, status: Stat) -> None:
        self._url, self._status, self._at = url, status, 0

    def seek(self, offset: int, whence: int = 0, /) -> int:
        if (at := offset + (0, self._at, self._status.st_size)[whence]) < 0:
            raise OSError(errno.EINVAL, "Invalid argument")
        self._at = at
        return at

    def read(self, size: int = -1, /) -> bytes:
        parts, end = [], self._status.st_size if size < 0 else min(self._status.st_size, self._at + size)
        while self._at < end:
            number, offset = divmod(self._at, _BLOCK)
            parts.append(_block(self._url, self._status, number)[offset : offset + end - self._at])
            self._at += len(parts[-1])
        return b"".join(parts)
