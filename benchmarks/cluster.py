"""Measure Ray against the local executor, and the driver alone.

python benchmarks/cluster.py throughput FOLDER...    needs root, for network namespaces
python benchmarks/cluster.py commits LIBRARY         instant workers hand back the rows of one of its videos
"""

import json
import subprocess
import sys
import tempfile
import time
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path

from hosts import Hosts

from shotseek import Library
from shotseek.channels.pipeline import Description
from shotseek.indexing import update
from shotseek.indexing.tasks import Identify, Identity
from shotseek.media.probe import Probe
from shotseek.media.reading import Stretch
from shotseek.store.catalog import FILES, VIDEOS
from shotseek.store.manifest import read_manifest
from shotseek.store.reader import Snapshot
from shotseek.workers.executor import Call


def one_run(library, ray, *folders):
    """Start-up lasts until the first report of progress, and storing from the last one on."""
    began, marks = time.perf_counter(), []
    Library(library).index(folders, ray=ray or None, progress=lambda _: marks.append(time.perf_counter()))
    print(json.dumps([marks[0] - began, marks[-1] - marks[0], time.perf_counter() - marks[-1]]))


def throughput(*folders):
    with tempfile.TemporaryDirectory() as scratch, Hosts(Path(scratch)) as hosts:

        def run(name, ray, nodes, threads):
            words = [*hosts.inside(0), sys.executable, __file__, "one", Path(scratch, name), ray, *folders]
            start, work, store = json.loads(subprocess.check_output(words, env=hosts.environment))
            factor = (1 + (store + start) / work) / threads
            print(f"{name}: start {start:.1f} s, work {work:.1f} s, store {store:.1f} s", end="; ")
            print(f"time factors m {factor / nodes:.2f} and F {factor:.2f}")
            return work, start + work + store

        local, private = run("local", "", 1, 2), run("private", "local", 1, 2)
        hosts.start_node(0)
        run("one node", hosts.HEAD, 1, 1)
        hosts.start_node(1)
        two = run("two nodes", hosts.HEAD, 2, 1)
        print(f"two nodes over local, start-up apart: {local[0] / two[0]:.0%}")
        print(f"private over local: {local[0] / private[0]:.0%} start-up apart, {local[1] / private[1]:.0%} in all")


class Instant:
    size = 64

    def __init__(self, snapshot):
        self.record = snapshot.video(video := min(snapshot.video_rows))
        tables = snapshot.head.tables.keys() - {FILES, VIDEOS}
        self.rows = {table: snapshot.rows_of(table, [video])[video].drop_columns("video") for table in tables}

    def prepare(self, job, paths):
        pass

    def submit(self, task):
        future = Future()
        if isinstance(task, Identify):
            file = task.file._replace(video=Path(task.file.path).stem.zfill(32))
            future.set_result(Identity(file, Probe(replace(self.record.info), [Stretch()])))
        else:
            future.set_result(
                task.run() if isinstance(task, Call) else Description(self.record.segmentation, self.rows, False)
            )
        return future


def commits(path, count=20_000):
    executor = Instant(Snapshot(Path(path), read_manifest(Path(path))))
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "videos")).mkdir()
        for number in range(count):
            (folder / f"{number}.mp4").touch()
        began = time.perf_counter()
        report = update.index(Path(scratch, "library"), [folder], update.IndexOptions(), executor)
        seconds, record = time.perf_counter() - began, executor.record
    print(f"{report.indexed / seconds:.0f} videos a second, each of {record.info.seconds:.0f} s", end="")
    print(f" and {len(record.layout.key_frames)} key frames, with the scan and the vector index")


if __name__ == "__main__":
    {"throughput": throughput, "commits": commits, "one": one_run}[sys.argv[1]](*sys.argv[2:])
