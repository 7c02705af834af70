"""Prove that one file holds everything that another does, or list what it lacks. Doubt counts as a lack."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from shotseek.copies import sound
from shotseek.copies.pictures import SLACK_SECONDS, PictureComparison, partners
from shotseek.errors import BadFileError
from shotseek.fs.paths import Place
from shotseek.media import strict
from shotseek.media.inventory import Inventory, Track, take_inventory
from shotseek.media.subtitles import track_cues

VERSION = 1
"""Raise it when the proof changes, so that remembered verdicts are not trusted."""
_SAME_RATE, _SAME_ASPECT, _SAME_BIT_RATE = 1.05, 0.02, 1.2
SAME_SECONDS = 0.15
"""Containers and encoders pad a track by a frame or two."""
_STRAY_BYTES = 100_000
_NAMES = {"data": "a data track", "attachment": "an attachment", "cover": "cover art", "subtitle": "subtitles"}

Finding = Literal["same", "different", "unknown"]


@dataclass
class Verdict:
    """What comparing another file with a kept one has shown."""

    differences: list[str] = field(default_factory=list)
    """What the other has that the kept one lacks, each as a phrase such as "has a higher frame rate"."""
    lossy: bool = False
    """Whether the two are not the same sample for sample."""
    unclear: bool = False
    """Whether they are alike, but it cannot be seen which was made from which."""
    picture: Finding = "unknown"
    """`same` only if it is proven to be one recording."""
    sound: Finding = "unknown"
    version: int = VERSION


def prove(kept: Place, other: Place, offset: float) -> Verdict:
    """Compare two files in full, where the kept one shows the other's start at `offset`. A failed read is raised."""
    proof = _Proof(kept, other, offset)
    try:
        proof.run()
    except BadFileError as error:
        whose = "this file" if error.path == str(other) != str(kept) else "the other file"
        proof.verdict.differences.append(f"is not proven: {whose}: {error.reason}")
    proof.verdict.differences = list(dict.fromkeys(proof.verdict.differences))
    return proof.verdict


class _Proof:
    def __init__(self, kept: Place, other: Place, offset: float) -> None:
        self.verdict = Verdict()
        self._kept, self._other, self._offset = kept, other, offset
        self._decoded: set[int] = set()
        """The kept file's tracks that have been decoded to their ends."""

    def run(self) -> None:
        kept = take_inventory(self._kept)
        if self._other != self._kept:
            other, found = take_inventory(self._other), self.verdict.differences
            found += _lacking_facts(kept, other)
            for track in other.of_kind("audio"):
                found += self._lacking_sound(kept.of_kind("audio"), track)
            for track in other.of_kind("video"):
                found += self._lacking_picture(kept.of_kind("video"), track)
            found += self._unproven(kept, other)
            for track in other.tracks:
                if track.kind not in ("video", "audio") and not self._is_held(kept.of_kind(track.kind), track):
                    found.append(f"has {_NAMES.get(track.kind, 'a track')} of its own")
        if not self.verdict.differences:
            for track in (*kept.of_kind("video"), *kept.of_kind("audio")):
                if track.index not in self._decoded:
                    strict.check_track(self._kept, track.index)

    def _unproven(self, kept: Inventory, other: Inventory) -> Iterator[str]:
        """What is left in doubt once each track has found a partner."""
        verdict = self.verdict
        if len(other.of_kind("video")) > len(kept.of_kind("video")):
            yield "has more video tracks"
        if verdict.differences:
            return
        if verdict.picture != "same" and verdict.sound != "same":
            verdict.picture = "different"
            yield "shows too little movement to prove that it is the same recording"
        rates = [max(map(_bit_rate, each.of_kind("audio")), default=0) for each in (kept, other)]
        if not verdict.lossy and verdict.sound == "same" and rates[1] > _SAME_BIT_RATE * rates[0]:
            yield "has sound of a higher bit rate"

    def _lacking_picture(self, candidates: list[Track], track: Track) -> list[str]:
        """What the kept video track that comes closest lacks."""
        attempts = []
        for kept in sorted(candidates, key=lambda kept: (kept.digest != track.digest, kept.index != track.index)):
            attempts.append(self._compare_pictures(kept, track))
            if not attempts[-1]:
                break
        return min(attempts, key=len, default=["has a video track of its own"])

    def _compare_pictures(self, kept: Track, track: Track) -> list[str]:
        own, theirs = strict.picture_format(self._kept, kept.index), strict.picture_format(self._other, track.index)
        verdict, found = self.verdict, list(_lacking_format(kept, own, track, theirs))
        if _has_same_packets(kept, track) and own.turn == theirs.turn:
            verdict.picture = "same"
            return found
        if track.has_alpha:
            found.append("has transparency")
        if track.end + self._offset > kept.end + SAME_SECONDS and kept.seconds:
            found.append("runs on for longer")
        if self._offset < -SLACK_SECONDS / 2:
            found.append("starts earlier")
        if found:
            return found
        size = max(2, theirs.width // 2 * 2), max(2, theirs.height // 2 * 2)
        comparison, frames = PictureComparison(), strict.pictures(self._kept, kept.index, *size)
        for pair in partners(frames, strict.pictures(self._other, track.index, *size), self._offset):
            comparison.push(*pair)
            if comparison.difference:
                break
        comparison.finish()
        if comparison.difference:
            verdict.picture = "different"
            return [comparison.difference]
        for _ in frames:
            pass
        self._decoded.add(kept.index)
        verdict.picture = "same" if comparison.moves or comparison.exact else "unknown"
        if comparison.exact:
            return []
        verdict.lossy = True
        verdict.unclear |= comparison.parent != "kept"
        return ["has finer detail"] if comparison.parent == "other" else []

    def _lacking_sound(self, candidates: list[Track], track: Track) -> list[str]:
        layout, verdict = track.channel_layout, self.verdict
        theirs = sound.spectrogram(strict.samples(self._other, track.index, layout, sound.RATE))
        if theirs.is_silent:
            return []
        found = []
        for kept in sorted(candidates, key=lambda kept: kept.digest != track.digest):
            if not _has_same_packets(kept, track):
                own = sound.spectrogram(strict.samples(self._kept, kept.index, layout, sound.RATE))
                self._decoded.add(kept.index)
                if difference := sound.sound_difference(own, theirs, self._offset):
                    found += [] if own.is_silent else [difference]
                    continue
            verdict.sound = "same"
            return ["has lossless sound"] if track.lossless and not kept.lossless else []
        if verdict.sound == "same":
            return ["has a sound track of its own"]
        verdict.sound = "different" if found else verdict.sound
        return found[:1] or ["has sound"]

    def _is_held(self, candidates: list[Track], track: Track) -> bool:
        """For tracks that are neither pictures nor sound. Subtitles may change format with the container."""
        if any(kept.digest == track.digest for kept in candidates):
            return True
        if track.kind != "subtitle" or (cues := track_cues(self._other, track.index)) is None:
            return False
        wanted = {cue.text for cue in cues}
        return any(wanted <= {cue.text for cue in track_cues(self._kept, kept.index) or ()} for kept in candidates)


def _bit_rate(track: Track) -> float:
    return 8 * track.size / max(track.seconds, 0.01)


def _has_same_packets(kept: Track, track: Track) -> bool:
    """An edit list or a new frame rate can change what the same packets show."""
    return kept.digest == track.digest and abs(kept.seconds - track.seconds) < SAME_SECONDS


def _lacking_facts(kept: Inventory, other: Inventory) -> Iterator[str]:
    if other.recorded and other.recorded != kept.recorded:
        yield "has another recording date" if kept.recorded else "has a recording date"
    if names := sorted({other.tags[value] for value in other.tags.keys() - kept.tags.keys()}):
        yield f"has tags of its own ({', '.join(names[:4])})"
    if not other.chapters <= kept.chapters:
        yield "has chapters of its own"
    if other.stray_bytes > _STRAY_BYTES:
        yield "has data outside its tracks"


def _lacking_format(
    kept: Track, own: strict.PictureFormat, track: Track, theirs: strict.PictureFormat
) -> Iterator[str]:
    if theirs.width > own.width + 1 or theirs.height > own.height + 1:
        yield "has a higher resolution"
    if abs(theirs.aspect / own.aspect - 1) > _SAME_ASPECT:
        yield "has another shape"
    if kept.seconds and track.seconds and track.packets / track.seconds > _SAME_RATE * kept.packets / kept.seconds:
        yield "has a higher frame rate"
    if theirs.bits > own.bits:
        yield f"has {theirs.bits} bits of depth"
    if theirs.colour_share * theirs.width * theirs.height > 1.05 * own.colour_share * own.width * own.height:
        yield "has finer colour" if theirs.colour_share > own.colour_share else "has a higher resolution"
    if track.has_alpha and not kept.has_alpha:
        yield "has transparency"
    for extra in sorted(theirs.extras - own.extras):
        yield f"has {extra}"
    if "HDR" in own.extras - theirs.extras:
        yield "is graded for an ordinary screen"
