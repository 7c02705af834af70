"""Time a warm plain search among many passages: passages.py LIBRARY SUBTITLES_FOLDER COUNT.

A copy of the library gets the lines of some real subtitle files, over and over, with noise on their vectors.
So every word is in hundreds of passages, which is the worst case.
"""

import shutil
import statistics
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from shotseek import Library
from shotseek.arrays import unit
from shotseek.channels.columns import array_of, vector_column
from shotseek.channels.subtitles.channel import Subtitles
from shotseek.channels.words.passages import Line, table_of
from shotseek.indexing.finalize import finalize
from shotseek.media.names import SUBTITLE_NAME
from shotseek.media.sidecars import read_sidecar
from shotseek.store.writer import open_writer

files = [path for path in sorted(Path(sys.argv[2]).rglob("*")) if SUBTITLE_NAME.fullmatch(path.name)]
lines = list({cue.text: Line(*cue, track=path.name) for path in files for cue in read_sidecar(path)}.values())
rows, rng = table_of(lines), np.random.default_rng(0)
with tempfile.TemporaryDirectory() as scratch:
    with open_writer(copy := Path(shutil.copytree(sys.argv[1], Path(scratch, "library")))) as writer:
        writer.manifest.channels["subtitles"], videos = {}, list(writer.snapshot.video_rows)
        for video in videos:
            own = rows.take(rng.integers(len(rows), size=int(sys.argv[3]) // len(videos)))
            vectors = array_of(own, "vector")
            noisy = vector_column(unit(vectors + 0.5 * unit(rng.normal(size=vectors.shape))), own["vector"].type)
            writer.put_video(
                replace(writer.snapshot.video(video)),
                {Subtitles().build: own.drop_columns("vector").append_column("vector", noisy)},
            )
        finalize(writer)
    library, times = Library(copy), []
    for line in [line for line in lines if line.text.count(" ") > 4][:60]:
        began = time.perf_counter()
        library.search(" ".join(line.text.split()[1:5]), literal=True)
        times.append(time.perf_counter() - began)
    print(f"median {1000 * statistics.median(times[10:]):.0f} ms")
