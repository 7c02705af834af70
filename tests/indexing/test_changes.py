"""Folders that change, and disks that come and go."""

import os
import shutil
import threading
import time

import pytest
from footage import pan, still, wait_for, write

from shotseek.errors import LibraryError, MissingFileError

pytestmark = pytest.mark.usefixtures("shared_pool")

SUBJECTS = ("cat", "coffee", "rocket")


def fill(folder, subjects=SUBJECTS):
    return [write(folder / f"{name}.mp4", pan(name, 0.6)) for name in subjects]


def listed(library):
    return {hit.path.name: hit.offline for hit in library.search("anything", top=50, per="video")}


def test_nothing_changed_starts_no_worker_and_writes_nothing(library, folder, monkeypatch):
    fill(folder)
    library.index(folder)
    manifest = (library.path / "library.json").read_text()
    monkeypatch.delattr("subprocess.Popen")
    assert library.index(folder).unchanged == 3
    assert (library.path / "library.json").read_text() == manifest
    assert sorted(path.name for path in folder.iterdir()) == ["cat.mp4", "coffee.mp4", "rocket.mp4"]


def test_renamed_moved_and_copied_files_are_not_decoded_again(library, folder, tmp_path):
    cat, coffee, rocket = fill(folder)
    library.index(folder)
    cat.rename(folder / "pet.mp4")
    shutil.copyfile(coffee, folder / "drink.mp4")
    coffee.unlink()
    (tmp_path / "elsewhere").mkdir()
    rocket.rename(tmp_path / "elsewhere" / "launch.mp4")
    reports = [library.index(tmp_path / "elsewhere"), library.index(folder)]
    assert [(report.indexed, report.recognised) for report in reports] == [(0, 1), (0, 2)]
    assert listed(library) == {"pet.mp4": False, "drink.mp4": False, "launch.mp4": False}
    assert library.status().videos == 3


def test_an_edit_is_seen_at_the_same_size_and_time(library, folder):
    path = write(folder / "a.avi", still("cat", 1), 25, "rawvideo")
    library.index(folder)
    before = path.stat()
    write(path, still("rocket", 1), 25, "rawvideo")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size
    assert library.index(folder).indexed == 1
    (hit,) = library.search("a rocket on its launch pad")
    assert not hit.weak


def test_deleting_one_file_and_editing_another(library, folder):
    cat, coffee, _ = fill(folder)
    library.index(folder)
    cat.unlink()
    write(coffee, pan("bricks", 1))
    report = library.index(folder)
    assert (report.indexed, report.removed, report.offline) == (1, 1, 0)
    assert listed(library) == {"coffee.mp4": False, "rocket.mp4": False}
    assert library.status().videos == 2


@pytest.mark.parametrize("mount_point_stays", [True, False])
def test_an_unplugged_disk_loses_nothing(mount_point_stays, library, folder, tmp_path):
    fill(folder)
    library.index(folder)
    folder.rename(tmp_path / "unplugged")
    if mount_point_stays:
        folder.mkdir()
    assert library.index(folder).offline == 3
    assert list(listed(library).values()) == [True] * 3
    assert library.thumbnail(library.search("a cat")[0]).startswith(b"\xff\xd8")
    (tmp_path / "unplugged").rename(folder)
    assert library.index(folder).unchanged == 3
    assert list(listed(library).values()) == [False] * 3


def test_an_empty_mount_point_inside_a_folder_loses_nothing(library, folder, tmp_path):
    fill(folder)
    fill(folder / "disk", ["bricks", "astronaut"])
    library.index(folder)
    (folder / "disk").rename(tmp_path / "unplugged")
    (folder / "disk").mkdir()
    assert library.index(folder).offline == 2


def test_two_cards_with_the_same_names_take_turns(library, tmp_path):
    mount = tmp_path / "mount"
    for card, subjects in {"a": ["cat", "coffee"], "b": ["rocket", "bricks"]}.items():
        for number, subject in enumerate(subjects):
            write(tmp_path / card / f"C000{number}.MP4", pan(subject, 0.6))
    time.sleep(0.2)  # The cards were written before they are read.
    for card, decoded in [("a", 2), ("b", 2), ("a", 0)]:
        (tmp_path / card).rename(mount)
        assert library.index(mount).indexed == decoded
        assert library.search("a cat")[0].offline == (card == "b")
        mount.rename(tmp_path / card)
    assert (library.status().videos, library.status().offline) == (4, 2)


def test_move_follows_a_disk(library, folder, tmp_path):
    fill(folder)
    library.index(folder)
    shutil.copytree(folder, tmp_path / "new")
    shutil.rmtree(folder)
    with pytest.raises(MissingFileError):
        library.move(folder, tmp_path / "typo")
    assert library.move(folder, tmp_path / "new") == 3
    assert library.search("a cat")[0].path == tmp_path / "new" / "cat.mp4"
    assert library.index(tmp_path / "new").unchanged == 3


def test_remove_forgets_thumbnails_and_touches_no_video(library, folder):
    cat, *_ = fill(folder)
    library.index(folder)
    piece = library.thumbnail(library.search("a cat")[0])[1000:1040]

    def is_stored():
        return any(piece in path.read_bytes() for path in library.path.rglob("*") if path.is_file())

    assert is_stored()
    assert library.remove(cat) == 1
    assert not is_stored()
    assert cat.exists()
    assert set(listed(library)) == {"coffee.mp4", "rocket.mp4"}
    assert library.remove(folder) == 2
    assert library.index(folder).indexed == 3


@pytest.mark.parametrize("poll", [False, True])
def test_watch_catches_up_waits_for_growth_and_follows_changes(poll, library, folder, tmp_path):
    cat, coffee, _ = fill(folder)
    stop, reports = threading.Event(), []
    watcher = threading.Thread(target=lambda: reports.extend(library.watch(folder, poll=poll, stop=stop)))

    def held():
        try:
            return {path.name for path in library.videos()}
        except LibraryError:
            return set()

    watcher.start()
    try:
        wait_for(lambda: len(held()) == 3)
        content = write(tmp_path / "new.mkv", pan("bricks", 2)).read_bytes()
        with (folder / "new.mkv").open("wb", buffering=0) as file:
            for at in range(0, len(content), len(content) // 8):
                file.write(content[at : at + len(content) // 8])
                stop.wait(0.4)
        cat.rename(folder / "pet.mp4")
        coffee.unlink()
        wait_for(lambda: held() == {"pet.mp4", "rocket.mp4", "new.mkv"})
    finally:
        stop.set()
        watcher.join()
    assert sum(report.indexed for report in reports) == 4
    assert not any(report.failed or report.warnings for report in reports)
