"""Show where one core's indexing time goes: to the decoder, to the model, or to everything else.

python benchmarks/split.py FOLDER...
"""

import cProfile
import os
import pstats
import sys
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import cv2

from shotseek.channels import registry
from shotseek.channels.pipeline import Reading, describe
from shotseek.fs.patterns import Patterns
from shotseek.indexing.scan import scan
from shotseek.media.probe import probe
from shotseek.models.siglip2 import model

# A compiled call counts toward the function that makes it.
PARTS = {
    "decoder": [("decoder.py", "_decode"), ("packets.py", "_demux"), ("container.py", "_open")],
    "scaler": [("frame.py", "scale")],
    "model": [("towers.py", "see")],
}


def work(folder):
    channels, seconds, key_frames = list(map(registry.create, registry.DEFAULTS[:2])), 0, 0
    for path in (Path(file.path) for file in scan([folder], Patterns([])).files):
        probed = probe(path)
        seconds += probed.info.seconds
        key_frames += sum(
            len(describe(path, part, channels, None, Reading()).segmentation.key_frames) for part in probed.segments
        )
    return seconds, key_frames


if __name__ == "__main__":
    cv2.setNumThreads(1)
    model.vision_tower()
    for folder in map(Path, sys.argv[1:]):
        profile = cProfile.Profile()
        seconds, key_frames = profile.runcall(work, folder.resolve())
        stats = pstats.Stats(profile)
        totals = {(Path(file).name, name): entry[3] for (file, _, name), entry in stats.stats.items()}
        shares = {part: sum(totals.get(place, 0) for place in places) for part, places in PARTS.items()}
        shares["the rest, with the profiler"] = stats.total_tt - sum(shares.values())
        print(f"{folder.name}, {seconds:.0f} s, {key_frames} key frames, {stats.total_tt:.1f} s of one core:")
        print(" ", ", ".join(f"{part} {spent / stats.total_tt:.0%}" for part, spent in shares.items()))
        if os.environ.get("SHOTSEEK_DEBUG"):
            stats.sort_stats("tottime").print_stats(14)
