"""Make a large library from the real rows of a small one.

    python benchmarks/inflate.py SMALL LARGE KEY_FRAMES [--no-thumbnails]

Each new video has 200 shots of one key frame, about a quarter of an hour.
Their vectors are real ones plus noise, at a cosine of 0.9 to each.
The videos are spread over 100 folders, and are offline. The real videos are not carried over.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from shotseek.arrays import unit
from shotseek.channels import registry
from shotseek.channels.columns import array_of, vector_column
from shotseek.channels.semantic.channel import stored, vectors_of
from shotseek.channels.thumbnails import THUMBNAILS
from shotseek.indexing.finalize import finalize
from shotseek.shots.segmentation import Segmentation
from shotseek.store.catalog import FILES, VIDEOS, FileRecord, VideoRecord
from shotseek.store.manifest import read_manifest
from shotseek.store.reader import Snapshot
from shotseek.store.writer import open_writer
from shotseek.workers.pool import Pool

SHOTS, NOISE = 200, 0.484


def inflate(small, large, key_frames, thumbnails=True):
    source, rng = Snapshot(small, read_manifest(small)), np.random.default_rng(0)
    semantic, fingerprint = map(registry.create, registry.DEFAULTS[:2])
    order = [("video", "ascending"), ("time", "ascending")]
    rows, pictures, traces = (
        source.dataset(t).to_table().sort_by(order) for t in (semantic.build, THUMBNAILS, fingerprint.build)
    )
    vectors, info = vectors_of(rows), source.video(rows["video"][0].as_py()).info
    with open_writer(large) as writer:
        writer.manifest.channels |= {name: {} for name in registry.DEFAULTS[:2]}
        for number in range(key_frames // SHOTS):
            video, picked = rng.bytes(16).hex(), rng.integers(0, len(vectors), SHOTS)
            bounds = np.cumsum([0, *rng.uniform(2, 8, SHOTS)]).round(3)
            keys = (bounds[:-1] + 1).tolist()
            noisy = unit(vectors[picked] + NOISE * unit(rng.standard_normal((SHOTS, 768), np.float32)))
            tables = {
                semantic.build: pa.table([keys, stored(noisy), rows["layout"].take(picked)], schema=semantic.schema),
                fingerprint.build: traces.take(rng.integers(0, len(traces), 1)).select(fingerprint.schema.names),
            }
            if thumbnails:
                tables[THUMBNAILS] = pa.table({"time": keys, "jpeg": pictures["jpeg"].take(picked)})
            segmentation = Segmentation(0, bounds[-1], bounds[1:-1].tolist(), keys)
            record = VideoRecord(video, replace(info, seconds=segmentation.end), segmentation, {}, None)
            writer.put_video(record, tables)
            folder = large.with_name("offline") / f"{number * 100 * SHOTS // key_frames}"
            writer.put_file(
                FileRecord(str(folder / f"{number}.mp4"), str(folder), 1, 0, 0, "", video=video, offline=True), new=True
            )
            if number % 100 == 99:
                writer.commit()
        finalize(writer)


def repeat(small, large, times):
    """Every video so many times over, in every channel, with the same noise on each vector."""
    source, rng = Snapshot(small, read_manifest(small)), np.random.default_rng(0)
    with open_writer(large) as writer:
        writer.manifest.channels = source.manifest.channels
        for video in source.video_rows:
            held = {
                name: source.rows_of(name, [video]).get(video)
                for name in source.manifest.tables.keys() - {FILES, VIDEOS}
            }
            for number in range(times):
                tables = {name: _noisy(name, rows.drop_columns("video"), rng) for name, rows in held.items() if rows}
                record = replace(source.video(video), video=rng.bytes(16).hex() if number else video)
                writer.put_video(record, tables)
                file = source.files_of[video][0]
                writer.put_file(
                    file._replace(path=f"{file.path}.{number}", video=record.video) if number else file, new=True
                )
            writer.commit()
        finalize(writer, Pool(2))


def _noisy(name, rows, rng):
    if "vector" not in rows.column_names:
        return rows
    semantic = name.startswith("semantic")
    vectors = vectors_of(rows) if semantic else array_of(rows, "vector")
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    noisy = lengths * unit(vectors + NOISE * lengths * unit(rng.standard_normal(vectors.shape, np.float32)))
    column = stored(noisy) if semantic else vector_column(noisy, rows["vector"].type)
    return rows.set_column(rows.column_names.index("vector"), "vector", column)


if __name__ == "__main__":
    inflate(*(Path(path).resolve() for path in sys.argv[1:3]), int(sys.argv[3]), "--no-thumbnails" not in sys.argv)
