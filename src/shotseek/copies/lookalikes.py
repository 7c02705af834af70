"""Weed out whole matches of pictures that a full comparison shows to be two recordings."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from shotseek.channels.fingerprint.changes import MOVING
from shotseek.copies.detect import Copies
from shotseek.copies.proof import Verdict
from shotseek.copies.spare import Judge
from shotseek.copies.verify import Footage, Match
from shotseek.errors import FileError

_WHOLE_PICTURE = 0.97
_LOOP_SECONDS = 120
"""The longest background that is recognised as a loop."""
_REPEATED = 0.25
"""A picture is a repeat if an earlier one is this close to it, as a share of the distance to the usual one."""


def without_lookalikes(copies: Copies, judge: Judge) -> Copies:
    """Two days of one camera are no copies, and two talks over one looped background are only partial ones."""
    matches = [kept for found in copies.matches if (kept := _judged(found, copies, judge))]
    return replace(copies, matches=matches)


def _judged(found: Match, copies: Copies, judge: Judge) -> Match | None:
    if found.is_edited or not (found.a.is_covered(found.start, found.end) or found.b.is_covered(*found.b_range)):
        return found
    if not any(piece.kind == MOVING for piece in found.alignment.pieces):
        verdicts = _verdicts(found, copies, judge)
        other_view = any(verdict.picture == "different" for verdict in verdicts) and _is_unedited(found)
        return None if other_view or any(verdict.sound == "different" for verdict in verdicts) else found
    if found.is_whole and _loops(found.a) and any(v.sound == "different" for v in _verdicts(found, copies, judge)):
        return replace(found, background=True)
    return found


def _verdicts(found: Match, copies: Copies, judge: Judge) -> list[Verdict]:
    a, b = (copies.holdings[footage.video].files[0] for footage in (found.a, found.b))
    with suppress(FileError):
        return [judge.verdict(a, b), judge.verdict(b, a)]
    return []


def _is_unedited(found: Match) -> bool:
    """Whether the alignment knows of no crop, turn or logo that would explain a difference."""
    fit = found.alignment.fit
    return bool(np.allclose(fit.a, fit.b, atol=1 - _WHOLE_PICTURE) and not found.alignment.overlay.any())


def _loops(footage: Footage) -> bool:
    """Whether most of a video's last pictures were shown before, though not just before."""
    times, pictures = footage.sequence.between(max(0, footage.seconds - 2 * _LOOP_SECONDS), footage.seconds)
    values, repeats = pictures.reshape(len(pictures), -1).astype(np.float32), []
    for last in range(len(times) - 1, 3 * len(times) // 4, -1 - len(times) // 100):
        gaps = np.abs(values[times < times[last] - 1] - values[last]).mean(axis=1)
        repeats.append(len(gaps) > 0 and gaps.min() <= _REPEATED * np.median(gaps) + 1)
    return 2 * sum(repeats) > len(repeats)
