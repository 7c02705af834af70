"""Open Lance tables and say which rows are meant."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import pyarrow as pa

from shotseek.arrays import Array
from shotseek.errors import DamagedLibraryError, LibraryError, ShotseekError
from shotseek.fs.paths import Place
from shotseek.fs.urls import Url
from shotseek.store.s3 import lance_options

Dataset = Any
STORAGE_VERSION = "2.1"


def location(folder: Place, table: str) -> dict[str, Any]:
    """Lance's arguments for a table.

    By itself Lance commits to a disk by a hard link, which exFAT and many shares lack. Told that there is a lock, as
    there is the writer's, it renames instead.
    """
    options: dict[str, Any] = {"commit_lock": lambda version: nullcontext()}
    if isinstance(folder, Url):
        options = {"storage_options": lance_options(folder)}
    return {"uri": (folder / f"{table}.lance").as_uri(), **options}


def open_table(folder: Place, table: str, version: int, session: object = None) -> Dataset:
    """One version of a table."""
    import lance

    return lance.dataset(**location(folder, table), version=version, session=session)


def files_of(dataset: Dataset, versions: Collection[int]) -> set[str]:
    """The files that these versions of a table need, by their paths in it. No later version may be damaged."""
    tracked = dataset.tracked_files(min_version=min(versions)).read_all().to_pylist()
    return {row["path"] for row in tracked if row["version"] in versions and row["type"] != "transaction file"}


def version_files(folder: Path, table: str) -> dict[int, Path]:
    """The manifest of each version of a local table. Lance numbers them down from the largest 64-bit number."""
    found = (folder / f"{table}.lance" / "_versions").glob("*.manifest")
    return {2**64 - 1 - int(path.stem): path for path in found if re.fullmatch(r"\d{20}", path.stem)}


def forget_after(folder: Path, table: str, version: int) -> None:
    """Delete the later versions of a local table, which nobody has opened and a power cut may have left empty."""
    for number, path in version_files(folder, table).items():
        if number > version:
            path.unlink()
    (folder / f"{table}.lance" / "_versions" / "latest_version_hint.json").unlink(missing_ok=True)


def new_session() -> object:
    """Keeps what was read of indexes and files' footers from one version to the next.

    These are ceilings. A vector index takes about 0.3 GB for each million key frames, as far as searches have read it.
    """
    import lance
    import psutil

    memory = psutil.virtual_memory().total
    return lance.Session(index_cache_size_bytes=memory // 3, metadata_cache_size_bytes=memory // 40)


def take(dataset: Dataset, ids: Array, columns: Sequence[str]) -> pa.Table:
    """By row id, in the order given. Lance has no public call for that, and its release is bounded."""
    if not len(ids):
        return dataset.schema.empty_table().select(columns)
    return dataset._take_rows(ids.tolist(), list(columns))


def allowing(ids: Array) -> bytes:
    """Row ids as a scanner's list of allowed rows."""
    from lance._dataset.scanner import serialize_row_addrs

    return bytes(serialize_row_addrs(ids.tolist()))


def one_of(column: str, ids: Iterable[str]) -> str:
    """Filters are SQL text, so nothing but our own hexadecimal ids may go into one."""
    listed = "','".join(ids)
    if not re.fullmatch(r"[0-9a-f',]*", listed):
        raise DamagedLibraryError("its catalogue", "it holds an id that is not a hash")
    return f"{column} IN ('{listed}')"


def among_numbers(column: str, values: Iterable[int]) -> str:
    """A filter for rows that hold one of some whole numbers."""
    listed = ",".join(str(int(value)) for value in values)
    return f"`{column}` IN ({listed})" if listed else "false"


def any_of(column: str, terms: Iterable[str]) -> object:
    """A full-text query. It is no SQL, so users' words may go into it."""
    from lance.query import MatchQuery

    return MatchQuery(" ".join(terms), column)


@contextmanager
def storage_errors(folder: Place, doing: str) -> Iterator[None]:
    """Lance reports the system's errors inside long messages of several types."""
    try:
        yield
    except ShotseekError:
        raise
    except (OSError, ValueError, RuntimeError) as error:
        if not isinstance(error, OSError) and "lance" not in str(error).lower():
            raise
        system = re.search(r"([A-Z][a-z -]+) \(os error \d+\)", str(error))
        cause = system[1] if system else getattr(error, "strerror", None) or str(error).split(", /")[0]
        if isinstance(folder, Url) and not getattr(error, "strerror", None):
            # Lance quotes the server's answer, which may name the credentials.
            status = re.search(r"\b[45]\d\d [A-Z][A-Za-z ]+", str(error))
            cause = (
                f"its server answered {status[0]}" if status else "its server cannot be reached, or a file is missing"
            )
            raise LibraryError(f"{folder}: the library cannot be {doing}: {cause}") from None
        if isinstance(error, FileNotFoundError) or not (system or getattr(error, "strerror", None)):
            raise DamagedLibraryError(folder, cause[:200]) from error
        raise LibraryError(f"{folder}: the library cannot be {doing}: {cause}") from error


def check_processor() -> None:
    """Lance would die of an illegal instruction on an x86 processor without AVX2."""
    from numpy._core._multiarray_umath import __cpu_features__ as features

    if features.get("SSE2") and not features.get("AVX2"):
        raise LibraryError(
            "this processor lacks AVX2, which shotseek needs: Intel's have it since 2013, AMD's since 2015"
        )
