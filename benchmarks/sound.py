"""Find 5 s of sound after recompression, noise, a voice-over or a room's echo: sound.py VOICE SOURCE..."""

import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from shotseek import Library
from shotseek.media.sound import mono

RATE, EACH = 16000, 30
rng, voice = np.random.default_rng(0), mono(Path(sys.argv[1]), 0, 0)


def over(samples, other, decibels):
    return samples + other * samples.std() / other.std() * 10 ** (-decibels / 20)


def echoed(samples):
    room = rng.normal(size=4000) * np.exp(-np.arange(4000) / 700) * 0.04
    return over(samples + np.convolve(samples, room)[: len(samples)], rng.normal(size=len(samples)), 20)


EDITS = {
    "24 kb/s": lambda samples: samples,
    "noise at 10 dB": lambda samples: over(samples, rng.normal(size=len(samples)), 10),
    "a voice as loud": lambda samples: over(
        samples, np.resize(np.roll(voice, rng.integers(len(voice))), len(samples)), 0
    ),
    "echo": echoed,
}
with tempfile.TemporaryDirectory() as scratch:
    library, found, false = Library(Path(scratch, "library")), Counter(), 0
    library.index(sys.argv[2:], channels="sound")
    seconds = {path: length for path in library.videos() if (length := library.info(path).seconds) > 7}
    for name, edit in EDITS.items():
        for path in rng.choice(list(seconds), EACH):
            start, query = rng.uniform(0, seconds[path] - 5.5), Path(scratch, "query.m4a")
            samples = edit(mono(path, 0, start, start + 5))
            encode = f"ffmpeg -v error -y -f f32le -ar {RATE} -i - -b:a 24k".split()
            subprocess.run([*encode, query], input=(samples / 2).astype(np.float32).tobytes(), check=True)
            hits = library.search(sound=query, top=None)
            found[name] += any(hit.path == path and abs(hit.details["sound"]["offset"] - start) < 0.3 for hit in hits)
            false += any(hit.path != path for hit in hits)
    print(f"Of {EACH} each: {dict(found)}; {false} named another file")
