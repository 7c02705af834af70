import json
import resource
import shutil
import signal
import subprocess
import threading
from pathlib import Path

import lance
import numpy as np
import pyarrow as pa
import pytest
from footage import command, pan, run, still, write

from shotseek import Library
from shotseek.errors import LibraryError
from shotseek.store import addresses, checksums, files, locks, maintenance, rows, writer
from shotseek.store.leases import leased_manifest
from shotseek.store.reader import Snapshot

pytestmark = pytest.mark.usefixtures("shared_pool")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_library_of_format_1_opens_whole(tmp_path):
    shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "old")
    library = Library(tmp_path / "old")
    status = library.status()
    assert (status.videos, status.shots, status.seconds, status.excludes) == (2, 3, 6, ["drafts"])
    assert [problem.path.name for problem in status.failed] == ["empty.mp4"]
    hit = library.search("a rocket on its launch pad")[0]
    assert (hit.path.name, hit.start, hit.end, hit.offline) == ("programme.mp4", 2, 4, True)
    assert library.thumbnail(hit).startswith(b"\xff\xd8")
    assert library.info(hit).timecode == "10:00:00:00"
    assert [status.coverage[name] for name in status.channels] == [2] * 8
    for channel in set(status.channels) - {"sketch", "depth", "action"}:
        assert library.search(clip=hit, channels=channel)[0].video == hit.video, channel
    before = {name: library.rows(hit, name)["vector"] for name in status.channels}
    assert library.index(write(tmp_path / "new.mp4", pan("bricks", 1))).indexed == 1
    assert library.search("a cat")[0].path.name == "cat.mp4"
    assert (library.status().format, library.check().damage) == (2, [])
    assert all((library.rows(hit, name)["vector"] == vectors).all() for name, vectors in before.items())


def test_a_library_of_format_2_opens_whole(tmp_path):
    library = Library(shutil.copytree(Path(__file__).with_name("format-2"), tmp_path / "old"))
    assert (library.check().damage, list(library.status().coverage.values())) == ([], [2] * 13)
    hit = library.search(said="ignition")[0]
    assert (hit.path.name, hit.start, hit.snippet) == ("programme.mp4", 2, "We have «ignition».")
    assert [(each.video, each.note) for each in library.bins.hits("Launch")] == [(hit.video, "Keep this")]
    for channel in ("semantic", "fingerprint", "motion", "statistics", "stereo"):
        assert library.search(clip=hit, channels=channel)[0].video == hit.video, channel
    assert library.search("a cat", channels="regions")[0].path.name == "cat.mp4"


def test_an_upgrade_that_is_killed_at_any_write_loses_nothing(tmp_path, monkeypatch):
    old, flush, cuts = Library(shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "old")), files.flush, []
    expected = old.search("a rocket")

    def flush_and_cut(path):
        cuts.append(shutil.copytree(old.path, tmp_path / str(len(cuts))))
        flush(path)

    with monkeypatch.context() as patch:
        for module in (files, checksums):
            patch.setattr(module, "flush", flush_and_cut)
        old.prefer([])
    assert {Library(cut).status().format for cut in cuts} == {1, 2}
    for cut in map(Library, cuts[::4]):
        assert cut.search("a rocket") == expected
        cut.prefer([])
        assert (cut.status().format, cut.check().damage, cut.search("a rocket")) == (2, [], expected)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("holiday.txt", "notes", "not a library"),
        ("library.json", '{"format": 99}', "upgrade"),
        ("library.json", '{"books": []}', "not a library"),
    ],
)
def test_a_folder_that_is_not_ours_to_write_is_left_alone(name, content, cause, folder, videos):
    (folder / name).write_text(content)
    for call in (lambda: Library(folder).index(videos), Library(folder).status):
        with pytest.raises(LibraryError, match=cause):
            call()
    assert contents(folder) == {folder / name: content.encode()}


def test_a_disk_that_fills_gives_one_line_and_loses_nothing(library, folder):
    write(folder / "cat.mp4", pan("cat", 1))
    library.index(folder)
    write(folder / "rocket.mp4", pan("rocket", 1))

    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    assert run("index", folder, status=1, preexec_fn=limit).stderr.endswith("cannot be written: File too large\n")
    assert library.status().videos == 1
    assert library.index(folder).indexed == 1
    assert len(library.search("a cat")) == 2


def test_rows_of_a_commit_that_was_cut_short_are_never_seen(library, folder, monkeypatch):
    write(folder / "cat.mp4", pan("cat", 1))
    library.index(folder)
    rocket = write(folder / "rocket.mp4", pan("rocket", 1))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(locks, "encode_manifest", lambda *_: 1 / 0)
        library.index(folder)
    assert len(library.search("a rocket")) == 1
    library.index(folder)
    assert len(library.vectors(rocket)) == 1


def test_a_second_writer_is_told_and_waits_while_searches_work(library, folder):
    write(folder / "cat.mp4", pan("cat", 1))
    library.index(folder)
    with writer.open_writer(library.path):
        second = subprocess.Popen(
            command("index", folder, "--json"), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )
        assert second.stderr.readline().startswith("Waiting for process")
        assert len(library.search("a cat")) == 1
    assert json.loads(second.communicate()[0])["unchanged"] == 1


def test_clean_up_spares_a_running_reader_and_then_catches_up(library, folder):
    cat = write(folder / "cat.mp4", pan("cat", 1))
    write(folder / "coffee.mp4", pan("coffee", 1))
    library.index(folder)
    video = library.videos()[cat]
    with leased_manifest(library.path) as manifest:
        library.remove(cat)
        assert len(Snapshot(library.path, manifest).rows_of("thumbnails", [video])[video]) == 1
    library.index(folder)
    assert len(lance.dataset(library.path / "thumbnails.lance").versions()) == 1


def test_searches_go_on_through_many_commits_and_fragments_are_merged(library, folder):
    first = write(folder / "0.mp4", pan("cat", 0.4))
    library.index(folder)
    stop, found = threading.Event(), []

    def search():
        while not stop.wait(0.05):
            found.append(library.search("a cat")[0].path)

    reader = threading.Thread(target=search)
    reader.start()
    try:
        for number in range(1, 10):
            library.index(write(folder / f"{number}.mp4", pan("bricks", 0.04 * number)))
        assert reader.is_alive()
    finally:
        stop.set()
        reader.join()
    assert set(found) == {first}
    assert len(lance.dataset(library.path / "thumbnails.lance").get_fragments()) < 8


def test_the_vector_index_builds_itself_and_changes_no_answer(indexed, videos, library, monkeypatch):
    queries = [{}, {"path": "*.mp4"}, {"within": videos / "2021"}]
    exact = [indexed.search("a cat", **query) for query in queries]
    monkeypatch.setattr(maintenance, "INDEXED_ROWS", 8)
    monkeypatch.setattr(rows, "_EXACT_ROWS", 0)
    library.index(videos)
    (table,) = library.path.glob("semantic-*.lance")
    assert {index.name for index in lance.dataset(table).describe_indices()} == {"video_idx", "vector_idx"}
    scanner, plans = lance.LanceDataset.scanner, []

    def watched(*arguments, **options):
        made = scanner(*arguments, **options)
        plans.extend([made.explain_plan()] if options.get("nearest") else [])
        return made

    monkeypatch.setattr(lance.LanceDataset, "scanner", watched)
    assert [library.search("a cat", **query) for query in queries] == exact
    assert len(plans) >= 3 and all("ANNSubIndex" in plan for plan in plans)


@pytest.mark.parametrize("name", ["a b#c?d%20e'", "图书馆:1"])
def test_a_library_may_have_any_name(name, tmp_path, videos):
    library = Library(tmp_path / name)
    library.index(videos / "2019")
    assert len(library.search("a cat")) == 1
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_library_path_that_lance_cannot_use_is_refused_at_once(tmp_path, videos):
    with pytest.raises(LibraryError, match="UTF-8"):
        Library(tmp_path / "caf\udce9").index(videos)


def test_the_vector_index_takes_a_library_of_one_picture(library, folder, monkeypatch):
    write(folder / "wall.mp4", still("bricks", 600, 1, (64, 48)), 1, options={"qp": "0"})
    monkeypatch.setattr(maintenance, "INDEXED_ROWS", 100)
    library.index(folder)
    assert library.search(image=still("bricks", 1)[0])[0].path.name == "wall.mp4"


def test_a_reader_follows_a_library_that_is_made_anew(library, videos, monkeypatch):
    monkeypatch.setattr(maintenance, "INDEXED_ROWS", 1)
    for year, name in (("2019", "cat"), ("2021", "astronaut")):
        shutil.rmtree(library.path, ignore_errors=True)
        Library(library.path).index(videos / year)
        assert library.search(image=still(name, 1)[0])[0].path.name.startswith(name)


def test_a_file_that_is_named_by_itself_stays_in_its_folder(library, folder):
    path = write(folder / "deep" / "cat.mp4", pan("cat", 0.4))
    library.index(folder)
    library.index(path, channels="statistics")
    assert library.status().folders == [(folder, 1)]


def test_every_channel_answers_through_its_vector_index(library, folder, monkeypatch):
    monkeypatch.setattr(maintenance, "INDEXED_ROWS", 2)
    monkeypatch.setattr(rows, "_EXACT_ROWS", 0)
    for seed, name in enumerate(("cat", "coffee")):
        frames = pan(name, 2, size=(160, 120))
        for number, frame in enumerate(frames):
            frame[20 + seed * number :][:30, 10 + 2 * number :][:, :30] = still("rocket", 1, 1, (30, 30))[0]
        write(folder / f"{name}.mp4", frames)
    library.index(folder, channels="motion,statistics,action,depth,sketch,stereo")
    assert len(json.loads((library.path / "library.json").read_text())["trained"]) == 8
    for channel in set(library.status().channels) - {"sketch", "subtitles"}:
        assert library.search(clip=folder / "coffee.mp4", channels=channel)[0].path.name == "coffee.mp4", channel
    assert len(library.search(sketch={"background": [[[0, 0], [1, 1]]]}, channels="sketch")) == 2


def test_addresses_that_are_carried_over_commits_are_those_read_afresh(tmp_path, monkeypatch):
    monkeypatch.setattr(addresses, "_RECENT_SHARE", 100)
    rng = np.random.default_rng(0)
    dataset, carried = lance.write_dataset(pa.table({"video": ["0"], "time": [0.0]}), tmp_path / "t"), None
    for step in range(12):
        video = str(rng.integers(5))
        dataset.delete(f"video = '{video}'")
        dataset = lance.write_dataset(
            pa.table({"video": [video, "9"] * 2, "time": rng.random(4)}), dataset, mode="append"
        )
        if step % 5 == 4:
            dataset.optimize.compact_files()
        carried, fresh = addresses.Addresses(dataset, carried), addresses.Addresses(dataset)
        ids = fresh.of("012349")
        assert (carried.of("012349").tolist(), carried.moments(ids), len(carried)) == (
            ids.tolist(),
            fresh.moments(ids),
            len(ids),
        )
