"""Run the baseline and `shotseek index` side by side, and print the ratio, the peak memory and the quality.

Quality is measured where a folder holds labels.csv. The baseline ranks by the best frame for text, and by the mean
frame for clips.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
from timing import BASELINE, SHOTSEEK, timed

from shotseek.arrays import unit
from shotseek.evaluation import metrics
from shotseek.evaluation.labels import read_labels
from shotseek.models.siglip2.model import converted_folder


def baseline_quality(python: str, folder: Path, scratch: Path) -> dict[str, float]:
    items = read_labels(folder / "labels.csv")
    vectors = {(folder / name).resolve(): rows for name, rows in np.load(scratch / "baseline.npz").items()}
    videos = list({item.path: item for item in items if item.path in vectors}.values())
    if items[0].text:
        (scratch / "texts.json").write_text(json.dumps([item.text for item in items]))
        timed(python, BASELINE, "--texts", scratch / "texts.json", scratch / "texts.npy")
        texts = np.load(scratch / "texts.npy")
        scores = np.array([(vectors[video.path] @ texts.T).max(axis=0) for video in videos]).T
    else:
        items, means = videos, unit(np.array([vectors[video.path].mean(axis=0) for video in videos]))
        scores = means @ means.T
    outcomes, labels, predicted = [], [], []
    for query, row in zip(items, scores, strict=True):
        ranking = [videos[i].label for i in np.argsort(-row) if query.text or videos[i].group != query.group]
        if ranks := [rank for rank, label in enumerate(ranking, 1) if label == query.label]:
            outcomes.append(metrics.Outcome(ranks, len(ranks), len(ranking)))
            labels.append(query.label)
            predicted.append(ranking[0])
    return metrics.summarise(outcomes, labels, predicted)


def compare(python: str, folder: Path, scratch: Path) -> None:
    baseline = timed(python, BASELINE, folder, scratch / "baseline.npz")
    ours = timed(*SHOTSEEK, "index", folder, "--library", scratch / "library")
    print(f"{folder.name}: baseline {baseline}; shotseek {ours}; ratio {baseline.seconds / ours.seconds:.1f}")
    if (folder / "labels.csv").exists():
        evaluated = timed(*SHOTSEEK, "eval", folder / "labels.csv", "--library", scratch / "library", "--json")
        found = {
            "baseline": baseline_quality(python, folder, scratch),
            "shotseek": json.loads(evaluated.output)["fused"],
        }
        for name, scores in found.items():
            print(f"  {name}:", ", ".join(f"{metric} {scores[metric]:.1%}" for metric in ("map", "r@1", "r@10")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--baseline-python", required=True, help="a Python that has torch, transformers and OpenCV")
    options = parser.parse_args()
    converted_folder()
    with tempfile.TemporaryDirectory() as empty:
        print("Baseline start-up:", end=" ")
        timed(options.baseline_python, BASELINE, empty, Path(empty) / "none.npz")
        print(timed(options.baseline_python, BASELINE, empty, Path(empty) / "none.npz"), flush=True)
    for folder in options.folders:
        with tempfile.TemporaryDirectory() as scratch:
            compare(options.baseline_python, folder, Path(scratch))


if __name__ == "__main__":
    main()
