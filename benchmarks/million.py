"""Time warm text search in a large library, whole and within a folder, and compare it with exhaustive search.

python benchmarks/million.py LIBRARY LABELS      LIBRARY from inflate.py; the queries are the texts of a label file
"""

import statistics
import sys
import time
from pathlib import Path

import psutil

from shotseek import Library
from shotseek.evaluation.labels import read_labels
from shotseek.store import rows

QUERIES, CHECKED = 100, 30


def main(path, labels):
    library, texts = Library(path), [item.text for item in read_labels(Path(labels))]
    folders = [folder for folder, _ in library.status().folders]
    scopes = {"whole": {}, "one folder of 100": {"within": folders[7]}, "11 folders": {"path": "offline/1*"}}
    library.search("warm", **scopes["whole"])
    answers = {}
    for number, (name, scope) in enumerate(scopes.items()):
        times = []
        # No text is used twice, so each is encoded.
        for text in (text + "!" * number for text in texts[:QUERIES]):
            began = time.perf_counter()
            answers[name, text] = library.search(text, **scope)
            times.append(time.perf_counter() - began)
        memory = psutil.Process().memory_info().rss
        print(f"{name}: median {1000 * statistics.median(times):.0f} ms, {memory / 1e6:.0f} MB")
    rows._EXACT_ROWS = sys.maxsize
    for name, scope in scopes.items():
        shares = []
        for text in [text for of, text in answers if of == name][:CHECKED]:
            truth = {(hit.video, hit.start) for hit in library.search(text, **scope)}
            shares.append(statistics.fmean((hit.video, hit.start) in truth for hit in answers[name, text]))
        print(f"{name}: recall@10 {statistics.fmean(shares):.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
