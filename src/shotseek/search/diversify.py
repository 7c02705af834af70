"""Choose the hits from a ranking, so that they are not all one picture or one video under several names."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from shotseek.arrays import Array
from shotseek.search.conditions import Ranked
from shotseek.search.duplicates import Duplicates

_SAME_PICTURE = 0.93
"""The cosine above which two moments of one video show the same."""
_DUPLICATE_MARGIN = 0.05
"""How far below the last hit's score to look for its duplicates."""


@dataclass
class Selection:
    """The best of a ranking, and the repeats of their pictures."""

    novel: list[Ranked] = field(default_factory=list)
    repeats: list[Ranked] = field(default_factory=list)

    def in_order(self) -> list[Ranked]:
        """Repeats of good hits come after the last good one, and before the weak."""
        last_good = max((number for number, ranked in enumerate(self.novel, 1) if not ranked.weak), default=0)
        good, weak = ([ranked for ranked in self.repeats if ranked.weak == wanted] for wanted in (False, True))
        return [*self.novel[:last_good], *good, *self.novel[last_good:], *weak]


def diversify(ranking: Sequence[Ranked], top: int, duplicates: Duplicates, *, of_moves: bool) -> Selection:
    """Collapse whole duplicates into the best of them, and set apart the repeats of a picture within one video."""
    chosen = Selection()
    pictures: dict[str, list[Array]] = defaultdict(list)
    passages: dict[str, list[Ranked]] = defaultdict(list)
    for ranked in ranking:
        video, embedding, full = ranked.span.video, ranked.embedding, len(chosen.novel) >= top
        if full and ranked.score < chosen.novel[-1].score - _DUPLICATE_MARGIN:
            break
        if duplicates.absorbs(ranked, may_lead=not full) or any(_covers(shown, ranked) for shown in passages[video]):
            continue
        # Each time that a move is made or something is said is a hit, though the picture is the same.
        by_picture = embedding is not None and not (ranked.is_exact or of_moves)
        if by_picture and pictures[video] and (np.array(pictures[video]) @ embedding).max() > _SAME_PICTURE:
            chosen.repeats.append(ranked)
        elif not full:
            chosen.novel.append(ranked)
            pictures[video] += [] if embedding is None else [embedding]
            passages[video] += [ranked] if ranked.snippet and ranked.is_exact else []
    return chosen


def _covers(shown: Ranked, other: Ranked) -> bool:
    """Whether a passage that is already a hit holds another's best moment."""
    return shown.span.start <= other.time < shown.span.end
