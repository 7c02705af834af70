"""Score search by sketch.

sketches FOLDER LIBRARY    FOLDER/sketches/N.json shows FOLDER/videos/N.mp4; also without backgrounds, and reversed
drawings FOLDER WORK       under FOLDER is ID.sketch.png beside the photo that it shows, each made a still video in WORK
scale LIBRARY WORK         query time at 100,000 shots, made by repeating a library's rows with noise
"""

import json
import statistics
import sys
import time
from pathlib import Path

import av
import numpy as np
from PIL import Image

from shotseek import Library
from shotseek.channels.columns import array_of, vector_column
from shotseek.channels.sketch.channel import Sketches
from shotseek.store.catalog import FileRecord, VideoRecord
from shotseek.store.writer import open_writer


def write(path: Path, frames: list[np.ndarray]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as output:
        stream = output.add_stream(
            "libx264", 25, {"preset": "veryfast"}, width=frames[0].shape[1], height=frames[0].shape[0]
        )
        for frame in [*map(av.VideoFrame.from_ndarray, frames), None]:
            output.mux(stream.encode(frame))


def place(library: Library, stem: str, **query: object) -> int:
    stems = [[path.stem for path in (hit.path, *hit.duplicates)] for hit in library.search(per="video", **query)]
    return next((rank for rank, names in enumerate(stems, 1) if stem in names), 99)


def report(name: str, ranks: list[int]) -> None:
    print(name, *(f"top {k}: {np.mean(np.array(ranks) <= k):.1%}" for k in (1, 5, 10)), f"of {len(ranks)}", flush=True)


def sketches(folder: str, where: str) -> None:
    library, videos = Library(where), Path(folder) / "videos"
    library.index(videos, channels="sketch")
    drawn = {path.stem: json.loads(path.read_text()) for path in sorted(Path(folder).glob("sketches/*.json"))}
    for method, stride in (("best", 1), ("paper", 3)):
        some = list(drawn.items())[::stride]
        report(method, [place(library, stem, sketch=s, method=method, within=videos) for stem, s in some])
        report(
            f"{method}, no background",
            [place(library, stem, sketch=s | {"background": []}, method=method, within=videos) for stem, s in some],
        )

    def travel(sketch: dict) -> float:
        first, *_, last = (np.concatenate(pose or [[[0, 0]]]).mean(axis=0)[0] for pose in sketch["objects"][0]["poses"])
        return abs(last - first)

    crossing = [stem for stem in drawn if travel(drawn[stem]) > 0.2][:60]
    for stem in crossing:
        with av.open(str(videos / f"{stem}.mp4")) as container:
            write(
                Path(folder) / "reversed" / f"{stem}-back.mp4",
                [f.to_ndarray(format="rgb24") for f in container.decode(video=0)][::-1],
            )
    library.index(Path(folder) / "reversed")
    report(
        "above its reversed twin", [place(library, stem, sketch=drawn[stem], path=f"{stem}*.mp4") for stem in crossing]
    )


def drawings(folder: str, work: str) -> None:
    pairs = {path.name.partition(".")[0]: path for path in sorted(Path(folder).rglob("*.sketch.png"))}
    for stem, sketch in pairs.items():
        photo = Image.open(next(path for path in sketch.parent.glob(f"{stem}.*") if path != sketch)).convert("RGB")
        write(
            Path(work) / "videos" / f"{stem}.mp4",
            [np.asarray(photo.resize((photo.width // 2 * 2, photo.height // 2 * 2)))] * 25,
        )
    library = Library(Path(work) / "library")
    library.index(Path(work) / "videos", channels="sketch")
    for name, options in {"best": {}, "paper": {"method": "paper"}, "sketch alone": {"channels": "sketch"}}.items():
        report(name, [place(library, stem, sketch=sketch, **options) for stem, sketch in pairs.items()])


def scale(source: str, work: str) -> None:
    """The last argument's folder must be new. The queries are read from sketches/ beside the library's videos."""
    rng, build, library = np.random.default_rng(0), Sketches().build, Library(work)
    with open_writer(Path(source)) as reader, open_writer(library.path) as writer:
        small = reader.snapshot
        rows, videos = small.rows_of(build, list(small.video_rows)), sorted(small.files_of)
        writer.manifest.channels = {"sketch": small.manifest.channels["sketch"]}
        for number in range(100_000):
            like, video = small.video(videos[number % len(videos)]), f"{number:032x}"
            table = rows[like.video].drop_columns("video")
            vectors = array_of(table, "vector")
            noisy = vector_column(vectors + rng.normal(0, 0.01, vectors.shape), table.schema.field("vector").type)
            table = table.set_column(table.schema.get_field_index("vector"), "vector", noisy)
            writer.put_video(VideoRecord(video, like.info, like.segmentation, {}, None), {build: table})
            writer.put_file(FileRecord(f"/{number}.mp4", "/", 0, 0, 0, "", video=video), new=True)
            if number % 20_000 == 19_999:
                writer.commit()
        writer.tidy()
    seconds = []
    for sketch in sorted(Path(small.files[0].path).parents[1].glob("sketches/*.json"))[:21]:
        began = time.perf_counter()
        library.search(sketch=sketch)
        seconds.append(time.perf_counter() - began)
    print(f"median {statistics.median(seconds[1:]) * 1000:.0f} ms")


if __name__ == "__main__":
    {"sketches": sketches, "drawings": drawings, "scale": scale}[sys.argv[1]](*sys.argv[2:])
