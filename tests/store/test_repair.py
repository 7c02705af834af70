import os
import shutil
import subprocess
from pathlib import Path

import pytest
from footage import command, need, pan, run, write

from shotseek import Library
from shotseek.errors import DamagedLibraryError
from shotseek.indexing import update
from shotseek.store import checksums, files, maintenance
from shotseek.store.manifest import read_manifest

QUERIES = ("a cat", "a rocket", "a cup of coffee")


def answers(library):
    hits = [hit for text in QUERIES for hit in library.search(text)]
    return [(hit.path, hit.start, hit.end, round(hit.score, 3)) for hit in hits], library.thumbnails(hits)


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    """Three videos from two runs, so that tables have several files. One table has indexes."""
    root = tmp_path_factory.mktemp("good")
    library = Library(root / "library")
    for name, frames in {
        "a/cat": pan("cat", 1),
        "a/two": pan("coffee", 1) + pan("bricks", 1),
        "b/rocket": pan("rocket", 1),
    }.items():
        write(root / "videos" / f"{name}.mp4", frames)
    library.index(root / "videos" / "a")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(maintenance, "INDEXED_ROWS", 4)
        library.index(root / "videos" / "b")
    return root


def empty(path):
    path.write_bytes(b"")


def zero_a_part(path):
    """Its modification time stays, as after a fault of the disk."""
    content, before = bytearray(path.read_bytes()), path.stat()
    first = next(at for at in range(len(content) // 3, len(content)) if content[at])
    content[first : first + 64] = bytes(len(content[first : first + 64]))
    path.write_bytes(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("harm", [empty, zero_a_part, Path.unlink])
def test_damage_to_any_one_file_is_named_and_mended(harm, good, tmp_path, shared_pool):
    expected = answers(Library(good / "library"))
    names = [path.relative_to(good / "library") for path in (good / "library").rglob("*") if path.is_file()]
    names = [name for name in names if not name.name.startswith("writer.")]
    assert len(names) > 30
    for number, name in enumerate(names):
        library = Library(shutil.copytree(good / "library", tmp_path / str(number)))
        harm(library.path / name)
        assert library.path / name in [problem.path for problem in library.check().damage]
        if name.parts[0] != "backup":
            with pytest.raises(DamagedLibraryError, match="run shotseek check --repair"):
                library.index(good / "videos")
        report = library.check(repair=True)
        holds_rows = "data" in name.parts and not name.parts[0].startswith(("files", "videos"))
        assert report.redo in ((1, 2) if holds_rows else (0,)), name
        assert len(library.thumbnails(library.latest(3))) == 3
        assert (library.check().damage, library.index(good / "videos").indexed) == ([], report.redo)
        assert answers(library) == expected, name


def test_the_commands_say_what_to_run(good, library):
    shutil.copytree(good / "library", library.path)
    assert run("check").stdout == "The library is whole.\n"
    shutil.rmtree(next(library.path.glob("semantic-*")))
    for words in (["status"], ["search", "cat"], ["copies"], ["index", good / "videos"], ["remove", good / "videos"]):
        assert run(*words, status=1).stderr.endswith("run shotseek check --repair\n")
    assert ".manifest: missing" in run("check", status=1).stdout
    assert "3 videos lost" in run("check", "--repair").stdout
    assert run("index", good / "videos").stdout.startswith("Indexed 3 videos")
    run("check")


@pytest.mark.parametrize(
    "pattern", ["library.json", "semantic-*/data/*", "motion-*/_versions/*.manifest", "fits/depth*"]
)
def test_a_library_of_format_1_is_mended_too(pattern, tmp_path):
    library = Library(shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "old"))
    empty(next(library.path.glob(pattern)))
    assert library.check(repair=True).redo == 2 * ("-*" in pattern)
    assert (library.check().damage, library.status().videos) == ([], 2)
    assert len(library.rows(library.latest(1)[0], "stereo")["time"]) > 0


class Disk:
    """Knows which files and names have been flushed, and so what a power cut would leave."""

    def __init__(self, folder, outcomes):
        self.folder, self.outcomes, self.cuts = folder, outcomes, []
        self.contents, self.held = {}, []
        for path in filter(Path.is_file, folder.rglob("*")):
            self.keep(path)
        self.names = {path: self.listing(path) for path in (folder, *folder.rglob("*")) if path.is_dir()}

    @staticmethod
    def listing(folder):
        return {path.name: None if path.is_dir() else path.stat().st_ino for path in folder.iterdir()}

    def flush(self, path):
        self.cut()
        if path.is_dir():
            self.names[path] = self.listing(path)
        else:
            self.keep(path)

    def keep(self, path):
        """The file stays open, so that no other is given its inode."""
        self.held.append(path.open("rb"))
        self.contents[path.stat().st_ino] = path.read_bytes()

    def cut(self):
        """The two extremes: only flushed names survive, or every name does, with no bytes that were not flushed."""
        for all_names in (False, True):
            self.cuts.append(self.outcomes / str(len(self.cuts)))
            self.copy(self.folder, self.cuts[-1], all_names)

    def copy(self, source, target, all_names):
        target.mkdir(parents=True)
        for name, inode in (self.listing(source) if all_names else self.names.get(source, {})).items():
            if inode is None:
                self.copy(source / name, target / name, all_names)
            else:
                (target / name).write_bytes(self.contents.get(inode, b""))


def test_a_power_cut_at_any_point_of_a_commit_leaves_a_whole_library(
    good, library, folder, tmp_path, monkeypatch, shared_pool
):
    shutil.copytree(good / "library", library.path)
    new = write(folder / "new.mp4", pan("astronaut", 1))
    disk = Disk(library.path, tmp_path / "cuts")
    with monkeypatch.context() as patch:
        for module in (files, checksums):
            patch.setattr(module, "flush", disk.flush)
        library.index(new)
        library.remove(good / "videos" / "b")
    disk.cut()
    counts = []
    for cut in disk.cuts:
        assert Library(cut).check().damage == [], cut
        counts.append(Library(cut).status().videos)
    assert [count for before, count in zip([0, *counts[::2]], counts[::2], strict=False) if count != before] == [
        3,
        4,
        3,
    ]
    for cut in disk.cuts[1::14]:
        Library(cut).index(new)
        assert Library(cut).search("an astronaut")[0].path == new
    for file in disk.held:
        file.close()


def test_a_disk_without_hard_links_holds_a_library(library, videos, tmp_path):
    need(shutil.which("strace"), "no strace")
    refuse = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-o",
        tmp_path / "trace",
        "-e",
        "trace=link,linkat",
        "-e",
        "inject=link,linkat:error=EPERM",
    ]
    for words in (["index", videos / "2019", videos / "2021"], ["remove", videos / "2021"], ["check"]):
        subprocess.run([*refuse, *command(*words)], check=True)
    assert [hit.path.name for hit in library.search("a cat")] == ["cat.mp4"]


def test_only_our_own_files_are_ever_deleted(good, library):
    shutil.copytree(good / "library", library.path)
    names = [
        "mine.lance/data/a.lance",
        "fits/a.npz",
        "pending/a.zip",
        "readers/a",
        "backup/a",
        "videos.lance/data/a.txt",
    ]
    for name in names:
        (library.path / name).parent.mkdir(parents=True, exist_ok=True)
        (library.path / name).write_text("mine")
    update.remove(library.path, [good / "videos"], only_offline=False)
    assert not read_manifest(library.path).unerased
    assert [(library.path / name).read_text() for name in names] == ["mine"] * len(names)
