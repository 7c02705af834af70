"""Time every feature through every interface, on a small library and on one a hundred times larger.

    python benchmarks/everything.py WORK CLIP...

The first clip must be an MP4 file of some seconds. A 4K and an hour-long video are made of it, and some stereo ones
are rendered. The large library repeats the small one's rows with noise. Each query's time is the median of three, warm
but for the command line.
"""

import itertools
import json
import shutil
import statistics
import sys
import time
from fractions import Fraction
from pathlib import Path

import av
import solids
from inflate import repeat
from scale import make_long
from timing import SHOTSEEK, timed
from web import serving

from shotseek import Library, evaluation
from shotseek.channels import registry

BOX = [[0, 0.4], [0.1, 0.4], [0.1, 0.7], [0, 0.7], [0, 0.4]]
SKETCH = {
    "background": [[[0, 0.8], [1, 0.75]]],
    "objects": [{"poses": [[[[x + shift, y] for x, y in BOX]] for shift in (0.1, 0.4, 0.7)]}],
}
NUMBERS = itertools.count()


def prepare(work, clips):
    (folder := work / "videos").mkdir(parents=True)
    for clip in clips:
        shutil.copyfile(clip, folder / clip.name)
    for seed, name in enumerate(solids.SOLIDS):
        solids.render(folder / f"{name}.SBS.mp4", name, seed)
    rows = (f"videos/{path.name},{number % 3}\n" for number, path in enumerate(sorted(folder.iterdir())))
    (work / "labels.csv").write_text("path,label\n" + "".join(rows))
    (work / "sketch.json").write_text(json.dumps(SKETCH))
    make_long(work / "hour.mp4", clips[0], 3600)
    with av.open(str(clips[0])) as source, av.open(str(work / "4k.mp4"), "w") as output:
        stream = output.add_stream("libx264", 30, {"preset": "superfast", "g": "30"}, width=3840, height=2160)
        for number, frame in enumerate(itertools.islice(source.decode(video=0), 300)):
            frame.pts, frame.time_base = number, Fraction(1, 30)
            frame.pict_type = 0
            output.mux(stream.encode(frame))
            if number == 20:
                frame.to_image().save(work / "frame.jpg")
        output.mux(stream.encode())
    Library(work / "small").export(clips[0], 0, 3, work / "clip.mp4")
    solids.render(work / "query.SBS.mp4", "ring", 99)


def indexing(work):
    def index(name, path, library, *options):
        run = timed(*SHOTSEEK, "index", work / path, "--library", work / library, "--json", *options)
        print(f"index {name}: {run}, {json.loads(run.output)['seconds'] / run.seconds:.0f} times real time", flush=True)

    index("4K", "4k.mp4", "4k")
    index("an hour", "hour.mp4", "hour")
    index("the clips", "videos", "small")
    for channel in list(registry.available())[len(registry.DEFAULTS) :]:
        index(channel, "videos", "small", "--channels", channel)
    status = Library(work / "small").status()
    print(
        f"{status.videos} videos, {status.shots} shots, {status.seconds:.0f} s; "
        f"{status.bytes / status.seconds * 3600e-6:.0f} MB an hour"
    )


def median(job, runs=3):
    times = []
    for _ in range(runs):
        began = time.perf_counter()
        job()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def features(work, library, client, first):
    """Each one's three ways, or `None` where there is none."""

    def command(*words):
        return lambda: timed(*SHOTSEEK, *words, "--library", library.path)

    def search(**query):
        def fresh():
            return query | ({"text": f"{query['text']} {next(NUMBERS)}"} if "text" in query else {})

        def post():
            files = {name: (value.name, value.read_bytes()) for name, value in query.items() if isinstance(value, Path)}
            fields = {name: value for name, value in fresh().items() if name not in files}
            client.post("/api/search", data=fields, files=files).raise_for_status()

        words = [word for name, value in query.items() for word in (f"--{name}", value) if word != "--text"]
        return command("search", *words), lambda: library.search(**fresh()), post

    def copies():
        client.get("/api/copies?refresh=true")
        while client.get("/api/copies").json()["working"]:
            time.sleep(0.02)

    clip, labels, cut = work / "clip.mp4", work / "labels.csv", work / "cut.mp4"
    source, video = next((path, video) for path, video in library.videos().items() if path.name == first.name)
    return {
        "text": search(text="people outdoors"),
        "image": search(image=work / "frame.jpg"),
        "clip, default channels": search(clip=clip, channels="semantic,fingerprint"),
        "clip, all channels": search(clip=clip),
        "stereo clip": search(clip=work / "query.SBS.mp4", channels="stereo"),
        "camera move": search(camera="pan-left"),
        "sketch": search(sketch=work / "sketch.json"),
        "status": (command("status"), library.status, lambda: client.get("/api/library")),
        "export 3 s": (
            command("export", source, "--end", 3, "-o", cut, "--force"),
            lambda: library.export(source, 0, 3, cut, force=True),
            lambda: client.get(f"/api/videos/{video}/clip?start=0&end=3").raise_for_status(),
        ),
        "classify": (
            command("classify", clip, "--labels", labels),
            lambda: evaluation.classify(clip, labels, library=library),
            None,
        ),
        "eval": (command("eval", labels), lambda: evaluation.evaluate(labels, library=library), None),
        "copies": (command("copies"), library.copies, copies),
        "--help": (lambda: timed(*SHOTSEEK, "--help"), None, None),
    }


def main(work, *clips):
    if not (work / "large").exists():
        prepare(work, clips)
        indexing(work)
        seconds = median(lambda: repeat(work / "small", work / "large", 100), 1)
        print(f"storing and fitting 100 times as much: {seconds:.0f} s")
    for size in ("small", "large"):
        print(f"{size:24}{'command':>9}{'Python':>9}{'HTTP':>9}")
        with serving("--library", str(work / size)) as (_, client):
            for name, ways in features(work, Library(work / size), client, clips[0]).items():
                runs = 1 if name in ("eval", "copies") else 3
                ways = ways[:1] if (size, name) == ("large", "copies") else ways  # It takes minutes.
                print(f"{name:24}", *(f"{median(way, runs):8.3f}" if way else " " * 8 for way in ways), flush=True)


if __name__ == "__main__":
    main(*(Path(path).resolve() for path in sys.argv[1:]))
