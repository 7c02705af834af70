"""Bring words to forms in which case, accents, endings and near misses make no difference."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any, NamedTuple

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f"
"""Thai, Lao, Burmese, Khmer, Japanese and Chinese are written without spaces, so each character counts as a word."""
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0981-\u0dff"
_WORD = re.compile(rf"[{_UNSPACED}][\u3099\u309a]?|\d{{1,3}}(?:[,.]\d{{3}})+(?!\d)|(?:[^\W_{_UNSPACED}]|[{_MARKS}])+")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0640.,]")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_ENDING = re.compile(r"(?<=\w{3})(ations?|ings?|ies|ied|ly|ed|es|en|er|em|os|as|[aeoy]|(?<!s)s)$")
_SOUNDS = [
    (re.compile(spelt), said) for spelt, said in (("ph|v", "f"), ("[ckq]+", "k"), ("z", "s"), ("(?<=.)[aeiouyhw]", ""))
]
_DOUBLED = re.compile(r"(.)\1+")
_GRAM, _LONG_WORD = 4, 6
_YEARS = range(1100, 2100)


class Word(NamedTuple):
    """A folded word, and where it stands in its text."""

    text: str
    start: int
    end: int


@lru_cache(maxsize=100_000)
def fold(word: str) -> str:
    """In lower case, and without accents."""
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", word).casefold()).translate(_PLAIN_LETTERS)
    return unicodedata.normalize("NFC", plain)


def words_of(text: str) -> list[Word]:
    """A text's words, folded."""
    return [Word(folded, *match.span()) for match in _WORD.finditer(text) if (folded := fold(match[0]))]


def is_unspaced(word: str) -> bool:
    """Whether it is a character of a script that has no spaces."""
    return bool(_IS_UNSPACED.match(word))


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    """Without the commonest endings of European languages."""
    bare = _ENDING.sub("", word)
    return bare[:-1] if len(bare) > 3 and bare[-1] == bare[-2] and bare[-1].isalpha() else bare


@lru_cache(maxsize=100_000)
def skeleton(word: str) -> str:
    """Its consonants as they sound, which a recogniser mostly gets right."""
    for spelt, said in _SOUNDS:
        word = spelt.sub(said, word)
    return _DOUBLED.sub(r"\1", word)


def terms(words: Iterable[str], *, of_query: bool = False) -> list[str]:
    """What the full-text index holds, or is asked for: stems, skeletons, and pieces of long words to find compounds by.

    Only every second piece is stored, as a query asks for all.
    """
    found, before = [], ""
    for word in words:
        found.append(stem(word))
        if is_unspaced(word) and is_unspaced(before):
            found.append(before + word)
        elif word.isalpha() and len(word) >= _GRAM:
            found += [f"~{skeleton(word)}"] * (len(skeleton(word)) >= 3)
            starts = (
                range(0, len(word) - _GRAM + 1, 1 if of_query else 2) if of_query or len(word) >= _LONG_WORD else ()
            )
            found += [f"-{word[start : start + _GRAM]}" for start in starts]
        if of_query and before.isalpha() and not is_unspaced(word):
            found.append(stem(before + word))
        before = word
    return found


@cache
def _speller(language: str) -> Any:
    from unicode_rbnf import RbnfEngine

    return RbnfEngine.for_language(language) if language in RbnfEngine.get_supported_languages() else None


@lru_cache(maxsize=10_000)
def _spelt(digits: str, language: str, as_year: bool) -> list[str]:
    from unicode_rbnf import FormatPurpose
    from unicode_rbnf.engine import RbnfError

    try:
        purpose = FormatPurpose.YEAR if as_year and int(digits) in _YEARS else FormatPurpose.CARDINAL
        text = _speller(language).format_number(int(digits), purpose).text if _speller(language) else digits
    except (RbnfError, ValueError):
        text = digits
    return [word.text for word in words_of(text.replace("\u00ad", ""))]


def readings(words: list[Word], language: str) -> list[list[Word]]:
    """The words as they are and, if any are numbers, with those spelt out in a language, as amounts and as years."""
    found = [words]
    for as_year in (False, True) if any(word.text.isdecimal() for word in words) else ():
        spelt = [
            word._replace(text=text)
            for word in words
            for text in (
                _spelt(word.text, language, as_year) if word.text.isdecimal() and len(word.text) < 13 else [word.text]
            )
        ]
        found += [spelt] * (spelt not in found)
    return found
