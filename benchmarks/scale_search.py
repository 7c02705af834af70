"""Inflate a copy of a library to so many key frames, and time warm text search in it with the texts of a label file.

Recall is of exhaustive search's first ten. Searching runs in a process of its own, whose memory is reported.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from inflate import inflate
from timing import SHOTSEEK, timed

from shotseek import Library
from shotseek.evaluation.labels import read_labels
from shotseek.store import rows
from shotseek.store.writer import open_writer

QUERIES, CHECKED = 100, 30


def milliseconds(job):
    began = time.perf_counter()
    job()
    return 1000 * (time.perf_counter() - began)


def measure(path, labels):
    library, texts = Library(path), list(dict.fromkeys(item.text for item in read_labels(labels)))[:QUERIES]
    for text in texts:
        library.search(f"{text}!", literal=True)
    # No text is used twice, so each is encoded.
    times = [milliseconds(lambda text=text: library.search(text, literal=True)) for text in texts]
    found = {"median_ms": statistics.median(times), "memory_mb": psutil.Process().memory_info().rss / 1e6}
    found["then_ms"] = statistics.median(
        milliseconds(lambda n=n: library.search(texts[n], then=texts[n + 1])) for n in range(9)
    )
    with open_writer(path) as writer:
        record = writer.snapshot.video(next(iter(writer.snapshot.video_rows)))
        held = {
            table: own.drop_columns("video")
            for table in record.builds
            for own in writer.snapshot.rows_of(table, [record.video]).values()
        }
        writer.put_video(record, held)
        writer.commit()
    found["after_commit_ms"] = milliseconds(lambda: library.search(texts[0]))
    found["process_ms"] = 1000 * timed(*SHOTSEEK, "search", texts[0], "--library", path).seconds
    answers = [library.search(text, literal=True) for text in texts[:CHECKED]]
    rows._EXACT_ROWS = sys.maxsize
    truths = [{(hit.video, hit.start) for hit in library.search(text, literal=True)} for text in texts[:CHECKED]]
    pairs = zip(answers, truths, strict=True)
    return found | {
        "recall": statistics.fmean((hit.video, hit.start) in truth for hits, truth in pairs for hit in hits)
    }


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("library", type=Path)
parser.add_argument("labels", type=Path)
parser.add_argument("--key-frames", type=int, default=1_000_000)
parser.add_argument("--json", action="store_true")
parser.add_argument("--inflated", action="store_true", help=argparse.SUPPRESS)
options = parser.parse_args()
if options.inflated:
    figures = {name: round(value, 3) for name, value in measure(options.library, options.labels.resolve()).items()}
    print(json.dumps(figures) if options.json else "\n".join(f"{name}: {value}" for name, value in figures.items()))
else:
    with tempfile.TemporaryDirectory() as scratch:
        inflate(options.library.resolve(), large := Path(scratch, "library"), options.key_frames, thumbnails=False)
        subprocess.run(
            [sys.executable, __file__, large, options.labels, "--inflated", *["--json"] * options.json], check=True
        )
