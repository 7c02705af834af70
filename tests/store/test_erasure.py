import json
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
from footage import pan, photo, run, write
from PIL import Image

from shotseek.fs import placeholders
from shotseek.indexing import scan
from shotseek.store.leases import leased_manifest

READ = """import sys, pathlib
from shotseek.store.leases import leased_manifest
with leased_manifest(pathlib.Path(sys.argv[1])):
    print(flush=True)
    sys.stdin.read()"""


@pytest.fixture
def secret(library, folder, shared_pool):
    """One of twelve videos, and a function that counts the library's files that hold its name or picture."""
    path = write(folder / "secret-name.mp4", pan("astronaut", 0.4, size=(160, 120)))
    for number in range(11):
        write(folder / f"{number}.mp4", pan("bricks", 0.04 * (number + 1), size=(64, 48)))
    library.index(folder)
    library.index(path, stereo="none")
    picture = library.thumbnail(library.search("an astronaut")[0])[700:760]

    def traces():
        contents = [file.read_bytes() for file in library.path.rglob("*") if file.is_file()]
        return sum(b"secret-name" in content for content in contents), sum(picture in content for content in contents)

    assert all(traces())
    return path, traces


@pytest.mark.parametrize("how", ["remove", "delete", "exclude"])
def test_a_forgotten_video_leaves_no_trace_even_after_a_killed_search(how, secret, library, folder):
    path, traces = secret
    reader = subprocess.Popen([sys.executable, "-c", READ, library.path], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    reader.stdout.readline()
    reader.kill()
    reader.communicate()
    if how == "delete":
        path.unlink()
    library.remove(path) if how == "remove" else library.index(folder, exclude=["secret-*"] * (how == "exclude"))
    assert (traces(), library.status().erased, library.status().videos) == ((0, 0), True, 11)


def test_remove_says_when_it_cannot_erase_yet(secret, library, folder):
    path, traces = secret
    with leased_manifest(library.path):
        done = run("remove", path, "--json")
    assert (json.loads(done.stdout), "not erased yet" in done.stderr) == ({"removed": 1, "erased": False}, True)
    assert library.index(folder / "0.mp4").unchanged == 1
    assert traces() == (0, 0)


def test_libraries_and_caches_are_closed_to_other_accounts(library, videos, tmp_path, model):
    library.index(videos / "2019")
    old = [tmp_path / name for name in ("data/shotseek", "data/shotseek/library", "cache/shotseek")]
    for folder in old:
        folder.mkdir(0o755, parents=True)
    own = {"XDG_DATA_HOME": tmp_path / "data", "XDG_CACHE_HOME": tmp_path / "cache", "SHOTSEEK_LIBRARY": ""}
    run("status", status=1, env=os.environ | own)
    assert {folder.stat().st_mode & 0o777 for folder in (library.path, *old)} == {0o700}


def test_no_output_overwrites_unasked(indexed, videos, tmp_path):
    query, sheet, own = tmp_path / "query.png", tmp_path / "sheet.png", ["--library", indexed.path]
    Image.fromarray(photo("cat")).save(query)
    before = query.read_bytes()
    sheet.write_text("mine")
    (tmp_path / "metrics.json").write_text("mine")
    assert "--force" in run("search", "cat", "--sheet", sheet, *own, status=1).stderr
    assert "--force" in run("eval", videos, "--report", tmp_path, *own, status=1).stderr
    run("search", "--image", query, "--sheet", query, "--force", *own, status=2)
    assert (query.read_bytes(), sheet.read_text()) == (before, "mine")
    run("search", "cat", "--sheet", sheet, "--force", *own)
    assert sheet.read_bytes().startswith(b"\x89PNG")


def test_cloud_placeholders_are_counted_and_keep_their_records(library, folder, monkeypatch):
    paths = [write(folder / f"{name}.mp4", pan(name, 0.4)) for name in ("cat", "coffee", "rocket", "bricks")]
    library.index(folder)
    paths[0].rename(folder / ".cat.mp4.icloud")
    evicted = {write(path, pan("astronaut", 0.4)).stat().st_ino for path in (paths[1], folder / "new.mp4")}

    def on_a_mac(status):
        return placeholders.is_placeholder(SimpleNamespace(st_flags=0x40000000 * (status.st_ino in evicted)))

    monkeypatch.setattr(scan, "is_placeholder", on_a_mac)
    report = library.index(folder)
    assert (report.placeholders, report.indexed, report.removed, report.failed) == (3, 0, 0, [])
    assert sorted(library.videos()) == sorted(paths)
    assert placeholders.is_placeholder(SimpleNamespace(st_file_attributes=0x400020))
