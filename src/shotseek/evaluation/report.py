"""Write an evaluation out: plots, AP per class, the settings and each query's ranking."""

import json
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from shotseek.arrays import Array
from shotseek.errors import access_error, import_extra
from shotseek.evaluation import metrics
from shotseek.evaluation.protocol import FUSED, Answer, Evaluation
from shotseek.fs.outputs import check_output
from shotseek.notation import printable
from shotseek.spreadsheet import csv_text

_PLOTTED_CLASSES = 60
_FILES = (
    *("metrics.json", "settings.json", "rankings.csv", "statistics-threshold.png"),
    *(f"{name}.{kind}" for name in ("ap-per-class", "precision-recall", "confusion") for kind in ("csv", "png")),
)


def check_report(folder: str | Path, *, force: bool) -> None:
    """Raise if a report would overwrite a file in this folder."""
    for name in _FILES:
        check_output(Path(folder) / name, force=force)


def write_report(evaluation: Evaluation, folder: str | Path, *, force: bool = False) -> None:
    """Write an evaluation's tables and plots into a folder. It overwrites only with `force`."""
    check_report(folder, force=force)
    folder = Path(folder)
    per_class = {
        name: metrics.by_class(
            [answer.query.label for answer in answers],
            [metrics.average_precision(answer.outcome) for answer in answers],
        )
        for name, answers in evaluation.answers.items()
    }
    curves = {name: metrics.mean_curve([a.outcome for a in answers]) for name, answers in evaluation.answers.items()}
    settings = evaluation.settings | {"shotseek": version("shotseek"), "skipped_queries": evaluation.skipped}
    rankings = (
        [
            name,
            answer.query.text or answer.query.sketch or answer.query.path,
            rank,
            item.path,
            hit and hit.score,
            int(item.label == answer.query.label),
        ]
        for name, answers in evaluation.answers.items()
        for answer in answers
        for rank, (item, hit) in enumerate(answer.ranking, 1)
    )
    texts = {
        "metrics.json": json.dumps(evaluation.metrics, indent=2),
        "settings.json": json.dumps(settings, indent=2),
        "ap-per-class.csv": csv_text(
            ["label", *per_class], ([c, *(ap[c] for ap in per_class.values())] for c in per_class[FUSED])
        ),
        "precision-recall.csv": csv_text(
            ["recall", *curves], ([i / 10, *(c[i] for c in curves.values())] for i in range(11))
        ),
        "rankings.csv": csv_text(["ranking", "query", "rank", "path", "score", "relevant"], rankings),
    }
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in texts.items():
            (folder / name).write_text(text, encoding="utf-8", newline="")
        _plot_curves(curves, evaluation.metrics).savefig(folder / "precision-recall.png")
        _plot_classes(per_class[FUSED]).savefig(folder / "ap-per-class.png")
        if evaluation.answers[FUSED][0].query.part == "clip":
            labels, counts = _confusion(evaluation)
            rows = ([label, *row] for label, row in zip(labels, counts.tolist(), strict=True))
            (folder / "confusion.csv").write_text(csv_text(["true label", *labels], rows), encoding="utf-8", newline="")
            _plot_confusion(labels, counts).savefig(folder / "confusion.png")
        if "statistics" in evaluation.answers:
            _plot_thresholds(evaluation.answers["statistics"]).savefig(folder / "statistics-threshold.png")
    except OSError as error:
        raise access_error(folder, error) from error


def new_figure(height: float = 4.5) -> Any:
    """An empty figure in the report's size."""
    return import_extra("matplotlib.figure", "plot").Figure(figsize=(7, height), dpi=120, layout="constrained")


def _plot_curves(curves: dict[str, list[float]], scores: dict[str, dict[str, float]]) -> Any:
    figure = new_figure()
    axes = figure.subplots()
    for name, curve in curves.items():
        style = {"linewidth": 3, "color": "black"} if name == FUSED else {"marker": "."}
        axes.plot([level / 10 for level in range(11)], curve, label=f"{name} (mAP {scores[name]['map']:.1%})", **style)
    axes.set(xlabel="Recall", ylabel="Interpolated precision", xlim=(0, 1), ylim=(0, 1.02))
    axes.grid(alpha=0.3)
    axes.legend()
    return figure


def _confusion(evaluation: Evaluation) -> tuple[list[str], Array]:
    """How often each true label, by row, was taken for each label, by column."""
    pairs = [
        (
            answer.query.label,
            metrics.vote([item.label for item, _ in answer.ranking], evaluation.settings["neighbours"]),
        )
        for answer in evaluation.answers[FUSED]
    ]
    labels, places = np.unique(pairs, return_inverse=True)
    counts = np.zeros((len(labels), len(labels)), int)
    np.add.at(counts, tuple(places.reshape(-1, 2).T), 1)
    return labels.tolist(), counts


def _plot_confusion(labels: list[str], counts: Array) -> Any:
    figure = new_figure(6.5)
    axes = figure.subplots()
    figure.colorbar(axes.imshow(counts, cmap="Blues"), shrink=0.6, label="Queries")
    if len(labels) <= _PLOTTED_CLASSES:
        names = [printable(label)[-24:] for label in labels]
        axes.set_xticks(range(len(names)), names, rotation=90, fontsize=7, parse_math=False)
        axes.set_yticks(range(len(names)), names, fontsize=7, parse_math=False)
    axes.set(xlabel="Predicted label, fused", ylabel="True label")
    return figure


def _plot_thresholds(answers: list[Answer]) -> Any:
    thresholds, curves = np.linspace(0, 16, 65), []
    for answer in answers:
        found = [
            (float(hit.details["statistics"]["distance"]), item.label)
            for item, hit in answer.ranking
            if hit and hit.details
        ]
        found.sort(key=lambda entry: entry[0])
        ranks = [rank for rank, (_, label) in enumerate(found, 1) if label == answer.query.label]
        outcome = metrics.Outcome(ranks, answer.outcome.relevant, len(answer.ranking))
        sizes = np.searchsorted([distance for distance, _ in found], thresholds, "right")
        curves.append([(metrics.precision(outcome, size), metrics.recall(outcome, size)) for size in sizes])
    figure = new_figure()
    axes = figure.subplots()
    axes.plot(thresholds, np.mean(curves, axis=0), label=["Precision (0 where nothing is returned)", "Recall"])
    axes.set(xlabel="Threshold on the Canberra distance", xlim=(0, 16), ylim=(0, 1.02))
    axes.grid(alpha=0.3)
    axes.legend()
    return figure


def _plot_classes(precisions: dict[str, float]) -> Any:
    worst = sorted(precisions, key=precisions.__getitem__)[:_PLOTTED_CLASSES]
    figure = new_figure(1.2 + 0.22 * len(worst))
    axes = figure.subplots()
    axes.barh(range(len(worst)), [precisions[label] for label in worst])
    axes.set_yticks(range(len(worst)), [printable(label)[-40:] for label in worst], parse_math=False)
    axes.set(
        xlabel="Average precision, fused" + (" (the worst classes)" if len(worst) < len(precisions) else ""),
        xlim=(0, 1),
    )
    return figure
