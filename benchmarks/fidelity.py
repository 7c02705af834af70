"""Compare the int8 vectors with those of transformers in float32 on the same pixels, here and on an emulated AVX2 CPU.

The emulation needs qemu-x86_64 (Debian's qemu-user), and takes some seconds a picture.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import av
import numpy as np
from timing import BASELINE, timed

from shotseek.models.siglip2.model import vision_tower

EMBED = """
import sys, numpy as np
from shotseek.models.siglip2.model import vision_tower
np.save(sys.argv[2], [vision_tower().embed(picture) for picture in np.load(sys.argv[1])[: int(sys.argv[3])]])
"""


def first_frame(path: Path) -> np.ndarray:
    with av.open(str(path)) as container:
        return next(container.decode(video=0)).to_ndarray(width=224, height=224, format="rgb24")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, nargs="+")
    parser.add_argument("--baseline-python", required=True)
    parser.add_argument("--emulated", type=int, default=8, help="how many pictures to embed under emulation")
    options = parser.parse_args()
    pictures = np.array([first_frame(path) for path in options.videos])
    with tempfile.TemporaryDirectory() as scratch:
        pixels, out = Path(scratch) / "pixels.npy", Path(scratch) / "out.npy"
        np.save(pixels, pictures)
        timed(options.baseline_python, BASELINE, "--pixels", pixels, out)
        truth = np.load(out)
        found = {"this CPU": np.array([vision_tower().embed(picture) for picture in pictures])}
        if options.emulated:
            timed("qemu-x86_64", "-cpu", "Haswell", sys.executable, "-c", EMBED, pixels, out, options.emulated)
            found["AVX2 only"] = np.load(out)
    for name, vectors in found.items():
        cosines = (vectors * truth[: len(vectors)]).sum(axis=1)
        print(f"{name}: mean cosine {cosines.mean():.4f}, least {cosines.min():.4f}, {len(cosines)} pictures")


if __name__ == "__main__":
    main()
