"""Search rows of passages by their words and by their meaning."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np

from shotseek.arrays import Array, logistic
from shotseek.channels.columns import array_of
from shotseek.channels.protocol import Channel, Evidence, Query, Rows, Span
from shotseek.channels.words.folding import readings, terms, words_of
from shotseek.channels.words.matching import Match, Wanted, snippet
from shotseek.channels.words.passages import HEADING, SCHEMA
from shotseek.errors import NothingToMatchError
from shotseek.models import sentences
from shotseek.query.parts import Phrase, Words

_COLUMNS = [name for name in SCHEMA.names if name not in ("terms", "vector")]
_LEAST_QUALITY, _FULL_QUALITY = 0.2, 0.8
_MEANT, _MEANT_SLOPE, _LEAST_MEANT = 0.66, 0.06, 0.5
"""The cosine at which a passage means the query as often as not. Unrelated sentences stay under 0.45."""
_MEANING_CANDIDATES = 40
_TELLING, _TELLING_SLOPE = 7.8, 1.0
"""The information above which words in a plain search are more likely wanted as words than as a picture."""
_COMMON, _CONTENT_WORD = 0.56, 7.5
"""However often a word of content occurs, its passages come after the good pictures, but before the weak ones."""
_TITLE_SECONDS = 5.0


def sureness(wanted: Wanted, matches: int) -> float:
    """The chance that a text with all of a plain query's words is what was wanted, if so many texts have them."""
    by_rarity = float(logistic(np.array((wanted.information - math.log(max(1, matches)) - _TELLING) / _TELLING_SLOPE)))
    return 0.995 * max(by_rarity, _COMMON if wanted.information > _CONTENT_WORD else 0)


@lru_cache(maxsize=256)
def _meaning(text: str) -> Array:
    return np.asarray(sentences.embed([text])[0])


class Passages(Channel):
    """A channel whose rows are lines of words."""

    schema = SCHEMA
    indexes: ClassVar = {"terms": "text", "vector": "vector"}
    sparse = True

    def matcher(self, query: Query, rows: Rows) -> "_Matcher":
        wanted = Wanted(query.text or query.value.words, exact=isinstance(query.value, Phrase))
        if not wanted.words and not query.text:
            raise NothingToMatchError(f"{wanted.text!r} has no letter or digit to look for")
        return _Matcher(wanted, query.value if isinstance(query.value, Words) else None, rows)


class _Matcher:
    """`part` is `None` for a plain search, in which the words may well describe a picture."""

    def __init__(self, wanted: Wanted, part: Words | None, rows: Rows) -> None:
        self._wanted, self._part, self._rows = wanted, part, rows
        self._found: dict[Span, Evidence] = {}

    def candidates(self, count: int) -> list[Span]:
        if not self._wanted.words or not self._rows.count():
            return []
        languages = self._rows.derived("languages", lambda: self._rows.distinct("language"))
        languages = sorted({"en", *filter(None, languages)})
        asked = {
            term: None
            for language in languages
            for words in readings(self._wanted.words, language)
            for term in terms((word.text for word in words), of_query=True)
        }
        matched = []
        for row in self._rows.containing("terms", list(asked), count, _COLUMNS).to_pylist():
            own = [row["language"]] if row["language"] else languages
            match = self._wanted.match(row["text"] + row["after"], len(row["text"]), sorted({"en", *own}))
            if match and match.quality >= _LEAST_QUALITY:
                matched.append((row, match))
        sure = 0.995 if self._part else sureness(self._wanted, sum(m.quality >= _FULL_QUALITY for _, m in matched))
        self._found = {}
        for row, match in matched:
            self._keep(row, Match(sure * match.quality, match.ranges))
        if not isinstance(self._part, Phrase) and sentences.is_ready():
            self._by_meaning()
        return sorted(self._found, key=lambda span: -self._found[span].score)

    def _by_meaning(self) -> None:
        """A word or two mean too many things. In a plain search they are then left to the pictures."""
        query = _meaning(self._wanted.text)
        length = 1.0 if self._part else min(1, len(self._wanted.words) / 4)
        table = self._rows.nearest_rows(query, _MEANING_CANDIDATES, [*_COLUMNS, "vector"])
        cosines = array_of(table, "vector") @ query
        for row, cosine in zip(table.select(["video", *_COLUMNS]).to_pylist(), cosines.tolist(), strict=True):
            if cosine >= _LEAST_MEANT:
                chance = float(logistic(np.array((cosine - _MEANT) / _MEANT_SLOPE)))
                full = min(1, len(words_of(row["text"])) / min(4, len(self._wanted.words)))
                self._keep(row, Match(0.8 * chance * length * full, [(0, len(row["text"]))]), by_meaning=True)

    def _keep(self, row: dict[str, Any], match: Match, *, by_meaning: bool = False) -> None:
        if row["track"] == HEADING and self._part and not isinstance(self._part, Phrase):
            return
        ends = match.ranges[0][0], max(end for _, end in match.ranges)
        time, until = np.interp(ends, row["places"], row["times"]).round(3).tolist()
        end = max(row["end"], until) if row["end"] > row["time"] else row["time"] + _TITLE_SECONDS
        span = Span(row["video"], row["time"], end, time)
        details: dict[str, float | str] = {"start": span.start, "end": span.end}
        details |= dict(zip(("x", "y", "width", "height"), (round(value, 4) for value in row["box"]), strict=False))
        details |= {"by": "meaning"} if by_meaning else {}
        if span not in self._found or self._found[span].score < match.quality:
            marked = snippet(row["text"] + row["after"], len(row["text"]), match.ranges)
            self._found[span] = Evidence(match.quality, time, details=details, relevance=match.quality, snippet=marked)

    def score(self, spans: Sequence[Span]) -> list[Evidence | None]:
        """A span that was proposed has its own evidence. Any other has the best of what lies in it."""
        if not self._found:
            self.candidates(len(spans))
        by_video: dict[str, list[Evidence]] = {}
        for span, evidence in self._found.items():
            by_video.setdefault(span.video, []).append(evidence)

        def best(span: Span) -> Evidence | None:
            # Sound may run on after the picture has ended.
            end = math.inf if span.video in by_video and span.end >= self._rows.seconds(span.video) else span.end
            inside = (item for item in by_video.get(span.video, ()) if span.start <= item.time < end)
            return self._found.get(span) or max(inside, key=lambda item: item.score, default=None)

        return list(map(best, spans))
