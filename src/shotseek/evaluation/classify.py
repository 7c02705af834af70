"""Label a clip by a vote among the labelled videos that rank first for it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from shotseek import checks, limits
from shotseek.errors import BadFileError
from shotseek.evaluation.labels import read_labels
from shotseek.evaluation.metrics import vote
from shotseek.evaluation.protocol import cached_library
from shotseek.fs.paths import Place, local, resolve
from shotseek.library import Library
from shotseek.media.probe import probe
from shotseek.query.protocol import File, Method, Setting
from shotseek.results import Problem, Progress

_CHANNELS = ("semantic", "motion", "action", "depth")


@dataclass(frozen=True)
class Vote:
    """One labelled video near the clip."""

    path: Place
    label: str
    score: float


@dataclass(frozen=True)
class Classification:
    """The label that won, its share of the votes, and the votes."""

    label: str | None
    """`None` if the clip is like none of the labelled videos."""
    share: float
    votes: list[Vote]
    failed: list[Problem]


def classify(
    clip: File,
    labels: File,
    *,
    depth: File | None = None,
    library: Library | None = None,
    channels: str | Sequence[str] | None = None,
    method: Method = "best",
    neighbours: int = 5,
    settings: Mapping[str, Setting] | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Classification:
    """If the clip is itself listed, neither it nor its group votes. Nor do videos of the `test` split."""
    checks.count("neighbours", neighbours, limits.TOP)
    source, clip = local(labels), resolve(clip)
    probe(clip)
    items = read_labels(source)
    own = {item.group for item in items if item.path == clip}
    voters: dict[Place, str] = {
        item.path: item.label
        for item in items
        if item.group not in own and item.split != "test" and item.part == "clip"
    }
    if not voters:
        raise BadFileError(source, "it has no labelled video that could vote: it needs the columns path,label")
    library, channels = library or cached_library(source), channels or _CHANNELS
    failed = library.index(voters, channels=channels, method=method, settings=settings, progress=progress).failed
    hits = library.search(
        clip=clip,
        depth=depth,
        channels=channels,
        method=method,
        top=neighbours,
        per="video",
        among=voters,
        settings=settings,
    )
    votes = [Vote(hit.path, voters[hit.path], hit.score) for hit in hits]
    if not votes:
        raise BadFileError(source, "none of its videos could be read")
    label = vote([each.label for each in votes], neighbours)
    if all(hit.weak for hit in hits):
        return Classification(None, 0, votes, failed)
    return Classification(label, sum(each.label == label for each in votes) / len(votes), votes, failed)
