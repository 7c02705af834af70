"""Time and memory with many files, and with one long video, both made from real clips in a work folder."""

import argparse
import json
import statistics
import time
from itertools import cycle
from pathlib import Path

import av
import numpy as np
from timing import SHOTSEEK, timed

from shotseek import Library


def make_files(folder: Path, clips: list[Path], count: int) -> None:
    """One-frame videos, each a different crop of a real frame."""
    rng, frames = np.random.default_rng(0), []
    for clip in clips:
        with av.open(str(clip)) as container:
            frames += [f.to_ndarray(width=240, height=160, format="rgb24") for f in container.decode(video=0)][::25]
    for number, frame in zip(range(count), cycle(frames), strict=False):
        path, (x, y) = folder / f"{number // 500}" / f"{number}.avi", rng.integers(0, 48, 2)
        path.parent.mkdir(parents=True, exist_ok=True)
        with av.open(str(path), "w") as output:
            output.metadata["title"] = str(number)
            stream = output.add_stream("mpeg4", 25, width=192, height=112, bit_rate=2_000_000)
            picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(frame[y : y + 112, x : x + 192]))
            output.mux(stream.encode(picture) + stream.encode())


def make_long(path: Path, clip: Path, seconds: float) -> None:
    """One clip's packets, over and over."""
    with av.open(str(clip)) as source, av.open(str(path), "w") as output:
        track = source.streams.video[0]
        stream = output.add_stream_from_template(track)
        packets = [(bytes(p), p.pts, p.dts, p.is_keyframe) for p in source.demux(track) if p.size]
        for shift in range(0, int(seconds / track.time_base), track.duration):
            for content, pts, dts, key in packets:
                packet = av.Packet(content)
                packet.pts, packet.dts, packet.is_keyframe = pts + shift, dts + shift, key
                packet.stream, packet.time_base = stream, track.time_base
                output.mux(packet)


def many_files(work: Path, clips: list[Path], count: int) -> None:
    make_files(work / "files", clips, count)
    library, marks = Library(work / "many"), {}
    library.index(work / "files", progress=lambda p: marks.setdefault(p.files_done * 10 // count, time.perf_counter()))
    print("ms a file, by tenth:", [round((marks[n + 1] - marks[n]) * 10_000 / count, 1) for n in range(10)])
    print(f"{library.status().key_frames} key frames, {library.status().bytes / 1e6:.0f} MB")
    for words in (["index", work / "files"], ["search", "a dog on a beach"], ["status"]):
        runs = [timed(*SHOTSEEK, *words, "--library", library.path) for _ in range(5)]
        print(f"{words[0]}: {sorted(runs, key=lambda run: run.seconds)[2]}")
    warm = []
    for number in range(21):
        began = time.perf_counter()
        library.search(f"{number} people in a kitchen")
        warm.append(time.perf_counter() - began)
    print(f"search from Python, warm: {statistics.median(warm) * 1000:.0f} ms")


def long_video(work: Path, clip: Path, hours: float) -> None:
    for length in (hours / 10, hours):
        make_long(work / f"{length}.mp4", clip, length * 3600)
        library = ["--library", work / f"long-{length}"]
        run = timed(*SHOTSEEK, "index", work / f"{length}.mp4", "--workers", 2, *library)
        status = json.loads(timed(*SHOTSEEK, "status", "--json", *library).output)
        print(f"{length:g} h: {run}; library {status['bytes'] / 1e6 / (status['seconds'] / 3600):.1f} MB an hour")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("clips", type=Path, nargs="+", help="the first, an MP4 file, is repeated for the long video")
    parser.add_argument("--files", type=int, default=10_000)
    parser.add_argument("--hours", type=float, default=3)
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    if options.files:
        many_files(options.work, options.clips, options.files)
    if options.hours:
        long_video(options.work, options.clips[0], options.hours)


if __name__ == "__main__":
    main()
