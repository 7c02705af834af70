"""Collapse whole duplicates among a search's results into one hit, from stored rows alone."""

from collections import defaultdict, deque

from shotseek.arrays import Array
from shotseek.copies.detect import stored_footage
from shotseek.copies.verify import are_duplicates
from shotseek.search.conditions import Ranked
from shotseek.store.reader import Snapshot
from shotseek.store.verdicts import Verdicts

_SIMILAR, _VERY_SIMILAR, _SAME_SECONDS = 0.9, 0.975, 0.5
_MISTAKES = 4
"""After this many look-alikes that were no copies, as among one camera's files, only closer ones are compared."""
_RECENT = 32
"""Duplicates score alike, so each result is set beside only this many before it of about its length."""
_COMPARED = 2


class Duplicates:
    """Remembers which video stands for each of those that it has been offered."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._mistakes = 0
        self._leader: dict[str, str] = {}
        self._followers: dict[str, list[str]] = defaultdict(list)
        self._by_packets: dict[object, str] = {}
        self._by_length: dict[int, deque[tuple[str, float, Array]]] = defaultdict(lambda: deque(maxlen=_RECENT))
        self._said: dict[str, set[str]] = defaultdict(set)

    def absorbs(self, ranked: Ranked, *, may_lead: bool) -> bool:
        """Whether a result is that of a duplicate which was offered before it. Words of its own keep it apart."""
        video = ranked.span.video
        if video not in self._leader:
            self._place(video, ranked.embedding, may_lead=may_lead)
        leader = self._leader.get(video, video)
        if ranked.is_exact and ranked.snippet and ranked.snippet not in self._said[leader]:
            self._said[leader].add(ranked.snippet)
            return False
        return leader != video

    def behind(self, video: str) -> list[str]:
        """The videos that one stands for."""
        return self._followers.get(video, [])

    def _place(self, video: str, embedding: Array | None, *, may_lead: bool) -> None:
        record = self._snapshot.video(video)
        seconds = record.info.seconds
        packets = record.packets and (record.packets, record.depth, record.info.stereo, record.info.width)
        leader = self._by_packets.get(packets) if packets else None
        if leader and abs(self._snapshot.video(leader).info.seconds - seconds) > _SAME_SECONDS:
            leader = None
        if leader := leader or (None if embedding is None else self._encoded_from(video, seconds, embedding)):
            self._followers[leader].append(video)
        elif may_lead and embedding is not None:
            self._by_length[int(seconds)].append((video, seconds, embedding))
        if leader or may_lead:
            self._leader[video] = self._by_packets[packets] = leader or video

    def _encoded_from(self, video: str, seconds: float, embedding: Array) -> str | None:
        if self._mistakes >= 3 * _MISTAKES:
            return None
        near = (entry for whole in (-1, 0, 1) for entry in self._by_length[int(seconds) + whole])
        alike = sorted(
            (-float(embedding @ other), name) for name, length, other in near if abs(length - seconds) <= _SAME_SECONDS
        )
        least = _SIMILAR if self._mistakes < _MISTAKES else _VERY_SIMILAR
        for similarity, other in alike[:_COMPARED]:
            if -similarity > least:
                pair = tuple(sorted((video, other)))
                if self._snapshot.derived(("duplicates", pair), lambda pair=pair: self._are_duplicates(*pair)):  # type: ignore[misc]
                    return other
                self._mistakes += 1
        return None

    def _are_duplicates(self, *videos: str) -> bool:
        if len({self._snapshot.video(video).depth for video in videos} - {None}) > 1:
            return False
        verdicts = Verdicts(self._snapshot.folder)
        if any((verdicts.load(*pair) or {}).get("differences") == [] for pair in (videos, videos[::-1])):
            return True
        return are_duplicates(*(stored_footage(self._snapshot, video) for video in videos))
