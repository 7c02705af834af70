"""Kill `shotseek index` at seeded moments. The library must hold whole videos, and end as an unbroken one does."""

import argparse
import random
import subprocess
import tempfile
import time
from pathlib import Path

from timing import SHOTSEEK

from shotseek import Library


def answers(library: Library) -> list:
    clip = min(library.videos())
    return [library.search("a person outdoors", top=50), library.search(clip=clip, top=50), library.copies()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng, kills, rounds, faults = random.Random(options.seed), 0, 0, 0
    partial = 0
    with tempfile.TemporaryDirectory() as scratch:
        whole, began = Library(Path(scratch) / "whole"), time.perf_counter()
        whole.index(options.folder)
        seconds, expected = time.perf_counter() - began, answers(whole)
        while kills < options.kills:
            rounds += 1
            library = Library(Path(scratch) / str(rounds))
            while kills < options.kills:
                process = subprocess.Popen(
                    [*SHOTSEEK, "index", options.folder, "--library", library.path], stdout=subprocess.DEVNULL
                )
                try:
                    process.wait(rng.uniform(0.3, seconds))
                    break
                except subprocess.TimeoutExpired:
                    process.kill()
                    process.wait()
                    kills += 1
                held = library.videos() if (library.path / "library.json").exists() else {}
                partial += bool(held)
                for path in held:
                    for channel in whole.status().channels:
                        faults += list(library.rows(path, channel)["time"]) != list(whole.rows(path, channel)["time"])
            library.index(options.folder)
            faults += answers(library) != expected
    print(f"{kills} kills in {rounds} libraries, {partial} after a commit: {faults} faults")


if __name__ == "__main__":
    main()
