"""Cut a frame out of each video with ffmpeg at a seeded random time, halve it, save it as JPEG, and search for it.

With --apart each video is searched alone, and the question is whether the first hit holds that time.
"""

import argparse
import random
import subprocess
import tempfile
from pathlib import Path

from shotseek import Library


def cut(path: Path, time: float, out: Path) -> bool:
    out.unlink(missing_ok=True)
    picture = ["-frames:v", "1", "-vf", "scale=iw*sar/2:ih/2", "-q:v", "4"]
    subprocess.run(["ffmpeg", "-nostdin", "-v", "fatal", "-i", path, "-ss", str(time), *picture, out], check=False)
    return out.exists()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--apart", action="store_true")
    parser.add_argument("--channels")
    parser.add_argument("--method", default="best")
    parser.add_argument("--key-frames", action="store_true", help="cut at key frames, not at any time")
    parser.add_argument("--library", help="use this library, not a new one")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng, results = random.Random(options.seed), []
    with tempfile.TemporaryDirectory() as scratch:
        library, frame = Library(options.library or Path(scratch) / "library"), Path(scratch) / "frame.jpg"
        for problem in library.index(options.folders, channels=options.channels or ()).failed:
            print("failed:", problem)
        for path in sorted(library.videos()):
            time = rng.uniform(0, 0.95 * library.info(path).seconds)
            time = rng.choice(list(library.rows(path)["time"])) - 0.001 if options.key_frames else time
            if cut(path, max(time, 0), frame):
                among = [path] if options.apart else None
                hit = library.search(image=frame, among=among, channels=options.channels, method=options.method)[0]
                results.append(hit.start <= time < hit.end if options.apart else path in (hit.path, *hit.duplicates))
                if not results[-1]:
                    print(f"missed {path.name} at {time:.2f}: got {hit.path.name} {hit.start}-{hit.end}")
    print(f"{sum(results)} of {len(results)}: {sum(results) / len(results):.1%}")


if __name__ == "__main__":
    main()
