"""Label every shot from the names of some classes, and give all the shots as a table."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from shotseek.arrays import Array, log_odds, logistic, unit
from shotseek.channels.columns import array_of
from shotseek.channels.protocol import RELEVANT
from shotseek.channels.semantic import scoring
from shotseek.channels.semantic.channel import WIDTH, Semantic, embed_text, vectors_of
from shotseek.fs.paths import locate
from shotseek.notation import printable
from shotseek.results import Shot, Tag
from shotseek.search.browse import in_preferred_order
from shotseek.search.plan import built_channel
from shotseek.store.catalog import FileRecord, FilesByVideo
from shotseek.store.reader import Snapshot

_VIDEOS_AT_ONCE = 200
_EXPECTED = 0.7
"""In log-odds: a class that a user lists is taken to be twice as likely to be there as the subject of any search."""


def _shots(snapshot: Snapshot, files: FilesByVideo) -> Iterator[list[tuple[FileRecord, Shot, Array]]]:
    """Each shot with its key frames' vectors, some videos at a time."""
    build, videos = built_channel(snapshot, Semantic.name).build, files.by_path()
    for first in range(0, len(videos), _VIDEOS_AT_ONCE):
        batch, found = videos[first : first + _VIDEOS_AT_ONCE], []
        rows = snapshot.rows_of(build, batch)
        for video in (video for video in batch if video in rows):
            file, times, vectors = (
                in_preferred_order(snapshot, files[video])[0],
                array_of(rows[video], "time"),
                vectors_of(rows[video]),
            )
            for shot in snapshot.video(video).segmentation.shots():
                if len(own := vectors[slice(*times.searchsorted([shot.start, shot.end]))]):
                    found.append((file, shot, own))
        yield found


def tag(snapshot: Snapshot, files: FilesByVideo, labels: Sequence[str], least: float | None) -> list[Tag]:
    """Each shot gets the label that it matches best, if that is relevant enough."""
    texts, tags = np.array([embed_text(label) for label in labels]), []
    for found in filter(None, _shots(snapshot, files)):
        groups = [vectors for _, _, vectors in found]
        # Each shot is judged as if it were alone, so that its label does not depend on the others.
        verdicts = [scoring.by_text(text, groups, alone=True) for text in texts]
        chances = logistic(log_odds(np.array([verdict.relevance for verdict in verdicts])) + _EXPECTED)
        bar = RELEVANT if least is None else least
        scores = np.array([verdict.scores for verdict in verdicts]) + (chances >= bar)
        for (file, shot, _), best, own in zip(found, scores.argmax(axis=0), chances.T, strict=True):
            label = labels[best] if own[best] >= bar else None
            tags.append(Tag(locate(file.path), shot.start, shot.end, label, round(float(own[best]), 4)))
    return tags


def shot_table(snapshot: Snapshot, files: FilesByVideo) -> pa.Table:
    """One row a shot, with the mean of its key frames' vectors."""
    schema = pa.schema(
        {
            **dict.fromkeys(("path", "video"), pa.string()),
            **dict.fromkeys(("start", "end"), pa.float64()),
            "key_frames": pa.list_(pa.float64()),
            "vector": pa.list_(pa.float32(), WIDTH),
        }
    )
    batches = [
        pa.RecordBatch.from_pylist(
            [
                {"path": printable(f.path), "video": f.video, **vars(shot), "vector": unit(own.mean(axis=0))}
                for f, shot, own in found
            ],
            schema,
        )
        for found in _shots(snapshot, files)
    ]
    return pa.Table.from_batches(batches, schema)
