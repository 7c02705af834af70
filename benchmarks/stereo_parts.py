"""Measure the stereo paper's shape and texture descriptors apart, on solids that differ in just one respect.

Each line is the mAP of one descriptor, averaged over a frame's windows, and of the whole method with its codebook.
"""

import cv2
import numpy as np
import solids

from shotseek.channels.stereo import key_rows
from shotseek.channels.stereo.paper import codebook
from shotseek.media.views import View

CLASSES, EACH = 6, 10
COLOURS = [(255, 60, 60), (60, 255, 60), (60, 60, 255), (255, 255, 60), (255, 60, 255), (60, 255, 255)]


def textures(colour, grain):
    def draw(rng):
        noises = (cv2.resize(rng.normal(size=(grain, grain)), (512, 512)) for _ in range(2))
        return [(np.clip(0.55 + noise / 3, 0, 1)[..., None] * colour).astype(np.uint8) for noise in noises]

    return draw


def mean_ap(vectors, labels):
    order = np.linalg.norm(vectors[:, None] - vectors, axis=2).argsort(axis=1, kind="stable")
    right = np.array([labels[row[row != own]] == labels[own] for own, row in enumerate(order)])
    return 100 * np.mean([(row.cumsum() / np.arange(1, len(row) + 1))[row].mean() for row in right])


labels = np.tile(np.arange(CLASSES), EACH)
for respect in ("shape", "colour", "texture"):
    rows = []
    for seed, label in enumerate(labels):
        solids.texture_pair = textures(
            COLOURS[label * (respect == "colour")], 30 + 35 * label if respect == "texture" else 100
        )
        left, right = next(solids.pairs(list(solids.SOLIDS)[label * (respect == "shape")], seed))
        rows.append(key_rows.descriptors(key_rows.row([0], [View(left, right)]), with_shape=True))
    every = np.vstack(rows)
    standard = [(own - every.mean(axis=0)) / (every.std(axis=0) + 1e-5) for own in rows]
    shapes = np.array(
        [
            own[raw[:, :74].any(axis=1), :74].sum(axis=0) / max(1, raw[:, :74].any(axis=1).sum())
            for own, raw in zip(standard, rows, strict=True)
        ]
    )
    kept = codebook.distinct(np.vstack(standard))
    words = codebook.distinct(np.vstack([codebook.grow(kept, seed) for seed in range(codebook.TREES)]))
    bags = codebook.histograms(np.vstack(standard), np.array(list(map(len, rows))), words)
    found = {
        "shape": shapes,
        "colour and texture": np.array([own[:, 74:].mean(axis=0) for own in standard]),
        "all": bags,
    }
    found["chance"] = np.random.default_rng(0).normal(size=(len(labels), 8))
    print(f"By {respect}:", ", ".join(f"{name} {mean_ap(vectors, labels):.0f}" for name, vectors in found.items()))
    print(f"  windows that hold a part: {every[:, :74].any(axis=1).mean():.0%}")
