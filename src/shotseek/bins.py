"""Bins: named lists of hits with notes, and saved searches. They are kept with the library, and follow moved files."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from shotseek import limits
from shotseek.errors import UnknownVideoError, UsageError
from shotseek.fs.paths import Place, locate
from shotseek.notation import has_stray_bytes
from shotseek.results import Hit, Moment
from shotseek.search.browse import hit_of, record_of
from shotseek.store.reader import Snapshot
from shotseek.store.work import Work

GONE = "(no longer in the library)"
Read = Callable[[Callable[[Snapshot], Any]], Any]


def _text(what: str, given: object, most: int) -> str:
    if not isinstance(given, str) or len(given) > most or has_stray_bytes(given):
        raise UsageError(f"{what} must be text of at most {most:,} characters")
    return given.strip()


def _name(given: str) -> str:
    if not (name := " ".join(_text("a name", given, limits.NAME_CHARACTERS).split())):
        raise UsageError("a name is empty")
    return name


class Bins:
    """`library.bins`. An entry is a range of a content id, so it outlasts any move, repair or migration."""

    def __init__(self, library: Place, read: Read) -> None:
        self._bins, self._searches, self._read = Work(library, "bins"), Work(library, "searches"), read

    def names(self) -> dict[str, int]:
        """Each bin, with its number of hits."""
        return {name: len(entries) for name, entries in self._bins.read().items()}

    def hits(self, name: str) -> list[Hit]:
        """A bin's hits, in order. One whose video the library no longer holds is offline, with `GONE` as its path."""
        entries = self._entries(self._bins.read(), name)
        hits: list[Hit] = self._read(lambda snapshot: [_hit(snapshot, entry) for entry in entries])
        renamed = {
            entry["video"]: hit.video for entry, hit in zip(entries, hits, strict=True) if entry["video"] != hit.video
        }
        if renamed:
            with self._bins.editing() as bins:
                for entry in (entry for own in bins.values() for entry in own if entry["video"] in renamed):
                    entry["video"] = renamed[entry["video"]]
        return hits

    def add(self, name: str, hits: Iterable[Hit | Moment] = (), note: str | None = None) -> None:
        """Add hits to a bin, which is made if need be. A range that it holds already keeps its place."""
        fresh = self._read(lambda snapshot: [_entry(snapshot, hit, note) for hit in hits])
        with self._bins.editing() as bins:
            held = {_key(entry): entry for entry in bins.get(_name(name), ())}
            held |= {_key(entry): entry for entry in fresh if note is not None or _key(entry) not in held}
            if len(held) > limits.BIN_HITS:
                raise UsageError(f"a bin may hold {limits.BIN_HITS:,} hits")
            bins[_name(name)] = list(held.values())

    def change(
        self,
        name: str,
        hit: Hit | Moment,
        *,
        start: float | None = None,
        end: float | None = None,
        note: str | None = None,
    ) -> None:
        """Trim one of a bin's hits, or give it a note."""
        with self._bins.editing() as bins:
            for entry in self._entries(bins, name):
                if _key(entry) == _key(vars(hit)):
                    entry |= {key: value for key, value in (("start", start), ("end", end)) if value is not None}
                    entry |= {} if note is None else {"note": _text("a note", note, limits.NOTE_CHARACTERS)}
                    _check_range(entry["start"], entry["end"])
                    return
            raise UsageError(f"the bin {name!r} holds no such hit")

    def remove(self, name: str, hits: Iterable[Hit | Moment] | None = None) -> None:
        """Take some hits out of a bin or, with none given, delete the bin."""
        with self._bins.editing() as bins:
            entries, gone = self._entries(bins, name), {_key(vars(hit)) for hit in hits or ()}
            bins[_name(name)] = [entry for entry in entries if _key(entry) not in gone]
            if hits is None:
                del bins[_name(name)]

    def searches(self) -> dict[str, dict[str, Any]]:
        """The saved searches, each as the arguments of `Library.search`."""
        return self._searches.read()

    def save_search(self, name: str, arguments: Mapping[str, Any] | None) -> None:
        """Save a search's arguments, which must be plain JSON, or with `None` forget it."""
        with self._searches.editing() as searches:
            searches.pop(_name(name), None)
            searches |= {} if arguments is None else {_name(name): dict(arguments)}

    @staticmethod
    def _entries(bins: dict[str, Any], name: str) -> list[dict[str, Any]]:
        if _name(name) not in bins:
            raise UnknownVideoError(f"there is no bin named {name!r}")
        return list(bins[_name(name)])


def _key(entry: Mapping[str, Any]) -> tuple[str, float, float]:
    return entry["video"], round(entry["start"], 3), round(entry["end"], 3)


def _check_range(start: float, end: float) -> None:
    if not 0 <= start < end < limits.SECONDS:
        raise UsageError(f"a hit's start must come before its end, unlike {start} and {end}")


def _entry(snapshot: Snapshot, hit: Hit | Moment, note: str | None) -> dict[str, Any]:
    record_of(snapshot, hit.video)
    _check_range(hit.start, hit.end)
    # A first pass's id is a stand-in. Its file's sample finds the video again after the full pass.
    file = snapshot.files_of[hit.video][0]
    said = _text("a note", note or getattr(hit, "note", None) or "", limits.NOTE_CHARACTERS)
    sample = f"{file.size} {file.sample}" if hit.video in snapshot.provisional else None
    return {"video": hit.video, "start": hit.start, "end": hit.end, "time": hit.time, "note": said, "sample": sample}


def _hit(snapshot: Snapshot, entry: dict[str, Any]) -> Hit:
    video, start, end = entry["video"], entry["start"], entry["end"]
    if video not in snapshot.files_of and entry["sample"]:
        video = next((f.video for f in snapshot.files if f.video and f"{f.size} {f.sample}" == entry["sample"]), video)
    time = entry["time"] if entry["time"] is not None and start <= entry["time"] < end else start
    if video not in snapshot.files_of:
        return Hit(locate(GONE), start, end, time, 0.0, {}, video, offline=True, note=entry["note"] or None)
    return replace(hit_of(snapshot, Moment(video, start, end, time)), note=entry["note"] or None)
