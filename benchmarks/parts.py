"""Find a frame's source by a part of it, or by a page that shows it: parts.py LIBRARY CLIPS QUERIES.

QUERIES has pictures named KIND-N.jpg, and truth.json, which gives each one's clip.
"""

import json
import sys
import time
from collections import defaultdict
from pathlib import Path

from shotseek import Library

library, queries, found = Library(sys.argv[1]), Path(sys.argv[3]), defaultdict(list)
began = time.perf_counter()
if seconds := library.index(sys.argv[2], channels="regions").seconds:
    print(f"Indexed at {seconds / (time.perf_counter() - began):.1f} times real time")
for name, clip in json.loads((queries / "truth.json").read_bytes()).items():
    began = time.perf_counter()
    hit = library.search(image=queries / name)[0]
    found[name.partition("-")[0]].append((hit.path.name == clip, hit.weak, time.perf_counter() - began))
for kind, results in found.items():
    right, weak, seconds = map(sum, zip(*results, strict=True))
    print(f"{kind}: {right} of {len(results)} first, {weak} weak, {seconds / len(results):.2f} s each")
