"""Transcribe every sound track that differs."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import ClassVar

import numpy as np
import pyarrow as pa

from shotseek.arrays import Array, unit
from shotseek.channels.protocol import Input, Segment, Stage
from shotseek.channels.speech import voice
from shotseek.channels.words.channel import Passages
from shotseek.channels.words.passages import Line, ends_sentence, table_of
from shotseek.errors import UsageError
from shotseek.media.probe import Probe
from shotseek.media.reading import Stretch
from shotseek.media.sound import mono
from shotseek.models import sentences
from shotseek.models.whisper import model
from shotseek.models.whisper.recogniser import RATE, VOICE_STEP, Heard, Word, languages, recognise
from shotseek.query.protocol import Part, Setting

_SEGMENT_SECONDS, _SEAM_SECONDS = 200, 8
"""A segment's bound moves on to the best pause within the second of these."""
_SAME_SOUND = 0.97
"""Tracks whose loudness correlates so are mixes of one recording."""
_LEAST_CONFIDENCE, _GOOD_CONFIDENCE, _CLEAR_LANGUAGE = -1.2, -0.5, 0.7
"""Mean log-probabilities, and a chance. Read speech has over -0.5 and 0.95, and music about -3 and 0.5."""
_LOOP_WORDS, _DOUBTFUL_SECONDS = 12, 2.0
_GAP_SECONDS, _LINE_SECONDS, _LONGEST_WORD = 1.2, 9.0, 1.5

Transcribe = Callable[[Array, float], list[Line]]


class Sound(Input):
    """The samples of each sound track."""

    is_sound = True

    def stretches(self, probed: Probe, beside: Sequence[object]) -> list[Stretch]:
        seconds = max(probed.info.seconds, probed.sound_seconds)
        count = math.ceil(seconds / _SEGMENT_SECONDS) or 1
        bounds = [*(round(seconds * number / count) for number in range(count)), math.inf]
        return [Stretch(start, end) for start, end in pairwise(bounds)] if probed.sound_tracks else []

    def feed(self, segment: Segment, describer: Transcribe) -> tuple[pa.Table, list[str]]:
        start, end, seam = segment.stretch.start, segment.stretch.end, _SEAM_SECONDS * RATE
        lines, heard = list[Line](), list[Array]()
        for index in segment.probe.sound_tracks:
            samples = mono(segment.path, index, start, end + _SEAM_SECONDS, RATE)
            bound = int(min(len(samples), (end - start) * RATE))
            first, last = voice.pause(samples[:seam]) if start else 0, bound + voice.pause(samples[bound:])
            if not samples[first:last].any():
                continue
            outline = np.sqrt(voice.loudness(samples))
            heard.append(unit(outline - outline.mean()))
            if all(other[: len(outline)] @ heard[-1][: len(other)] < _SAME_SOUND for other in heard[:-1]):
                said = {(line.text, round(line.start / 2)) for line in lines}
                found = describer(samples[first:last], start + first / RATE)
                lines += [
                    Line(line.start, line.end, line.text, line.times, f"track {index}", line.language)
                    for line in found
                    if (line.text, round(line.start / 2)) not in said
                ]
        return table_of(lines), []


class Speech(Passages):
    """Finds what is said, by Whisper."""

    name = "speech"
    parts = frozenset({"text", "said", "phrase"})
    input = Sound()
    finds = "Speech"
    cost = 0.04
    build_defaults: ClassVar[dict[str, Setting]] = {"model": "base", "language": "auto"}

    def check(self) -> None:
        if self.settings["model"] not in model.SIZES:
            raise UsageError(f"speech.model must be {' or '.join(model.SIZES)}, not {self.settings['model']!r}")
        if self.settings["language"] != "auto" and self.settings["language"] not in languages():
            raise UsageError(f"speech.language must be auto or one of: {' '.join(sorted(languages()))}")

    @property
    def stage(self) -> Stage:
        return Stage.SPEECH

    def is_wanted_for(self, part: Part) -> bool:
        return part.name == "said"

    def prepare(self) -> None:
        model.prepare(str(self.settings["model"]))
        sentences.prepare()

    def describer(self) -> Transcribe:
        language = str(self.settings["language"])
        return partial(_transcribe, str(self.settings["model"]), None if language == "auto" else language)


def _transcribe(size: str, language: str | None, samples: Array, start: float) -> list[Line]:
    samples = voice.levelled(samples)
    sure, doubtful = voice.windows(samples)
    windows, lines = (
        [*sure, *(window for window in doubtful if len(window) > _DOUBTFUL_SECONDS * voice.STEPS)],
        list[Line](),
    )
    steps = samples[: len(samples) // VOICE_STEP * VOICE_STEP].reshape(-1, VOICE_STEP)
    results = recognise(size, [steps[window].ravel() for window in windows], language) if windows else []
    for number, (window, heard) in enumerate(zip(windows, results, strict=True)):
        if _is_speech(heard, is_voiced=number < len(sure)):
            times = start + window / voice.STEPS
            lines += _lines([_placed(word, times) for word in heard.words], heard.language)
    return sorted(lines, key=lambda line: line.start)


def _is_speech(heard: Heard, *, is_voiced: bool) -> bool:
    """Of noise and music, Whisper makes words that it is unsure of, in no clear language, or over and over."""
    words = [word.text.strip(" .,!?").lower() for word in heard.words]
    if len(words) > _LOOP_WORDS and len(set(pairwise(words))) < len(words) / 3:
        return False
    if is_voiced and heard.language_chance > _CLEAR_LANGUAGE:
        return heard.confidence > _LEAST_CONFIDENCE
    if is_voiced:
        return heard.confidence > _GOOD_CONFIDENCE or (
            heard.confidence > _LEAST_CONFIDENCE and len(words) > _LOOP_WORDS
        )
    return heard.confidence > _GOOD_CONFIDENCE and heard.language_chance > _CLEAR_LANGUAGE and len(words) > 3


def _placed(word: Word, times: Array) -> Word:
    """From a window's times to the file's. A word after a pause is given the pause too, so its end is trusted."""
    first, last = (min(len(times) - 1, max(0, round(time * voice.STEPS) - 1)) for time in (word.start, word.end))
    end = float(times[last])
    return Word(word.text, round(max(float(times[first]), end - _LONGEST_WORD), 2), round(end, 2))


def _lines(words: list[Word], language: str) -> Iterator[Line]:
    """One for each sentence, split where that pauses or runs long."""
    text, times = "", list[tuple[int, float]]()
    for word, following in pairwise([*words, None]):
        assert word
        is_spoken = any(map(str.isalnum, word.text))
        if text or is_spoken:
            text += word.text if text else word.text.lstrip()
            times += [(len(text) - len(word.text.lstrip()), word.start), (len(text), word.end)] * is_spoken
        if not text or (following and not any(map(str.isalnum, following.text))):
            continue
        seconds = times[-1][1] - times[0][1]
        is_long = seconds > _LINE_SECONDS or (seconds > _LINE_SECONDS / 2 and text.endswith((",", "、", "，")))
        if not following or ends_sentence(text) or is_long or following.start - word.end > _GAP_SECONDS:
            yield Line(times[0][1], max(times[-1][1], times[0][1] + 0.1), text, times, language=language)
            text, times = "", []
