"""Score shot boundaries: F1 within 0.2 s of each true transition.

Usage: transitions.py FOLDER                      FOLDER holds videos and transitions.json
       transitions.py FOLDER --make CLIP...       first fill FOLDER by joining single-shot clips at random
transitions.json maps each file name to its transitions' [first second, last second].
"""

import argparse
import json
import random
from itertools import islice
from pathlib import Path

import av
import numpy as np

from shotseek import Library

RATE, WIDTH, HEIGHT = 25, 480, 272
TOLERANCE = 0.2


def mix(kind: str, a: np.ndarray, b: np.ndarray, share: float) -> np.ndarray:
    if kind == "wipe":
        return np.where(np.arange(WIDTH)[:, None] < share * WIDTH, b, a)
    if kind == "fade":
        return (a * max(0, 1 - 2 * share) + b * max(0, 2 * share - 1)).astype(np.uint8)
    return (a * (1 - share) + b * share).astype(np.uint8)


def make(folder: Path, clips: list[Path], seed: int) -> None:
    rng = random.Random(seed)
    folder.mkdir(parents=True, exist_ok=True)
    rng.shuffle(clips)
    truth = {}
    for number in range(0, len(clips), 12):
        frames, transitions = [], []
        for clip in clips[number : number + 12]:
            with av.open(str(clip)) as container:
                decoded = islice(container.decode(video=0), rng.randint(90, 150))
                shot = [frame.to_ndarray(width=WIDTH, height=HEIGHT, format="rgb24") for frame in decoded]
            kind = rng.choice(["cut", "cut", "cut", "dissolve", "dissolve", "fade", "wipe"])
            overlap = 0 if kind == "cut" or not frames else min(rng.randint(8, 40), len(shot) // 3)
            start = len(frames) - overlap
            if frames:
                transitions.append([start / RATE, len(frames) / RATE])
            frames[start:] = [mix(kind, frames[start + i], shot[i], (i + 1) / (overlap + 1)) for i in range(overlap)]
            frames += shot[overlap:]
        with av.open(str(folder / f"{number}.mp4"), "w") as container:
            stream = container.add_stream("libx264", RATE, {"preset": "veryfast"}, width=WIDTH, height=HEIGHT)
            for picture in frames:
                container.mux(stream.encode(av.VideoFrame.from_ndarray(picture)))
            container.mux(stream.encode())
        truth[f"{number}.mp4"] = transitions
    (folder / "transitions.json").write_text(json.dumps(truth))


def compare(found: list[float], truth: list[list[float]]) -> tuple[list[float], list[list[float]]]:
    """The false boundaries and the missed transitions. Each transition can be claimed once."""
    false, missed = [], list(truth)
    for time in found:
        claimed = next((span for span in missed if span[0] - TOLERANCE <= time <= span[1] + TOLERANCE), None)
        missed.remove(claimed) if claimed else false.append(round(time, 2))
    return false, missed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--make", type=Path, nargs="+")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.make:
        make(options.folder, options.make, options.seed)
    right = wrong = 0
    for name, truth in json.loads((options.folder / "transitions.json").read_text()).items():
        false, missed = compare([shot.start for shot in Library().shots(options.folder / name)[1:]], truth)
        right, wrong = right + len(truth) - len(missed), wrong + len(false) + len(missed)
        print(f"{name}: {len(truth)} transitions, false {false}, missed {missed}")
    print(f"F1 {2 * right / (2 * right + wrong):.3f}")


if __name__ == "__main__":
    main()
