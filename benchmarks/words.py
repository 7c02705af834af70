"""Search for words that are said or shown: words.py LIBRARY SET. SET has videos/ and truth.json, a list of
{kind, query, video, start, end}. A query is found if the first hit of a plain search is within a second of its range.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

from shotseek import Library

library, folder = Library(sys.argv[1]), Path(sys.argv[2]).resolve()
library.index(folder / "videos", channels="speech,screen")
found = defaultdict(list)
for truth in json.loads((folder / "truth.json").read_bytes()):
    hit = library.search(truth["query"])[0]
    right = hit.path == folder / "videos" / truth["video"] and truth["start"] - 1 <= hit.time <= truth["end"] + 1
    found[truth["kind"]].append(right)
    if not right:
        print(
            f"missed {truth['query']!r} at {truth['start']}: {hit.path.name} {hit.time} {hit.relevance} {hit.snippet}"
        )
for kind, results in found.items():
    print(f"{kind}: {sum(results)} of {len(results)}")
