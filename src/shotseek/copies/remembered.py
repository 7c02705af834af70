"""Keep the matches that were found, so that a later run compares only new videos."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import astuple
from typing import Any

import numpy as np

from shotseek.channels.fingerprint.alignment import Alignment, Piece
from shotseek.channels.fingerprint.geometry import GRID, Fit
from shotseek.channels.fingerprint.time_map import TimeMap
from shotseek.copies.verify import Footage, Match
from shotseek.store.verdicts import Verdicts

_VERSION = 1


def remember(store: Verdicts, video: str, matches: Sequence[Match]) -> None:
    """Note a video's matches with the videos before it, and then that it is done."""
    by_other = defaultdict(list)
    for found in matches:
        by_other[found.b.video].append(_as_json(found))
    for other, own in by_other.items():
        store.save(video, other, {"version": _VERSION, "matches": own})
    store.save(video, video, {"version": _VERSION, "pairs": len(by_other)})


def recall(store: Verdicts, footage: Mapping[str, Footage]) -> dict[str, list[Match]]:
    """The videos that are done, each with its matches. One is done again if any of its matches has gone."""
    others = defaultdict(set)
    for first, second in store.pairs():
        others[first].add(second)
    done = {}
    for video in others.keys() & footage.keys():
        notes = {other: store.load(video, other) or {} for other in sorted(others[video] & footage.keys())}
        if all(note.get("version") == _VERSION for note in notes.values()) and notes.pop(video, {}).get("pairs") == len(
            notes
        ):
            done[video] = [
                _match(footage[video], footage[other], each)
                for other, note in notes.items()
                for each in note["matches"]
            ]
    return done


def _as_json(found: Match) -> list[Any]:
    alignment, fit = found.alignment, found.alignment.fit
    geometry = [fit.a.tolist(), fit.b.tolist(), fit.similarity, fit.a_share, fit.b_share]
    pieces = [(piece.start, piece.end, int(piece.kind), piece.score) for piece in alignment.pieces]
    overlay = np.packbits(alignment.overlay).tobytes().hex()
    return [
        found.start,
        found.end,
        found.score,
        found.is_edited,
        found.sound,
        astuple(alignment.time_map),
        geometry,
        pieces,
        overlay,
    ]


def _match(a: Footage, b: Footage, stored: list[Any]) -> Match:
    start, end, score, is_edited, sound, time_map, (where_a, where_b, *shares), pieces, overlay = stored
    covered = np.unpackbits(np.frombuffer(bytes.fromhex(overlay), np.uint8)).astype(bool).reshape(GRID, GRID)
    fit = Fit(np.array(where_a), np.array(where_b), *shares)
    alignment = Alignment([Piece(*piece) for piece in pieces], TimeMap(*time_map), fit, covered)
    return Match(a, b, start, end, score, alignment, False, is_edited, sound)
