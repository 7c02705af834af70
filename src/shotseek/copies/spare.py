"""Decide which files are spare. Each one is proven against the very file that is kept for it."""

import logging
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from shotseek.copies import proof
from shotseek.copies.detect import Copies
from shotseek.copies.files import File, has_content, sight
from shotseek.copies.preference import Preference
from shotseek.copies.proof import Verdict
from shotseek.copies.verify import Match, match
from shotseek.errors import FileError
from shotseek.store.verdicts import Verdicts

_KEEPERS_TRIED = 6
"""Of the files that cover one, so many are compared with it in full."""
_KEPT_OF_EQUALS = "is the one to keep of equal copies"
_SAME_SPEED = 0.01
_TURNED = 0.01
"""A mirror makes an axis run backwards, and a quarter turn leaves nothing of it."""
_ANNOUNCED_BYTES = 200_000_000
"""A comparison of more than this takes long enough to be worth a word."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Advice:
    """Whether a file is spare and, if not, how it differs from the file that comes closest to holding it."""

    other: File
    differences: list[str] = field(default_factory=list)

    @property
    def is_spare(self) -> bool:
        """Whether the other file holds everything that this one does."""
        return not self.differences


class Judge:
    """Compares the files of some copies, each pair of videos once."""

    def __init__(self, copies: Copies, verdicts: Verdicts, preference: Preference) -> None:
        self._holdings, self._stored, self._preference = copies.holdings, verdicts, preference
        self._links: dict[tuple[str, str], list[Match]] = defaultdict(list)
        self._verdicts: dict[tuple[str, str], Verdict] = {}
        self._hashed: dict[File, bool] = {}
        for found in (found for found in copies.matches if not found.is_edited):
            for link in (found, found.swapped()):
                self._links[link.a.video, link.b.video].append(link)

    def advise(self, files: Iterable[File]) -> dict[File, Advice]:
        """Advice on each of some files that share footage, if another covers all its length."""
        ordered = sorted(files, key=lambda file: self._preference.rank(str(file.path), file.mtime_ns))
        kept: list[File] = []
        for file in ordered:
            if file.seen and not file.seen.is_link and not self._keeper(kept, file):
                kept = [*(other for other in kept if not self._keeper([file], other)), file]
        advice = {}
        for file in ordered:
            if file not in kept and (keeper := self._keeper(kept, file)):
                advice[file] = Advice(keeper)
            elif others := self._covering(kept, file) or self._covering(ordered[:_KEEPERS_TRIED], file):
                tried = (Advice(other, self.differences(other, file) or [_KEPT_OF_EQUALS]) for other in others)
                advice[file] = min(tried, key=lambda each: len(each.differences))
        return advice

    def _covering(self, files: Sequence[File], file: File) -> list[File]:
        """A few of those that show all of a file's length, the nearest to it in size first."""
        size = self._holdings[file.video].info.size

        def remoteness(other: File) -> tuple[bool, float]:
            return other.video != file.video, abs(math.log((self._holdings[other.video].info.size + 1) / (size + 1)))

        found: list[File] = []
        for other in sorted(dict.fromkeys(files), key=remoteness):
            if len(found) < _KEEPERS_TRIED and other != file and (other.video == file.video or self._link(other, file)):
                found.append(other)
        return found

    def _keeper(self, kept: Sequence[File], file: File) -> File | None:
        return next((other for other in self._covering(kept, file) if not self.differences(other, file)), None)

    def _link(self, kept: File, file: File) -> Match | None:
        """The match that runs from the kept video to all of the other."""
        if (pair := (kept.video, file.video)) not in self._links:
            # Footage that is there many times is matched with only a few of its copies.
            a, b = (self._holdings[video].footage for video in pair)
            same_length = abs(a.seconds - b.seconds) < 1
            self._links[pair] = (
                match(a, b, a.seconds / 2, b.seconds / 2) if same_length and self._is_whole(file) else []
            )
        return next((link for link in self._links[pair] if link.b.is_covered(*link.b_range)), None)

    def _is_whole(self, file: File) -> bool:
        return any(link.is_whole for pair, links in self._links.items() if pair[0] == file.video for link in links)

    def differences(self, kept: File, file: File) -> list[str]:
        """Why a file is not spare beside a kept one. With none, it is."""
        if not (file.seen and kept.seen):
            return ["cannot be compared while the other file is offline" if file.seen else "is offline"]
        if file.seen.is_link or kept.seen.is_link:
            return ["is a link" if file.seen.is_link else "is a real file, and the other is a link"]
        if file.seen.may_be(kept.seen):
            return ["is the same file under another name"]
        if self._holdings[file.video].depth not in (None, self._holdings[kept.video].depth):
            return ["has depth of its own beside it"]
        try:
            verdict = self.verdict(kept, file)
        except FileError as error:
            return [f"is not proven: {error}"]
        if verdict.differences:
            return verdict.differences
        if verdict.unclear and (kept.mtime_ns > file.mtime_ns or kept.seen.size <= file.seen.size):
            return ["may be the original"]
        return []

    def verdict(self, kept: File, file: File) -> Verdict:
        """What a full comparison shows. Raises `FileError` if either file is not as it was indexed."""
        pair = kept.video, file.video
        self._confirm(kept, file)
        if pair not in self._verdicts:
            stored = self._stored.load(*pair) or {}
            self._verdicts[pair] = (
                Verdict(**stored) if stored.get("version") == proof.VERSION else self._prove(kept, file)
            )
        return self._verdicts[pair]

    def _prove(self, kept: File, file: File) -> Verdict:
        link = None if kept.video == file.video else self._link(kept, file)
        if kept.video != file.video and link is None:
            return Verdict(["has footage of its own"])
        if link and abs(link.alignment.time_map.speed - 1) > _SAME_SPEED:
            return Verdict(["runs at another speed"])
        if link and (np.diag(link.alignment.fit.a)[:2] * np.diag(link.alignment.fit.b)[:2]).min() <= _TURNED:
            return Verdict(["is mirrored or turned"])
        if self._holdings[kept.video].info.size > _ANNOUNCED_BYTES:
            log.info("Comparing %s with %s in full, once", file.path, kept.path)
        if link:
            whole = abs(link.a.seconds - link.b.seconds) < proof.SAME_SECONDS
            verdict = proof.prove(kept.path, file.path, 0 if whole else float(link.alignment.time_map.inverse()(0)))
        else:
            verdict = proof.prove(kept.path, kept.path, 0)
        self._confirm(kept, file)
        self._stored.save(kept.video, file.video, vars(verdict))
        return verdict

    def _confirm(self, *files: File) -> None:
        for file in files:
            if not file.hashed and file not in self._hashed:
                self._hashed[file] = has_content(file.path, file.video, self._holdings[file.video].info.stereo)
            if file.offline or not self._hashed.get(file, True) or sight(file.path) != file.seen:
                raise FileError(file.path, "it is offline, or has changed since it was indexed")
