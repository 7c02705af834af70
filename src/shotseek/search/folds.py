"""Fold whole duplicates among a search's results into one."""

from collections import defaultdict

from shotseek.arrays import Array
from shotseek.copies.detect import stored_footage
from shotseek.copies.verify import Footage, are_duplicates
from shotseek.fs.paths import locate
from shotseek.media.reading import Source
from shotseek.store.reader import Snapshot

_SAME_LOOK, _VERY_SAME_LOOK, _SAME_SECONDS = 0.9, 0.975, 0.5
_MISTAKES = 4
"""After this many look-alikes that were no copies, as among one camera's files, only closer ones are compared."""
_COMPARED = 2
"""The most results that each is compared with."""
_VERDICTS: dict[tuple[object, ...], bool] = {}
"""Videos are named by their content, so a verdict outlasts commits."""


def _footage(snapshot: Snapshot, video: str) -> Footage:
    path = next((locate(file.path) for file in snapshot.files_of[video] if file.is_present()), None)
    return stored_footage(snapshot, video, Source(path, snapshot.video(video).info.stereo) if path else None)


class Folds:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._mistakes = 0
        self._leader: dict[str, str] = {}
        self._leaders: dict[int, list[tuple[str, Array]]] = defaultdict(list)
        """By their length in whole seconds, with the look of each one's best hit."""

    def absorbs(self, video: str, look: Array | None, *, may_lead: bool) -> bool:
        """Whether a video is a duplicate of one that was offered before it."""
        if video not in self._leader and look is not None:
            seconds = self._seconds(video)
            near = [entry for whole in (-1, 0, 1) for entry in self._leaders[int(seconds) + whole]]
            alike = sorted(
                (-float(look @ other), v) for v, other in near if abs(self._seconds(v) - seconds) <= _SAME_SECONDS
            )
            least = (
                _SAME_LOOK if self._mistakes < _MISTAKES else _VERY_SAME_LOOK if self._mistakes < 3 * _MISTAKES else 2
            )
            rivals = (other for likeness, other in alike[:_COMPARED] if -likeness > least)
            if leader := next((other for other in rivals if self._are_duplicates(video, other)), None):
                self._leader[video] = leader
            elif may_lead:
                self._leader[video] = video
                self._leaders[int(seconds)].append((video, look))
        return self._leader.get(video, video) != video

    def behind(self, video: str) -> list[str]:
        return [other for other, leader in self._leader.items() if leader == video != other]

    def _seconds(self, video: str) -> float:
        return self._snapshot.video(video).info.seconds

    def _are_duplicates(self, *videos: str) -> bool:
        pair = sorted(videos)
        if len({self._snapshot.video(video).depth for video in pair} - {None}) > 1:
            return False
        present = (any(file.is_present() for file in self._snapshot.files_of[video]) for video in pair)
        if (found := _VERDICTS.get(key := (*pair, *present))) is None:
            found = _VERDICTS[key] = are_duplicates(*(_footage(self._snapshot, video) for video in pair))
        self._mistakes += not found
        return found
