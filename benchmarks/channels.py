"""Measure the channels that are built on demand.

camera CLIP...          make each camera move over each clip's first frame, in three codecs, and see it named
cost FOLDER CHANNELS    the time that these add to indexing, over a plain decode of every frame on the same cores
clusters CLIP...        the statistics index against exhaustive search, at 100,000 vectors
"""

import os
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import av
import cv2
import numpy as np
from timing import SHOTSEEK, timed

from shotseek import Library
from shotseek.channels.motion.camera import MOVES
from shotseek.channels.statistics.paper import clusters
from shotseek.channels.statistics.paper.features import canberra, describe

CODECS = {
    "libx264": {"preset": "veryfast"},
    "libx265": {"preset": "ultrafast", "x265-params": "log-level=none"},
    "libvpx-vp9": {"deadline": "realtime", "cpu-used": "8", "b": "1M"},
}


def pictures(clip: str, width: int, height: int, stride: int) -> list[np.ndarray]:
    with av.open(clip) as container:
        frames = enumerate(container.decode(video=0))
        return [f.to_ndarray(width=width, height=height, format="rgb24") for n, f in frames if n % stride == 0]


def camera(*clips: str) -> None:
    rng, truth = np.random.default_rng(0), {}
    with tempfile.TemporaryDirectory() as scratch:
        for number, clip in enumerate(clips):
            still = pictures(clip, 800, 450, 10**9)[0]
            for name, (right, down, grow) in (MOVES | {"still": (0, 0, 0)}).items():
                pace = np.exp(rng.uniform(np.log(0.02), np.log(0.3)))
                for codec, options in CODECS.items():
                    path = Path(scratch) / f"{number}-{name}-{codec}.mkv"
                    truth[path] = name, codec
                    with av.open(str(path), "w") as output:
                        stream = output.add_stream(codec, 25, options, width=400, height=224)
                        for step in pace * np.linspace(-0.8, 0.8, 40):
                            scale, shift = np.exp(grow * step), 300 * step * np.array([right, down])
                            matrix = np.column_stack(
                                [np.eye(2) * scale, shift + np.array([200, 112]) - scale * np.array([400, 225])]
                            )
                            frame = cv2.warpAffine(still, matrix, (400, 224))
                            output.mux(stream.encode(av.VideoFrame.from_ndarray(frame)))
                        output.mux(stream.encode())
        library = Library(Path(scratch) / ".library")
        library.index(scratch, channels="motion")
        right, wrong = Counter(), []
        for hit in library.search(camera="still", per="video", top=len(truth)):
            for path in (hit.path, *hit.duplicates):
                (name, codec), said = truth[path], hit.details["motion"]["camera"]
                right[codec] += said == name
                wrong += [f"{path.name}: {said}"] * (said != name)
    print({codec: f"{count} of {len(truth) // 3}" for codec, count in right.items()}, wrong)


def cost(folder: str, channels: str) -> None:
    def decode(path: Path) -> None:
        with av.open(str(path)) as container:
            container.streams.video[0].codec_context.thread_count = 1
            for _ in container.decode(video=0):
                pass

    began = time.process_time()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(decode, (p for p in Path(folder).iterdir() if p.suffix in (".mp4", ".mov", ".avi"))))
    plain = (time.process_time() - began) / os.cpu_count()  # As if every core were busy to the end.
    with tempfile.TemporaryDirectory() as scratch:
        usual = timed(*SHOTSEEK, "index", folder, "--library", Path(scratch) / "usual")
        more = timed(*SHOTSEEK, "index", folder, "--library", Path(scratch) / "more", "--channels", channels)
        status = Library(Path(scratch) / "more").status()
    added = more.seconds - usual.seconds
    print(f"plain decode {plain:.1f} s; default {usual}; with {channels} {more}")
    print(f"adds {added / plain:.2f} plain decodes, at {status.seconds / added:.0f} times real time;", end=" ")
    print(f"{status.bytes / 1e6 / status.seconds * 3600:.0f} MB an hour")


def cluster_index(*clips: str) -> None:
    """Real vectors, each value scaled by 3% noise to make up the number. The queries are other real frames."""
    rng = np.random.default_rng(0)
    real = rng.permutation([describe(picture) for clip in clips for picture in pictures(clip, 256, 144, 9)])
    queries, real = real[:100], real[100:]
    vectors = (real[rng.integers(len(real), size=100_000)] * rng.normal(1, 0.03, (100_000, 42))).astype(np.float32)
    began = time.perf_counter()
    index = clusters.ClusterIndex(vectors, *clusters.fit_clusters(vectors))
    print(f"{len(real)} real vectors; fitted in {time.perf_counter() - began:.1f} s")
    began = time.perf_counter()
    truths = [set(np.argpartition(canberra(query, vectors), 10)[:10]) for query in queries]
    exhaustive = time.perf_counter() - began
    for probes in (3, 8):
        began = time.perf_counter()
        found = [set(index.search(query, 10, np.ones(len(vectors), bool), 1, probes)[0]) for query in queries]
        speed = exhaustive / (time.perf_counter() - began)
        recall = np.mean([len(a & b) / 10 for a, b in zip(found, truths, strict=True)])
        print(f"{probes} probes: {recall:.1%} of the exhaustive top 10, {speed:.0f} times faster")


if __name__ == "__main__":
    {"camera": camera, "cost": cost, "clusters": cluster_index}[sys.argv[1]](*sys.argv[2:])
