"""Run each labelled query through `Library.search`, and score the rankings."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import xxhash

from shotseek import checks
from shotseek.channels import registry
from shotseek.errors import BadFileError, NothingToMatchError, UsageError
from shotseek.evaluation import metrics
from shotseek.evaluation.labels import Item, read_labels
from shotseek.fs.paths import Place, local
from shotseek.fs.private import cache_folder
from shotseek.library import Library
from shotseek.query import Text
from shotseek.query.protocol import File, Method, Setting
from shotseek.results import Hit, Problem, Progress
from shotseek.search.plan import plan
from shotseek.store.manifest import read_manifest

FUSED = "fused"
_MOMENT_HITS, _SLACK = 100, 1.0
"""How far down the list a moment is sought, and by how many seconds a hit may miss it."""


@dataclass(frozen=True)
class Answer:
    """One query's ranking."""

    query: Item
    ranking: list[tuple[Item, Hit | None]]
    """Every item that could be returned, best first, with its hit if it got one."""

    @property
    def outcome(self) -> metrics.Outcome:
        """Where its relevant items came."""
        ranks = [rank for rank, (item, _) in enumerate(self.ranking, 1) if item.label == self.query.label]
        return metrics.Outcome(ranks, len(ranks), len(self.ranking))


@dataclass(frozen=True)
class Evaluation:
    """The metrics of a set of labelled queries, with the rankings behind them."""

    metrics: dict[str, dict[str, float]]
    """By ranking: `fused`, and each channel that can answer."""
    answers: dict[str, list[Answer]]
    skipped: int
    """Queries with no relevant item to find."""
    failed: list[Problem]
    settings: dict[str, Any]


def cached_library(labels: Path) -> Library:
    """The library in the user's cache that belongs to a label file."""
    return Library(cache_folder("eval") / xxhash.xxh3_64_hexdigest(bytes(labels)))


def evaluate(
    labels: File,
    *,
    library: Library | None = None,
    channels: str | Sequence[str] | None = None,
    method: Method = "best",
    neighbours: int = 1,
    stereo: str | None = None,
    workers: int | None = None,
    settings: Mapping[str, Setting] | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Evaluation:
    """Index what is lacking, in a cached library unless one is given, and rank only the listed files.

    `neighbours` is how many results vote for the accuracy.
    """
    if neighbours < 1:
        raise UsageError(f"neighbours must be 1 or more, not {neighbours}")
    source = local(labels)
    items = read_labels(source)
    part = items[0].part
    example = checks.request(**{part: items[0].query})
    usual = [*registry.DEFAULTS, *plan(example, example.parts[0], registry.DEFAULTS).needed]
    if library and read_manifest(library.path) and part == "text":
        usual += library.status().channels
    names = registry.parse_names(channels or usual)
    # A file's name often holds its label.
    able = [name for name in names if part in (channel := registry.create(name)).parts and channel.has_rows]
    if not able:
        raise UsageError(f"{', '.join(names)} cannot search by {part}")
    library = library or cached_library(source)
    paths = sorted({item.path for item in items})
    failed = library.index(
        paths, channels=able, stereo=stereo, workers=workers, method=method, settings=settings, progress=progress
    ).failed
    held = library.videos()
    reasons = {problem.path: problem for problem in failed}
    failed = [reasons.get(path) or Problem(path, "not a video, or excluded") for path in paths if path not in held]
    items = [item for item in items if item.path in held]
    # Items that no channel ranks come last, in an order that cannot follow their labels.
    collection = sorted({i.path: i for i in items if i.split != "test"}.values(), key=lambda item: held[item.path])

    def rank(query: Item, chosen: list[str], rivals: list[Item]) -> Answer:
        parts: dict[str, Any] = {"parts": [Text(query.text)]} if query.text else {part: query.query}
        among: dict[Place, Item] = {item.path: item for item in rivals}
        hits: list[Hit] = []
        with suppress(NothingToMatchError):
            own = {
                key: value
                for key, value in (settings or {}).items()
                if (key.partition(".")[0] in chosen or key == registry.CLUSTER) and key != registry.SWAP_EYES
            }
            parts |= {"top": _MOMENT_HITS} if query.moment else {"top": len(among), "per": "video"}
            hits = library.search(**parts, channels=chosen, method=method, among=among, settings=own)
        if query.moment:
            return Answer(query, _moment_ranking(query, hits))
        found = [(among.pop(path), hit) for hit in hits for path in (hit.path, *hit.duplicates) if path in among]
        return Answer(query, [*found, *((item, None) for item in among.values())])

    rankings = {FUSED: able} | {name: [name] for name in able if channels or _has_rows(library, name, paths)}
    answers: dict[str, list[Answer]] = {name: [] for name in rankings}
    queries = [item for item in items if item.split != "train"]
    for query in queries:
        rivals = [item for item in collection if part != "clip" or item.group != query.group]
        if any(item.label == query.label for item in rivals):
            for name, chosen in rankings.items():
                same = name != FUSED and chosen == able
                answers[name].append(answers[FUSED][-1] if same else rank(query, chosen, rivals))
    if not answers[FUSED]:
        raise BadFileError(
            source, "no query has anything to find: a label needs videos in two groups, or in both splits"
        )

    used: dict[str, Any] = {"labels": str(source), "library": str(library.path), "channels": able, "method": method}
    used |= {
        "neighbours": neighbours,
        "settings": dict(settings or {}),
        "fits": "shared by all groups; they see no label",
    }
    scores = {name: _summarise(found, neighbours) for name, found in answers.items()}
    return Evaluation(scores, answers, len(queries) - len(answers[FUSED]), failed, used)


def _has_rows(library: Library, name: str, paths: Sequence[Path]) -> bool:
    """A channel of words is left out of the table where no video has any."""
    if not registry.create(name).sparse:
        return True
    held = library.videos()
    return any(len(library.rows(path, name)["time"]) for path in paths if path in held)


def _moment_ranking(query: Item, hits: Sequence[Hit]) -> list[tuple[Item, Hit | None]]:
    """The first hit whose best moment lies in the range is the one relevant item. If there is none, it comes last."""
    start, end = query.moment or (0, 0)
    ranking: list[tuple[Item, Hit | None]] = []
    for hit in hits:
        if query.path in (hit.path, *hit.duplicates) and start - _SLACK <= hit.time <= end + _SLACK:
            return [*ranking, (query, hit)]
        ranking.append((Item(Path(str(hit.path)), "", ""), hit))
    return [*ranking, *[(Item(query.path, "", ""), None)] * (_MOMENT_HITS - len(hits)), (query, None)]


def _summarise(answers: Sequence[Answer], neighbours: int) -> dict[str, float]:
    predicted = [metrics.vote([item.label for item, _ in answer.ranking], neighbours) for answer in answers]
    return metrics.summarise([a.outcome for a in answers], [a.query.label for a in answers], predicted)
