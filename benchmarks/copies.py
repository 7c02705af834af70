"""Score copy detection on a folder with sources/, queries/ and truth.json, and time it against indexing.

A query is found if a copy names its source and overlaps the true range on both sides by half. A copy that names any
other source is a false match. Without truth.json, every copy is listed. With --vpdq, Meta's vPDQ runs beside ours.
"""

import argparse
import json
import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path

from timing import SHOTSEEK, timed


def overlap(found: dict, start: float, end: float) -> float:
    return (min(found["end"], end) - max(found["start"], start)) / (max(found["end"], end) - min(found["start"], start))


def score(copies: list[dict], truth: dict) -> None:
    found, errors, false = set(), [], []
    for copy in copies:
        sides = {Path(copy[side]["path"]).parent.name: copy[side] for side in "ab"}
        if sides.keys() != {"queries", "sources"}:
            continue
        query, source = sides["queries"], sides["sources"]
        true = truth[Path(query["path"]).name]
        if not true or true["source"] != Path(source["path"]).name:
            false.append(copy)
        elif (
            min(overlap(query, true["start"], true["end"]), overlap(source, true["source_start"], true["source_end"]))
            >= 0.5
        ):
            found.add(Path(query["path"]).name)
            errors += [
                abs(side[end] - true[key + end])
                for side, key in ((query, ""), (source, "source_"))
                for end in ("start", "end")
            ]
    missed = Counter(true["edit"] for name, true in truth.items() if true and name not in found)
    print(f"found {len(found)} of {len(found) + missed.total()}, missed {dict(missed)}, false {false}")
    print(f"median error of a range's ends {statistics.median(errors):.2f} s")


def score_vpdq(folder: Path, truth: dict) -> None:
    """Five hashes a second. A source is named if any good hash is within PDQ's usual distance of 31."""
    import vpdq

    def hashes(path: Path) -> set[int]:
        return {
            int(frame.hex, 16) for frame in vpdq.computeHash(str(path), seconds_per_hash=0.2) if frame.quality >= 50
        }

    began = time.perf_counter()
    sources = {path.name: hashes(path) for path in (folder / "sources").iterdir()}
    right = wrong = 0
    for name, true in truth.items():
        query = hashes(folder / "queries" / name)
        named = {s for s, theirs in sources.items() if any((a ^ b).bit_count() <= 31 for a in query for b in theirs)}
        source = true and true["source"]
        right, wrong = right + (source in named), wrong + len(named - {source})
    print(f"vPDQ: named the source for {right}, with {wrong} false, in {time.perf_counter() - began:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--vpdq", action="store_true")
    parser.add_argument("--library", help="use this library, not a new one")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        library = ["--library", options.library or scratch]
        indexing = timed(*SHOTSEEK, "index", options.folder, *library)
        finding = timed(*SHOTSEEK, "copies", "--json", *library)
    copies = json.loads(finding.output)
    print(f"index {indexing}; copies {finding}; ratio {finding.seconds / indexing.seconds:.2f}; {len(copies)} copies")
    if (options.folder / "truth.json").exists():
        truth = json.loads((options.folder / "truth.json").read_text())
        score(copies, truth)
        if options.vpdq:
            score_vpdq(options.folder, truth)
    else:
        for copy in copies:
            print(copy["kind"], *(f"{Path(copy[s]['path']).name} {copy[s]['start']}-{copy[s]['end']}" for s in "ab"))


if __name__ == "__main__":
    main()
