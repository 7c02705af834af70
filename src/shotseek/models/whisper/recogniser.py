"""Run Whisper on windows of sound, and Silero's voice detector, which comes with faster-whisper."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from shotseek import heartbeat
from shotseek.arrays import Array
from shotseek.models.whisper.model import prepare
from shotseek.workers.process import threads

RATE, WINDOW_SECONDS = 16_000, 30
VOICE_STEP = 512
"""The samples for which the voice detector gives one chance."""
_HOP = 160
_TOKENS_A_SECOND, _LEAST_TOKENS = 12, 24
"""Nobody speaks faster, so a longer answer is a loop."""


class Word(NamedTuple):
    """A word with the space before it, if it has one, and its range in seconds."""

    text: str
    start: float
    end: float


@dataclass(frozen=True)
class Heard:
    """What Whisper makes of one window."""

    words: list[Word]
    language: str
    confidence: float
    """The mean log-probability of its tokens."""
    language_chance: float


def languages() -> Sequence[str]:
    """The codes of the languages that Whisper knows."""
    from faster_whisper.tokenizer import _LANGUAGE_CODES

    return [code for code in _LANGUAGE_CODES if code != "yue"]  # Only the large model has Cantonese.


def voice_chances(samples: Array) -> Array:
    """For each step of some sound, the chance that it is speech."""
    from faster_whisper.vad import get_vad_model

    return np.asarray(get_vad_model()(np.pad(samples, (0, VOICE_STEP - len(samples) % VOICE_STEP)))).ravel()


@cache
def _whisper(size: str) -> Any:
    from faster_whisper import WhisperModel

    return WhisperModel(str(prepare(size)), "cpu", compute_type="int8", cpu_threads=threads())


def recognise(size: str, windows: Sequence[Array], language: str | None) -> list[Heard]:
    """The words in windows of up to 30 s. They are decoded side by side, which reads the weights once for all."""
    from ctranslate2 import StorageView
    from faster_whisper.audio import pad_or_trim
    from faster_whisper.tokenizer import Tokenizer

    whisper, each = _whisper(size), []
    for window in windows:
        heartbeat.beat()
        padded = pad_or_trim(window, WINDOW_SECONDS * RATE)
        each.append(np.array(whisper.encode(pad_or_trim(whisper.feature_extractor(padded)))))
    states = np.concatenate(each)
    encoded = StorageView.from_array(states)
    found = (
        [(f"<|{language}|>", 1.0)] * len(windows)
        if language
        else [best for best, *_ in whisper.model.detect_language(encoded)]
    )
    tokenizers = [Tokenizer(whisper.hf_tokenizer, True, "transcribe", token.strip("<|>")) for token, _ in found]
    with heartbeat.computing():
        results = whisper.model.generate(
            encoded,
            [[*own.sot_sequence, own.no_timestamps] for own in tokenizers],
            beam_size=1,
            max_length=min(448, 2 * (_LEAST_TOKENS + _TOKENS_A_SECOND * max(map(len, windows)) // RATE)),
            return_scores=True,
            suppress_tokens=[-1],
            no_repeat_ngram_size=10,
        )
    heard = []
    for window, state, own, result, (_, chance) in zip(windows, each, tokenizers, results, found, strict=True):
        heartbeat.beat()
        tokens, aligned = [token for token in result.sequences_ids[0] if token < own.eot], []
        if tokens and len(window) > RATE // 10:
            (aligned,) = whisper.find_alignment(own, [tokens], StorageView.from_array(state), len(window) // _HOP)
        words = [Word(word["word"], float(word["start"]), float(word["end"])) for word in aligned]
        heard.append(Heard(words, own.language_code, result.scores[0], chance))
    return heard
