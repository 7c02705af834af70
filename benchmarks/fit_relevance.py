"""Fit the relevance of text to pictures: fit_relevance.py LIBRARIES DATA [--write].

DATA holds the sets captions, everyday and actions, and LIBRARIES gets a library for each. It fits on half of
`captions` and on `everyday`, and reports on the other half and on `actions`.
With --write it then fits on all, and stores that.

A video is labelled with a subject if its captions name it. Captions leave most things out, so the fit is told what
share of the true pairs have a label (Elkan and Noto 2008).
"""

import csv
import re
import sys
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from shotseek import Library
from shotseek.channels.semantic import channel
from shotseek.channels.semantic.calibration import FILE, Calibration
from shotseek.channels.semantic.scoring import HUBNESS_SHARE

SUBJECTS = Path(__file__).with_name("subjects.txt").read_text().split()
ALSO = {
    "man": "men guy",
    "woman": "women lady",
    "child": "kid children",
    "car": "vehicle",
    "cartoon": "animated animation",
}
COMMON = ["man", "woman", "girl", "car", "cartoon"]
BLANKS = ["black", "a black screen", "black frames", "a blank screen", "a white screen", "darkness", "fade to black"]
LABELLED = {"subject": 0.35, "caption": 0.04, "action": 0.95}
DIRECTIONS, RIDGE, SIZES = 192, 30, (5, 25, 1000)
embed = cache(channel.embed_text)


@dataclass
class Task:
    kind: str
    texts: list[str]
    videos: list[np.ndarray]
    labels: np.ndarray

    def half(self, which: int) -> "Task":
        return replace(self, videos=self.videos[which::2], labels=self.labels[:, which::2])


def tasks_of(name: str) -> dict[str, Task]:
    folder, library = Path(sys.argv[2], name), Library(Path(sys.argv[1], name))
    library.index(folder)
    with (folder / "labels.csv").open() as file:
        rows = list(csv.DictReader(file))
    paths = sorted({row["path"] for row in rows})
    videos = [library.rows(folder / path)["vector"][:, : channel.WIDTH + 1] for path in paths]
    if "label" in rows[0]:
        named = {row["path"]: re.sub(r"(?<=[a-z])(?=[A-Z])", " ", row["label"]).lower() for row in rows}
        texts = sorted(set(named.values()))
        return {"action": Task("action", texts, videos, np.array([[named[p] == t for p in paths] for t in texts]))}
    said = [" ".join(row["text"].lower() for row in rows if row["path"] == path) for path in paths]
    patterns = [re.compile(rf"\b({'|'.join([word, *ALSO.get(word, '').split()])})s?\b") for word in SUBJECTS]
    own = np.array([[row["path"] == path for path in paths] for row in rows])
    return {
        "subject": Task("subject", SUBJECTS, videos, np.array([[bool(p.search(s)) for s in said] for p in patterns])),
        "caption": Task("caption", [row["text"] for row in rows], videos, own),
    }


def features(fit: Calibration, task: Task, size: int) -> np.ndarray:
    """For each text and video, those of its best key frame, as if in libraries of this size."""
    found = []
    for text in map(embed, task.texts):
        probe = np.append(text, -HUBNESS_SHARE)
        best = np.array([frames[(frames @ probe).argmax()] for frames in task.videos])
        scores = best @ probe
        gaps = np.concatenate([part.max() - part for part in np.split(scores, range(size, len(scores), size))])
        found.append(fit.features(text, best[:, :-1], best[:, -1], gaps))
    return np.array(found)


def fitted(tasks: list[Task]) -> Calibration:
    pictures = np.vstack([frames[:, :-1] for task in tasks if task.kind == "subject" for frames in task.videos])
    variances, directions = np.linalg.eigh(np.cov(pictures.T))
    shares = np.hstack([task.labels for task in tasks if task.kind == "subject"]).mean(axis=1)
    fit = Calibration(
        pictures.mean(axis=0),
        directions[:, -DIRECTIONS:].T,
        variances[-DIRECTIONS:],
        np.array([embed(word) for word in SUBJECTS]),
        np.log1p(60 * shares),
        np.array([embed(text) for text in BLANKS]),
        *[np.zeros(0)] * 3,
    )
    each = [(task, features(fit, task, size).reshape(task.labels.size, -1)) for task in tasks for size in SIZES]
    rows, labels = np.vstack([x for _, x in each]), np.concatenate([task.labels.ravel() for task, _ in each])
    labelled = np.concatenate([np.full(len(x), LABELLED[task.kind]) for task, x in each])
    # Most pairs are plainly wrong, so a tenth of those stands for all.
    hard = labels | (rows[:, 1] > 1)
    kept = hard | (np.random.default_rng(0).random(len(rows)) < 0.1)
    fit = replace(fit, centres=rows[kept].mean(axis=0), scales=rows[kept].std(axis=0))
    terms, labels, labelled, counts = fit.terms(rows[kept]), labels[kept], labelled[kept], np.where(hard, 1, 10)[kept]
    ridge = np.where(np.arange(terms.shape[1]) <= rows.shape[1], 0.1, RIDGE * len(SIZES))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        true = 1 / (1 + np.exp(-(terms @ weights).clip(-30, 30)))
        seen = labelled * true + 1e-4
        slope = counts * (seen - labels) / (seen * (1 - seen)) * labelled * true * (1 - true)
        return ridge @ weights**2 - counts @ np.log(
            np.where(labels, seen, 1 - seen)
        ), terms.T @ slope + 2 * ridge * weights

    return replace(fit, weights=minimize(loss, np.zeros(terms.shape[1]), jac=True, method="L-BFGS-B").x)


def report(fit: Calibration, subject: Task, caption: Task, action: Task, unnamed: np.ndarray) -> None:
    def good(task: Task, size: int = 1000) -> np.ndarray:
        return np.array([fit.terms(rows) @ fit.weights > 0 for rows in features(fit, task, size)])

    found, common = good(subject), [SUBJECTS.index(word) for word in COMMON]
    print(f"Present, and has a good hit: {found[subject.labels.sum(axis=1) >= 3].any(axis=1).mean():.0%}")
    print(f"Videos named by {', '.join(COMMON)} are not weak: {found[common][subject.labels[common]].mean():.0%}")
    print(f"A subject that no caption names is all weak: {(~found[unnamed].any(axis=1)).mean():.0%}")
    print(
        f"  and among five videos: {(~good(subject, 5)[unnamed].reshape(unnamed.sum(), -1, 5).any(axis=2)).mean():.0%}"
    )
    print(f"A caption's own video is not weak: {good(caption)[caption.labels].mean():.0%}")
    found = good(action)
    print(f"Actions' F1: {np.mean(2 * (found & action.labels).sum(1) / (found.sum(1) + action.labels.sum(1))):.0%}")


captions, everyday, actions = map(tasks_of, ("captions", "everyday", "actions"))
unnamed = ~captions["subject"].labels.any(axis=1)
halves = [[task.half(which) for task in captions.values()] for which in (0, 1)]
report(fitted([*halves[0], everyday["subject"]]), *halves[1], actions["action"], unnamed)
if "--write" in sys.argv:
    final = fitted([*captions.values(), everyday["subject"], actions["action"]])
    print("As shipped, which has seen these:")
    report(final, *halves[1], actions["action"], unnamed)
    np.savez(
        FILE, **{name: np.asarray(v, np.float16 if np.ndim(v) == 2 else np.float32) for name, v in vars(final).items()}
    )
