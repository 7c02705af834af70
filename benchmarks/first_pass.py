"""After the first pass alone, how often a random frame finds its own moment's shot: first_pass.py FOLDER..."""

import random
import sys
import tempfile

from shotseek import Library
from shotseek.media.reading import SIDE, Needs, Source

QUERIES = 40

for folder in sys.argv[1:]:
    with tempfile.TemporaryDirectory() as scratch:
        library, rng, found = Library(scratch), random.Random(0), 0
        library.index(folder, quick=True)
        seconds = {path: library.info(path).seconds for path in sorted(library.videos())}
        for path in rng.choices(list(seconds), list(seconds.values()), k=QUERIES):
            time = rng.uniform(0, seconds[path] - 0.3)
            frame = next(f for f in Source(path).read(time, time + 1, Needs(exact=True)) if f.time >= time)
            hit = library.search(image=frame.picture(SIDE))[0]
            found += (right := hit.path == path and hit.start <= frame.time < hit.end)
            if not right:
                print(f"missed {path.name} at {frame.time:.1f}: {hit.path.name} {hit.start:.1f} to {hit.end:.1f}")
        print(f"{folder}: {found} of {QUERIES}")
