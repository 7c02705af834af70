"""How well a text holds a query's words."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from rapidfuzz import fuzz

from shotseek.channels.words.folding import Word, is_unspaced, readings, skeleton, stem, words_of
from shotseek.models.siglip2.model import information

_FUNCTION_WORD = 6.1
"""The `information` of a word such as "the". Only what a word has beyond this counts."""
_ENDING, _SOUND, _INSIDE = 0.95, 0.85, 0.85
"""What a word is worth with another ending, another spelling of its sound, or inside a compound."""
_SCATTERED = 0.9
"""What words are worth that are all there, but not in a row."""
_NEAR_WORD, _NEAR_PHRASE = 0.78, 0.68
"""The least share of letters that a near miss has right."""
_PHRASE_LETTERS = 11
"""So many letters in a row are no accident, wherever the spaces fall."""
_CONTEXT_LETTERS = 70


@dataclass(frozen=True)
class Match:
    """From 0 to 1, and the ranges of the text that matched."""

    quality: float
    ranges: Sequence[tuple[int, int]]


class Wanted:
    """A query's words. If `exact`, they must stand in a row, and only their spelling is forgiven."""

    def __init__(self, text: str, *, exact: bool = False) -> None:
        self.text, self.words, self._exact = text, words_of(text), exact
        self._weights = {
            word.start: max(0.3, information(text[word.start : word.end].lower()) - _FUNCTION_WORD)
            for word in self.words
        }
        self._alike: dict[tuple[str, str], float] = {}

    @property
    def information(self) -> float:
        """How unlikely a text is to hold these words by chance."""
        return _FUNCTION_WORD + sum(self._weights.values())

    def match(self, text: str, own: int, languages: Sequence[str] = ("en",)) -> Match | None:
        """The best match that begins in the first `own` characters of a text."""
        held = words_of(text)
        found = (
            way(wanted, given, own)
            for language in languages
            for wanted in readings(self.words, language)
            for given in readings(held, language)
            for way in (self._in_a_row, self._by_letters, *([] if self._exact else [self._anywhere]))
            if wanted is self.words or given is held  # Two numbers that were both spelt out would be near misses.
        )
        return max(filter(None, found), key=lambda match: match.quality, default=None) if held and self.words else None

    def _likeness(self, wanted: str, given: str) -> float:
        if (wanted, given) not in self._alike:
            self._alike[wanted, given] = _likeness(wanted, given, exact=self._exact)
        return self._alike[wanted, given]

    def _in_a_row(self, wanted: list[Word], given: list[Word], own: int) -> Match | None:
        best, weights = None, [self._weights[word.start] for word in wanted]
        for first in range(len(given) - len(wanted) + 1):
            if given[first].start < own and self._likeness(wanted[0].text, given[first].text):
                run = given[first : first + len(wanted)]
                alike = [self._likeness(a.text, b.text) for a, b in zip(wanted, run, strict=True)]
                quality = _share(alike, weights) ** 2
                if all(alike) and (best is None or quality > best.quality):
                    best = Match(quality, [(run[0].start, run[-1].end)])
        return best

    def _by_letters(self, wanted: list[Word], given: list[Word], own: int) -> Match | None:
        """A recogniser joins and splits words, and mishears their edges."""
        letters, held = ("".join(word.text for word in words) for words in (wanted, given))
        ends = list(accumulate(len(word.text) for word in given))
        weight = len(letters) + 2 * sum(is_unspaced(word.text) for word in wanted)
        least = 100 if weight < _PHRASE_LETTERS else 88 if self._exact else 100 * _NEAR_PHRASE
        found = fuzz.partial_ratio_alignment(letters, held.ljust(len(letters)), score_cutoff=least)
        if found is None or (weight < _PHRASE_LETTERS and not {found.dest_start, found.dest_end} <= {0, *ends}):
            return None
        run = [
            word
            for word, end in zip(given, ends, strict=True)
            if min(end, found.dest_end) - max(end - len(word.text), found.dest_start) >= min(3, len(word.text))
        ]
        if not run or run[0].start >= own or _numbers(wanted) - _numbers(run):
            return None
        # The longer the phrase, the more may be wrong with it before it could be another.
        tolerated = (1 - _NEAR_PHRASE) * min(1.25, weight / (2 * _PHRASE_LETTERS))
        return Match(0.97 * max(0, 1 - ((1 - found.score / 100) / tolerated) ** 2), [(run[0].start, run[-1].end)])

    def _anywhere(self, wanted: list[Word], given: list[Word], own: int) -> Match | None:
        asked, held = _with_pairs(wanted), _with_pairs(given, joined=True)
        best = [max((self._likeness(word.text, each.text), -each.start, each) for each in held) for word in asked]
        weights = [self._weights[word.start] for word in asked]
        ranges = sorted(
            {
                (word.start, word.end)
                for (alike, _, word), weight in zip(best, weights, strict=True)
                if alike and weight > 0.5
            }
        )
        if not ranges or ranges[0][0] >= own:
            return None
        return Match(_SCATTERED * _share([alike for alike, _, _ in best], weights) ** 2.5, ranges)


def _share(alike: Sequence[float], weights: Sequence[float]) -> float:
    return sum(a * weight for a, weight in zip(alike, weights, strict=True)) / sum(weights)


def _numbers(words: Sequence[Word]) -> set[str]:
    return {word.text for word in words if word.text.isdecimal()}


def _with_pairs(words: list[Word], *, joined: bool = False) -> list[Word]:
    """Characters of unspaced scripts count in pairs. With `joined`, so do all words, as well as alone."""
    pairs = [
        Word(a.text + b.text, a.start, b.end)
        for a, b in pairwise(words)
        if joined or (is_unspaced(a.text) and is_unspaced(b.text))
    ]
    return [*(word for word in words if joined or not pairs or not is_unspaced(word.text)), *pairs]


def _likeness(wanted: str, given: str, *, exact: bool) -> float:
    if wanted == given:
        return 1.0
    if len(wanted) < 3 or not wanted.isalpha():
        return 0.0
    if not exact and stem(wanted) in (stem(given), given):
        return _ENDING
    if len(wanted) < 5:
        return 0.0
    ratio = fuzz.ratio(wanted, given) / 100
    if ratio >= 0.65 and len(skeleton(wanted)) >= 3 and skeleton(wanted) == skeleton(given):
        return max(_SOUND, ratio) if len(wanted) > 6 else ratio
    if not exact and len(given) >= len(wanted) + 3 and (given.startswith(wanted) or given.endswith(wanted)):
        return _INSIDE
    return ratio if ratio >= _NEAR_WORD and len(wanted) > 5 else 0.0


def snippet(text: str, own: int, ranges: Sequence[tuple[int, int]]) -> str:
    """The first `own` characters of a text, and as much more as holds the match, which is put between « and »."""
    text, merged = text.replace("«", "“").replace("»", "”"), list[tuple[int, int]]()
    for start, end in ranges:
        joins = merged and not text[merged[-1][1] : start].strip()
        merged[len(merged) - bool(joins) :] = [(merged[-1][0], max(end, merged[-1][1])) if joins else (start, end)]
    first, last = (
        max(0, merged[0][0] - _CONTEXT_LETTERS),
        min(max(own, merged[-1][1]), merged[-1][1] + _CONTEXT_LETTERS),
    )
    parts, at = ["…"] * bool(first), first
    for start, end in merged:
        parts += [text[at:start], "«", text[start:end], "»"]
        at = end
    return "".join([*parts, text[at:last], "…" * (last < own)])
