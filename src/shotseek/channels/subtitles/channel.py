"""The words that come with a video, inside it or in files beside it."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import pyarrow as pa

from shotseek.channels.protocol import Input, Segment, Stage
from shotseek.channels.words.channel import Passages
from shotseek.channels.words.passages import HEADING, Line, table_of
from shotseek.errors import BadFileError, ModelError
from shotseek.fs.listing import Listing
from shotseek.fs.paths import Place
from shotseek.media.container import open_media
from shotseek.media.cues import Cue, plain
from shotseek.media.probe import Probe
from shotseek.media.reading import Stretch
from shotseek.media.sidecars import read_sidecar, sidecars
from shotseek.media.subtitles import closed_captions, headings, text_tracks, track_cues
from shotseek.models import sentences

log = logging.getLogger(__name__)

Describe = Callable[[Sequence[Line]], pa.Table]
_LANGUAGE = re.compile(r"[._ -]([a-z]{2})(?:[-_][a-z]{2,4})?(?:\.[a-z]+){1,2}$", re.IGNORECASE)


class Cues(Input):
    """Every track of text that a video has."""

    def beside(self, video: Place, listing: Listing) -> list[Place]:
        return sidecars(video, listing)

    def stretches(self, probed: Probe, beside: Sequence[Place]) -> list[Stretch]:
        return [Stretch()] if beside or probed.has_words else []

    def feed(self, segment: Segment, describer: Describe) -> tuple[pa.Table, list[str]]:
        warnings: list[str] = []
        lines, seen = list[Line](), list[list[str]]()
        for track, cues in self._tracks(segment, warnings):
            if (said := [cue.text for cue in cues]) not in seen:
                seen.append(said)
                language = (found := _LANGUAGE.search(track)) and found[1].lower()
                lines += [Line(*cue, track=track, language=language or "") for cue in cues if cue.text]
        return describer(lines), warnings

    @staticmethod
    def _tracks(segment: Segment, warnings: list[str]) -> Iterator[tuple[str, list[Cue]]]:
        for file in segment.beside:
            try:
                yield file.name.encode(errors="replace").decode(), read_sidecar(file)
            except BadFileError as error:
                warnings.append(
                    f"its subtitles in {file.name.encode(errors='replace').decode()} are not used: {error.reason}"
                )
        if segment.probe.has_words:
            with open_media(segment.path) as container:
                tracks = {index: container.streams[index].language for index in text_tracks(container)}
                yield HEADING, headings(container)
            for index, language in tracks.items():
                cues = [cue._replace(text=plain(cue.text)) for cue in track_cues(segment.path, index) or ()]
                yield f"track {index} {language or ''}".strip(), cues
        if segment.probe.has_captions:
            yield "closed captions", closed_captions(segment.path)


class Subtitles(Passages):
    """Finds what a video's own subtitles, title and chapters say."""

    name = "subtitles"
    parts = frozenset({"text", "said", "phrase"})
    input = Cues()
    cost = 0.001

    @property
    def stage(self) -> Stage:
        return Stage.SUBTITLES

    @property
    def is_lean(self) -> bool:
        """Without the model of meaning. Such rows are made again once that is there."""
        return not sentences.is_ready()

    def prepare(self) -> None:
        """A default channel must work on a machine that has only the picture model."""
        try:
            sentences.prepare()
        except ModelError as error:
            log.warning("Subtitles will be found by their words, but not by their meaning: %s", error)

    def describer(self) -> Describe:
        return partial(table_of, with_meaning=sentences.is_ready())
