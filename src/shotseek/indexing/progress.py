"""Count how far a run has come, and estimate the rest."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from shotseek.media.probe import Probe
from shotseek.results import Progress
from shotseek.store.catalog import FileRecord

_GUESSED_BYTES_A_SECOND = 1e6
SCOUTS = 12
_PIXELS_LIKE_THE_REST = 400_000
"""Decoding so many pixels a frame costs as much as the model and all else. From `benchmarks/split.py`."""

Kind = tuple[str, int]


def _kind(file: FileRecord) -> Kind:
    """Files of one suffix and about one size tend to have one bit rate."""
    return file.path.rpartition(".")[2].lower(), round(math.log2(file.size + 1))


def scouts_first(files: Sequence[FileRecord]) -> list[FileRecord]:
    """One file of each of the kinds that weigh most is opened at once, so that the total is soon known."""
    weights, scouts = Counter[Kind](), dict[Kind, FileRecord]()
    for file in files:
        weights[_kind(file)] += int(file.size**0.5)
        scouts.setdefault(_kind(file), file)
    chosen = {scouts[kind] for kind, _ in weights.most_common(SCOUTS)}
    return sorted(files, key=lambda file: file not in chosen)


def _effort(probe: Probe) -> float:
    return 1 + probe.info.width * probe.info.height / _PIXELS_LIKE_THE_REST


class Tally:
    """The length of the files that are not yet opened is estimated from opened ones of their kind."""

    def __init__(self, is_first_pass: bool) -> None:
        self.files_done = self.files_total = 0
        self._is_first_pass = is_first_pass
        self._unopened: Counter[Kind] = Counter()
        self._opened: dict[Kind, list[float]] = defaultdict(lambda: [0, 0, 0])
        """Their bytes, seconds and work."""
        self._seconds, self._work, self._seconds_done, self._work_done = 0.0, 0.0, 0.0, 0.0

    def expect(self, file: FileRecord) -> None:
        """Count a file that is to be opened."""
        self._unopened[_kind(file)] += file.size

    def opened(self, file: FileRecord, probe: Probe | None) -> None:
        """Learn from a file that was."""
        self._unopened[_kind(file)] -= file.size
        if probe and probe.info.seconds:
            amounts = file.size, probe.info.seconds, probe.info.seconds * _effort(probe)
            self._opened[_kind(file)] = [a + b for a, b in zip(self._opened[_kind(file)], amounts, strict=True)]

    def begun(self, probe: Probe) -> None:
        """Count a video that has work to be done."""
        self._seconds += probe.info.seconds
        self._work += probe.info.seconds * _effort(probe)

    def done(self, probe: Probe, seconds: float) -> None:
        """Count so much of it as done."""
        self._seconds_done += seconds
        self._work_done += seconds * _effort(probe)

    def progress(self) -> Progress:
        """The figures as users get them."""
        seconds, work = self._seconds, self._work
        for (suffix, order), size in (+self._unopened).items():
            nearest = min(self._opened, key=lambda kind: abs(kind[1] - order) + 2 * (kind[0] != suffix), default=None)
            its_bytes, its_seconds, its_work = self._opened[nearest] if nearest else (_GUESSED_BYTES_A_SECOND, 1, 1)
            seconds, work = seconds + size * its_seconds / its_bytes, work + size * its_work / its_bytes
        share = min(1, self._work_done / work) if work else 0
        return Progress(self.files_done, self.files_total, self._seconds_done, seconds, share, self._is_first_pass)
