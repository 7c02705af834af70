"""Time the picture model and the decoder on the GPU and on one core.

The weights are random, so it needs no download.
"""

import tempfile
import time
from pathlib import Path

import numpy as np

from shotseek.indexing.devices import decoder_gain
from shotseek.media.hardware import hardware_decoders
from shotseek.models.siglip2.graph import WIDTH, vision_tower
from shotseek.models.siglip2.towers import BATCH, GRID, PATCH, VisionTower

SHAPES = {
    "patch_embedding.weight": (WIDTH, 3, PATCH, PATCH),
    "in_proj_weight": (3 * WIDTH, WIDTH),
    "in_proj_bias": (3 * WIDTH,),
    "fc1.weight": (4 * WIDTH, WIDTH),
    "fc1.bias": (4 * WIDTH,),
    "fc2.weight": (WIDTH, 4 * WIDTH),
    "proj.weight": (WIDTH, WIDTH),
}


def weight(name: str) -> np.ndarray:
    shape = next((shape for ending, shape in SHAPES.items() if name.endswith(ending)), (WIDTH,))
    return (
        np.random.default_rng(list(name.encode())).normal("norm" in name and "weight" in name, 0.02, shape).astype("f4")
    )


pictures = [(np.random.default_rng(n).integers(0, 256, (90, 160, 3), np.uint8), 10) for n in range(BATCH)]
vectors = []
for on_gpu in (False, True):
    with tempfile.TemporaryDirectory() as scratch:
        vision_tower(weight, Path(scratch, "vision.onnx"), int8=not on_gpu)
        np.save(Path(scratch, "positions.npy"), np.zeros((GRID * GRID, WIDTH), np.float32))
        tower = VisionTower(Path(scratch), 1, on_gpu=on_gpu)
        vectors.append(tower.see(pictures)[0][0])
        began = time.perf_counter()
        tower.see(pictures)
        print(f"{'GPU' if on_gpu else 'One core'}: {1000 * (time.perf_counter() - began) / BATCH:.1f} ms a frame")
print(f"Cosine between them: {vectors[0] @ vectors[1]:.4f}")
for kind in hardware_decoders():
    print(f"Decoding 1080p H.264 with {kind}: {decoder_gain(kind):.1f} times one core")
