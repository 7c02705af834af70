"""Measure the stereo channel.

python benchmarks/stereo.py disparity PAIR...        folders with imL, imR, groundtruth and nonocc.png, and info.txt
python benchmarks/stereo.py frames LIBRARY           random frames of its videos with depth or two eyes, as queries
python benchmarks/stereo.py codebooks LIBRARY LABELS the TB-PCT codebook and its rivals, on an indexed label file
python benchmarks/stereo.py index LIBRARY            the inverted index, on its key frames perturbed up to 100,000
"""

import logging
import statistics
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import pyarrow as pa
from scipy import sparse

from shotseek import Library
from shotseek.arrays import unit
from shotseek.channels.stereo.channel import Stereo
from shotseek.channels.stereo.paper import codebook
from shotseek.channels.stereo.paper.bags import Bags, weigh
from shotseek.channels.stereo.paper.inverted import InvertedIndex
from shotseek.evaluation import metrics
from shotseek.evaluation.labels import read_labels
from shotseek.features.words import k_means
from shotseek.fs.listing import Listing
from shotseek.media.depth import depth_beside, with_depth
from shotseek.media.disparity import disparity, filled
from shotseek.media.reading import Needs, Source
from shotseek.store.manifest import read_manifest
from shotseek.store.reader import Snapshot
from shotseek.store.rows import StoredRows


def wrong_pixels(*folders):
    for folder in map(Path, folders):
        left, right = (cv2.imread(str(folder / name)) for name in ("imL.png", "imR.png"))
        truth, visible = (cv2.imread(str(folder / name), 0) for name in ("groundtruth.png", "nonocc.png"))
        errors = filled(disparity(left, right)) - truth / float((folder / "info.txt").read_text().split()[0])
        print(f"{folder.name}: {(abs(errors[visible == 255]) > 1).mean():.1%} wrong by over a pixel")


def frames(path):
    library, rng, firsts = Library(path), np.random.default_rng(0), {}
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        picture, depth_map = Path(scratch, "query.jpg"), Path(scratch, "depth.png")
        for video in library.videos():
            info, depth = library.info(video), depth_beside(video, Listing())
            for moment in rng.uniform(0, info.seconds - 0.2, 5 if depth or info.stereo else 0):
                shown = (f for f in Source(video, info.stereo).read(moment, moment + 1, Needs(rate=60, exact=True)))
                shown = (frame for frame in shown if frame.time >= moment)
                view = next(with_depth(shown, depth, float(info.frame_rate)) if depth else shown).view(480)
                cv2.imwrite(str(picture), (view.picture if depth else np.hstack([view.picture, view.right]))[..., ::-1])
                depth and cv2.imwrite(str(depth_map), view.depth_map)
                query = {"depth": depth_map} if depth else {"stereo": "sbs"}
                for name, how in {"fused": {}, "stereo": {"channels": "stereo"}}.items():
                    for method in ("best", "paper")[: 1 + bool(how)]:
                        hit = library.search(image=picture, method=method, top=1, per="video", **query, **how)[0]
                        firsts.setdefault(f"{name}, {method}", []).append(hit.path == video)
    for name, found in firsts.items():
        print(f"{name}: {sum(found)} of {len(found)} first")


def stored(path):
    return StoredRows(Snapshot(Path(path), read_manifest(Path(path))), Stereo().build)


def random_split(members, least, rng):
    """A randomised tree takes any legal threshold, in any dimension."""
    for dimension in rng.permutation(members.shape[1]):
        values = np.sort(members[:, dimension])
        if values[least - 1] < values[-least]:
            return members[:, dimension] <= rng.uniform(values[least - 1], values[-least])
    return None


def codebooks(path, labels):
    rows, videos, items = stored(path), Library(path).videos(), read_labels(Path(labels))
    bags = Bags(rows, solid=True)
    samples = (bags.samples() - bags.fitted["mean"]) / bags.fitted["deviation"]
    size, count = len(bags.fitted["words"]), len(codebook.distinct(samples))

    def forest(chosen, split=codebook.best_split):
        return codebook.distinct(np.concatenate([codebook.grow(chosen, n, split) for n in range(codebook.TREES)]))

    rivals = {
        "TB-PCT": lambda: forest(codebook.distinct(samples)),
        "trees on a random sample": lambda: forest(samples[:count]),
        "randomised trees": lambda: forest(samples[:count], random_split),
        "k-means": lambda: k_means(samples[:count], size),
    }
    tables = [rows.of([videos[item.path]])[videos[item.path]] for item in items]
    firsts, names = np.cumsum([0, *map(len, tables)])[:-1], np.array([item.label for item in items])
    for name, make in rivals.items():
        began = time.perf_counter()
        words = make()
        seconds = time.perf_counter() - began
        weights = weigh(pa.concat_tables(tables), bags.fitted | {"words": words}).toarray()
        dots = np.maximum.reduceat(np.maximum.reduceat(weights @ weights.T, firsts, 0), firsts, 1)
        np.fill_diagonal(dots, -1)
        ranks = [1 + np.flatnonzero(names[row[:-1]] == own) for row, own in zip(np.argsort(-dots), names, strict=True)]
        outcomes = [metrics.Outcome(found.tolist(), len(found), len(items) - 1) for found in ranks]
        scores = [statistics.fmean(map(metric, outcomes)) for metric in (metrics.e_measure, metrics.ndcg)]
        error = np.sqrt(np.mean([np.square(words - one).mean(axis=1).min() for one in samples[-2000:]]))
        print(
            f"{name}: {len(words)} words from {count} samples in {seconds:.2f} s, RMS error {error:.3f}, "
            f"E / DCG {scores[0]:.1%} / {scores[1]:.1%}"
        )


def inverted_index(path):
    rng, real = np.random.default_rng(0), Bags(stored(path), solid=True).weights()
    many = real[rng.integers(0, real.shape[0], 100_000)]
    many.data *= rng.uniform(0.5, 1.5, many.nnz).astype(np.float32)
    index = InvertedIndex(sparse.csr_array(many.multiply(1 / sparse.linalg.norm(many, axis=1)[:, None])))
    times, same, gaps = [], [], []
    for query in unit(real[rng.integers(0, real.shape[0], 30)].toarray()):
        began = time.perf_counter()
        distances = index.distances(query)
        best = np.argsort(distances)[:10]
        times.append(time.perf_counter() - began)
        truth = index.brute_force(query)
        same.append(set(best) == set(np.argsort(truth)[:10]))
        gaps.append(abs(truth - distances).max())
    print(f"{1000 * statistics.median(times):.1f} ms; the same top 10 in {sum(same)} of 30; gaps up to {max(gaps):.0e}")


if __name__ == "__main__":
    jobs = {"disparity": wrong_pixels, "frames": frames, "codebooks": codebooks, "index": inverted_index}
    jobs[sys.argv[1]](*sys.argv[2:])
