"""Time the fusing within clip queries, in a library that is repeated with noise up to 100,000 shots.

python benchmarks/fusion.py SMALL LARGE
"""

import statistics
import sys
import time
from pathlib import Path

from inflate import repeat

from shotseek import Library
from shotseek.search.ranking import Ranker


def main(small, large):
    repeat(small, large, -(-100_000 // Library(small).status().shots))
    library, fuse, fusing, whole = Library(large), Ranker._fuse, [], []

    def timed(*arguments):
        began = time.perf_counter()
        scores = fuse(*arguments)
        fusing[-1] += time.perf_counter() - began
        return scores

    Ranker._fuse = timed
    for clip in list(Library(small).videos())[::5]:
        fusing.append(0)
        began = time.perf_counter()
        library.search(clip=clip)
        whole.append(time.perf_counter() - began)
    print(f"{library.status().shots} shots, {', '.join(library.status().channels)}")
    print(f"fusing {1000 * statistics.median(fusing):.0f} ms of {1000 * statistics.median(whole):.0f} ms")


if __name__ == "__main__":
    main(*(Path(path).resolve() for path in sys.argv[1:]))
