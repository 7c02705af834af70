"""Score `then` and `without`: precise.py LIBRARIES DATA SEQUENCES.

SEQUENCES has videos/ and truth.json, a list of {first, then, video}. For `without`, a video of DATA/captions is taken
to show a thing if its caption names it, so what captions leave out goes uncounted.
"""

import csv
import json
import re
import sys
from pathlib import Path

from shotseek import Library

PAIRS = [
    ("people talking", "woman"),
    ("singing", "man"),
    ("a cartoon", "car"),
    ("cooking", "woman"),
    ("sport", "basketball"),
    ("a road", "car"),
    ("a video game", "minecraft"),
    ("a stage", "girl"),
]
libraries, data, sequences = map(Path, sys.argv[1:])
library = Library(libraries / "sequences")
library.index(sequences / "videos")
truth = json.loads((sequences / "truth.json").read_bytes())
right = sum(library.search(each["first"], then=[each["then"]])[0].path.name == each["video"] for each in truth)
print(f"then: {right} of {len(truth)} first")

library = Library(libraries / "captions")
library.index(data / "captions")
with (data / "captions" / "labels.csv").open() as file:
    captions = {row["path"]: row["text"] for row in csv.DictReader(file)}
free = before = kept = 0
for subject, unwanted in PAIRS:
    plain = [hit.path.name for hit in library.search(subject, per="video", top=40)]
    narrowed = [hit.path.name for hit in library.search(subject, without=unwanted, per="video", top=8)]
    free += sum(not re.search(rf"\b{unwanted}", captions[name]) for name in narrowed)
    before += sum(not re.search(rf"\b{unwanted}", captions[name]) for name in plain[:8])
    kept += sum(name in plain for name in narrowed)
print(
    f"without, of {8 * len(PAIRS)} hits: {free} free of it ({before} before), {kept} among the subject's own first 40"
)
