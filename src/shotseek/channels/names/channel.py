"""Search names. They are read from the catalogue, so they follow each move with nothing to build."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from shotseek.channels.protocol import Channel, Evidence, Query, Rows, Span
from shotseek.channels.words.channel import sureness
from shotseek.channels.words.folding import stem
from shotseek.channels.words.matching import Match, Wanted, snippet
from shotseek.query.parts import Phrase

_SEAMS = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)|(?<=\d)(?=[A-Za-z])")
_LEAST_QUALITY = 0.45
_PART_OF_NAME = 0.9
"""A word in a name tells of the whole video, and less of any one shot in it."""


class Names(Channel):
    """Finds a video by its file's name, or by that of a folder that it is in."""

    name = "names"
    schema = pa.schema({"time": pa.float64()})
    parts = frozenset({"text", "phrase"})
    sparse = True
    has_rows = False

    def describer(self) -> None:
        return None

    def matcher(self, query: Query, rows: Rows) -> "_Matcher":
        return _Matcher(query.text or query.value.words, rows, exact=isinstance(query.value, Phrase))


def _spaced(text: str) -> tuple[str, list[int]]:
    """`RedCar2` as `Red Car 2`, with the place in the text of each character of that."""
    seams = [match.start() for match in _SEAMS.finditer(text)]
    return _SEAMS.sub(" ", text), sorted([*range(len(text) + 1), *seams])


class _Matcher:
    def __init__(self, text: str, rows: Rows, *, exact: bool) -> None:
        self._wanted, self._rows, self._exact = Wanted(_spaced(text)[0], exact=exact), rows, exact
        self._typed = text.casefold()
        self._found: dict[str, tuple[float, str]] = {}

    def candidates(self, count: int) -> list[tuple[str, float]]:
        import pyarrow.compute as pc

        names = self._rows.names()
        folded = self._rows.derived("folded", lambda: _folded(names["name"]))
        held = np.zeros(len(names))
        for word in {stem(word.text) for word in self._wanted.words}:
            held += len(word) * pc.match_substring(folded, word).to_numpy(zero_copy_only=False)
        likely = np.flatnonzero(held >= max(1, sum(len(stem(word.text)) for word in self._wanted.words) / 2))
        scope = None if self._rows.is_whole else set(self._rows.videos())
        listed = names.take(likely[np.argsort(-held[likely], kind="stable")])
        listed = listed if scope is None else listed.filter(pc.is_in(listed["video"], pa.array(scope, pa.string())))
        matches = [(row, match) for row in listed.slice(0, count).to_pylist() if (match := self._match(row["name"]))]
        sure = 0.995 if self._exact else _PART_OF_NAME * sureness(self._wanted, len(matches))
        for row, match in matches:
            name = row["name"].casefold().rpartition("/")[2]
            is_whole = self._typed == name or (self._typed == name.rpartition(".")[0] and sure > _PART_OF_NAME / 2)
            chance = max(sure, 0.999 if self._typed == name else 0.9) if is_whole else sure * match.quality
            found = chance, snippet(row["name"], len(row["name"]), match.ranges)
            self._found[row["video"]] = max(self._found.get(row["video"], found), found)
        ranked = sorted(self._found, key=lambda video: -self._found[video][0])
        return [(video, self._rows.seconds(video) / 2) for video in ranked]

    def _match(self, name: str) -> Match | None:
        """The suffix counts only if it was typed."""
        spaced, places = _spaced(name)
        own = len(spaced) if "." in self._typed or "." not in name else len(_spaced(name.rpartition(".")[0])[0])
        match = self._wanted.match(spaced[:own], own)
        if not match or match.quality < _LEAST_QUALITY:
            return None
        return Match(match.quality, [(places[start], places[end]) for start, end in match.ranges])

    def score(self, spans: Sequence[Span]) -> list[Evidence | None]:
        """Only a video's likeliest span gains, so that one name does not fill the list."""
        if not self._found:
            self.candidates(len(spans))
        unused = dict(self._found)
        return [
            Evidence(found[0], -1, relevance=found[0], snippet=found[1])
            if (found := unused.pop(span.video, None))
            else None
            for span in spans
        ]


def _folded(names: pa.ChunkedArray) -> pa.ChunkedArray:
    """As `folding.fold` leaves words, near enough to choose the names that are worth a closer look."""
    import pyarrow.compute as pc

    plain = pc.replace_substring_regex(pc.utf8_lower(pc.utf8_normalize(names, "NFKD")), "[\u0300-\u036f]", "")
    for letter, spelt in (("ß", "ss"), ("ø", "o"), ("ł", "l"), ("æ", "ae"), ("œ", "oe"), ("ς", "σ")):
        plain = pc.replace_substring(plain, letter, spelt)
    return pc.utf8_normalize(plain, "NFC")
