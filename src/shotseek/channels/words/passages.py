"""Lines of words as rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from shotseek.channels.columns import vector_column
from shotseek.channels.words.folding import is_unspaced, readings, terms, words_of
from shotseek.models import sentences

_VECTOR = pa.list_(pa.float16(), sentences.WIDTH)
SCHEMA = pa.schema(
    {
        "time": pa.float64(),
        "end": pa.float64(),
        "text": pa.string(),
        "after": pa.string(),
        "places": pa.list_(pa.int32()),
        "times": pa.list_(pa.float64()),
        "track": pa.string(),
        "language": pa.string(),
        "box": pa.list_(pa.float32()),
        "terms": pa.string(),
        "vector": _VECTOR,
    }
)
"""`after` is the words that follow, so that a phrase is found across lines.

`times` are those of some `places` in both.
"""
HEADING = "heading"
"""The `track` of a file's title and chapters, which nobody says."""
_FOLLOWING_LETTERS, _FOLLOWING_SECONDS = 60, 3.0
_LONGEST_LINE = 2_000
_SENTENCE_END = re.compile(r"[.!?。！？؟।♪\])][\"'”’]?$")


@dataclass(frozen=True)
class Line:
    """A cue, a sentence that is said, or a line on screen."""

    start: float
    end: float
    text: str
    times: Sequence[tuple[int, float]] = ()
    """When some places in the text are reached. Without any, it runs evenly."""
    track: str = ""
    language: str = ""
    box: Sequence[float] = ()

    @property
    def timing(self) -> Sequence[tuple[int, float]]:
        """Its `times`, or those of an even pace."""
        return self.times or [(0, self.start), (len(self.text), self.end)]


def ends_sentence(text: str) -> bool:
    """Whether a text ends as a sentence does."""
    return bool(_SENTENCE_END.search(text))


def table_of(lines: Sequence[Line], *, with_meaning: bool = True) -> pa.Table:
    """Rows for some lines. Those of one track must come together, in the order in which they are read."""
    rows, meant = [], []
    for number, line in enumerate(lines):
        text, timing, sentence = line.text[:_LONGEST_LINE], list(line.timing), line.text
        whole, last = text, line
        for other in lines[number + 1 : number + 8] if line.track != HEADING else ():
            follows = other.track == line.track and other.start - last.end < _FOLLOWING_SECONDS
            if not follows or len(whole) - len(text) > _FOLLOWING_LETTERS:
                break
            whole += "" if is_unspaced(whole[-1]) and is_unspaced(other.text[0]) else " "
            timing += [(len(whole) + place, time) for place, time in other.timing]
            whole, last = whole + other.text[:_LONGEST_LINE], other
            sentence = sentence if ends_sentence(sentence) else whole
        spelt = (word.text for words in readings(words_of(text), line.language or "en") for word in words)
        held = dict.fromkeys([*terms(spelt), *terms(word.text for word in words_of(whole[len(text) :][:25]))])
        places, times = zip(*timing, strict=True)
        start = round(max(0.0, line.start), 3)
        end = round(max(start, line.end), 3)
        rows.append(
            (start, end, text, whole[len(text) :], places, times, line.track, line.language, line.box, " ".join(held))
        )
        meant.append(sentence)
    vectors = sentences.embed(meant) if with_meaning else np.zeros((len(rows), sentences.WIDTH))
    columns = list(map(list, zip(*rows, strict=True))) or [[] for _ in SCHEMA.names[1:]]
    return pa.table([*columns, vector_column(vectors, _VECTOR)], schema=SCHEMA).sort_by("time")
