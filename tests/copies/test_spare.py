import json
import os
import random
import shutil

import av
import cv2
import numpy as np
import pytest
from footage import decode, photo, remux, run, sample_clip, serving, still, tune, wait_for, write

from shotseek import Library
from shotseek.copies import proof
from shotseek.copies.files import Sighting

SIZE = (320, 180)
FINE = {"crf": "14"}
pytestmark = pytest.mark.usefixtures("shared_pool")


@pytest.fixture(scope="module")
def scene():
    return decode(sample_clip("bigbuckbunny"), *SIZE)[20:95]


def sized(frames, size):
    return [
        cv2.resize(frame, size, interpolation=cv2.INTER_AREA if size < SIZE else cv2.INTER_CUBIC) for frame in frames
    ]


def spares(library, *folders):
    library.index(folders)
    return {spare.path.name: spare.kept.name for spare in library.spares()}


def differences(library, name):
    return "; ".join(
        next(m for group in library.copy_groups() for m in group.members if m.path.name == name).differences
    )


def painted(frames, first=0, last=None, box=(150, 90, 8, 20)):
    left, top, width, height = box
    frames = [frame.copy() for frame in frames]
    for frame in frames[first:last]:
        frame[top : top + height, left : left + width] = 255 * (frame[top, left].mean() < 128)
    return frames


def test_remuxes_and_lesser_encodings_are_spare_beside_the_original(library, folder, scene):
    original = write(folder / "original.mp4", scene, options={"crf": "20"}, sound=tune(1))
    seen = decode(original)
    copies = [
        shutil.copy(original, folder / "same.mp4"),
        remux(original, folder / "remux.mkv"),
        remux(original, folder / "broadcast.ts"),
        write(folder / "silent.mp4", seen, options={"crf": "26"}),
        write(folder / "shorter.mp4", seen[:50], options={"crf": "26"}, sound=tune(1)[:96000]),
        write(folder / "smaller.mp4", sized(seen, (160, 90)), sound=tune(1)),
    ]
    assert spares(library, folder) == {path.name: "original.mp4" for path in copies}
    (group,) = library.copy_groups()
    assert (group.members[0].path, group.members[0].frees) == (original, 0)
    assert sum(member.frees for member in group.members) == sum(path.stat().st_size for path in copies)
    assert "keep, best" in run("copies").stdout.splitlines()[1]
    assert run("copies", "--spare").stdout.splitlines() == sorted(map(str, copies))
    assert json.loads(run("copies", "--spare", "--json").stdout)[0] == {"path": str(copies[2]), "kept": str(original)}


def tagged(**tags):
    return {"prepare": lambda output, _: output.metadata.update(tags)}


def hdr(_, stream):
    stream.codec_context.color_trc = 18


MASTERS = {
    "has sound": {"sound": tune(1)},
    "10 bits": {"layout": "yuv420p10le"},
    "finer colour": {"layout": "yuv444p"},
    "recording date": tagged(creation_time="2019-06-01T10:00:00Z"),
    "location": tagged(location="+48.8577+002.2950/"),
}


@pytest.mark.parametrize("lack", MASTERS)
def test_a_file_that_has_more_is_not_spare_beside_a_finer_picture(lack, library, folder, scene):
    write(folder / "finer.mp4", scene, options=FINE, sound=0 * tune(1))
    write(folder / "master.mp4", scene, options={"crf": "26"}, **MASTERS[lack])
    assert spares(library, folder) == {}
    assert lack in differences(library, "master.mp4")
    assert lack in run("copies").stdout
    assert lack in str(json.loads(run("copies", "--json").stdout)[0]["differences"])


def with_tracks(path, scene, *, cameras=1, tunes=(), subtitles=False, crf=14):
    """A Matroska file. Its second camera shows the scene backwards."""
    parts = [write(path.with_name(f".{n}.mp4"), scene[:: 1 - 2 * n], options={"crf": str(crf)}) for n in range(cameras)]
    parts += [write(path.with_name(f".t{seed}.mp4"), scene[:2], sound=tune(seed)) for seed in tunes]
    if subtitles:
        parts.append(path.with_name(".words.srt"))
        parts[-1].write_text("1\n00:00:00,500 --> 00:00:02,000\nHello\n")
    with av.open(path, "w") as output:
        tracks = [(source := av.open(part), source.streams[-1]) for part in parts]
        copies = [output.add_stream_from_template(track) for _, track in tracks]
        for (source, track), copy in zip(tracks, copies, strict=True):
            for packet in source.demux(track):
                if packet.size:
                    packet.stream = copy
                    output.mux(packet)
    return path


@pytest.mark.parametrize(
    ("more", "lack"),
    [
        ({"tunes": [1, 2]}, "sound"),
        ({"tunes": [2]}, "other sound"),
        ({"tunes": [1], "subtitles": True}, "subtitles"),
        ({"tunes": [1], "cameras": 2}, "video tracks"),
    ],
)
def test_every_track_must_be_held(more, lack, tmp_path, scene):
    kept = with_tracks(tmp_path / "kept.mkv", scene, tunes=[1])
    assert proof.prove(kept, with_tracks(tmp_path / "plain.mkv", scene, tunes=[1], crf=26), 0).differences == []
    assert lack in str(proof.prove(kept, with_tracks(tmp_path / "more.mkv", scene, **more, crf=26), 0).differences)


def test_hdr_transparency_and_frame_rate_are_held_too(tmp_path, scene):
    kept = write(tmp_path / "kept.mp4", scene[:20], options=FINE, layout="yuv444p10le")
    clear = [av.VideoFrame.from_ndarray(np.dstack([frame, frame[..., 0]]), "rgba") for frame in scene[:20]]
    for lack, path in {
        "has HDR": write(tmp_path / "hdr.mp4", scene[:20], layout="yuv420p10le", prepare=hdr),
        "has transparency": write(tmp_path / "alpha.mkv", clear, codec="ffv1", layout="yuva420p"),
        "has a higher frame rate": write(tmp_path / "fast.mp4", np.repeat(scene[:20], 2, axis=0), 50),
    }.items():
        assert lack in proof.prove(kept, path, 0).differences


def damaged(path, how):
    content = bytearray(path.read_bytes())
    middle = len(content) // 2
    if how == "cut":
        del content[middle * 3 // 2 :]
    else:
        content[middle : middle + 2000] = b"U" * 2000
    path.write_bytes(content)
    return path


def sepia(frames):
    return [np.uint8(frame.mean(axis=2, keepdims=True) * [1, 0.85, 0.65]) for frame in frames]


def pixelated(frames):
    frames = [frame.copy() for frame in frames]
    for frame in frames:
        frame[60:108, 130:178] = cv2.resize(cv2.resize(frame[60:108, 130:178], (4, 4)), (48, 48), interpolation=0)
    return frames


EDITS = {
    "mirrored": lambda frames: [np.ascontiguousarray(frame[:, ::-1]) for frame in frames],
    "marked for a moment": lambda frames: painted(frames, 30, 33),
    "pixelated": pixelated,
    "blurred": lambda frames: [cv2.GaussianBlur(frame, (0, 0), 1.5) for frame in frames],
    "sepia": sepia,
    "cropped": lambda frames: sized([frame[4:-4, 8:-8] for frame in frames], SIZE),
    "upscaled": lambda frames: sized(frames, (640, 360)),
    "encoded again": lambda frames: frames,
}


@pytest.mark.parametrize("edit", EDITS)
def test_a_master_is_never_spare_beside_a_larger_file_made_from_it(edit, tmp_path, scene):
    master = write(tmp_path / "master.mp4", scene[:40])
    assert proof.prove(write(tmp_path / "made.mp4", EDITS[edit](decode(master)), options=FINE), master, 0).differences


@pytest.mark.parametrize("seed", range(3))
def test_whatever_is_done_to_copies_no_spare_file_holds_anything_of_its_own(seed, library, folder, scene):
    """Each file's worth is known by how it was made: its edit, its sound, and how many generations it has lost."""
    rng, worth = random.Random(seed), {}
    original = write(folder / "0.mp4", scene[seed * 10 :][:50], options={"crf": "20"}, sound=tune(0, 2))
    worth[original] = (None, 0, 0)
    for number in range(1, 12):
        source, path = rng.choice([path for path in worth if worth[path]]), folder / f"{number}.mp4"
        edit, sound, generation = worth[source]
        match rng.choice(["copy", "link", "symlink", "damage", "edit", "degrade", "degrade", "dub"]):
            case "copy" | "damage" as how:
                shutil.copy(source, path)
                worth[path] = worth[source] if how == "copy" else damaged(path, "scratch") and None
            case "link" | "symlink" as how:
                path.hardlink_to(source.resolve()) if how == "link" else path.symlink_to(source)
                worth[path] = worth[source]
            case how:
                name = rng.choice(list(EDITS)[:6]) if how == "edit" else None
                sound = number if how == "dub" else sound
                frames = EDITS[name or "encoded again"](decode(source))
                write(path, frames, options={"crf": str(rng.randrange(14, 30))}, sound=tune(sound, 2))
                worth[path] = (edit if name is None else (edit, name), sound, generation + 1)
        os.utime(path, (age := rng.randrange(10**9), age))
    library.index(sorted(worth))
    found = library.spares()
    for spare in found:
        assert spare.kept not in {other.path for other in found}
        assert not spare.kept.is_symlink() and not spare.kept.samefile(spare.path)
        assert worth[spare.kept] and worth[spare.kept][:2] == worth[spare.path][:2]
        assert worth[spare.path][2] > 0 or worth[spare.kept][2] == 0


@pytest.mark.parametrize("how", ["cut", "scratch"])
def test_a_damaged_file_is_kept_for_nothing(how, library, folder, scene):
    broken = damaged(write(folder / "broken.mkv", scene, options=FINE), how)
    shutil.copy(broken, folder / "broken too.mkv")
    write(folder / "whole.mp4", scene[:40], options={"crf": "26"})
    assert spares(library, folder) == {}


def test_links_are_no_second_copy(library, folder, scene, tmp_path):
    real = write(folder / "Videos" / "wedding.mp4", scene[:30])
    (folder / "Favourites").mkdir()
    (folder / "Favourites" / "best.mp4").symlink_to(real)
    (folder / "Favourites" / "hard.mp4").hardlink_to(real)
    library.index(folder / "Favourites")
    assert spares(library, folder / "Videos") == {}
    (folder / "Videos").rename(tmp_path / "disk")
    (folder / "Videos").symlink_to(tmp_path / "disk")
    assert spares(library, tmp_path / "disk") == {}
    assert library.spares(tmp_path / "disk" / "wedding.mp4") == []


def test_two_spellings_or_two_mounts_of_one_file_are_one_file():
    def seen(path, device="1", inode="", ctime=5):
        return Sighting(path, False, device, inode, 100, 10**18, 10**18 + ctime * 10**9)

    assert seen("/a/Café.mp4", inode="1").may_be(seen("/A/cafe\u0301.MP4", inode="2"))
    assert seen("/smb/a.mp4", "1", "7").may_be(seen("/nfs/a.mp4", "2", "9"))
    assert not seen("/a.mp4", inode="1").may_be(seen("/b.mp4", inode="2"))
    assert not seen("/smb/a.mp4").may_be(seen("/smb/b.mp4", ctime=60))


def test_a_file_that_is_offline_or_edited_takes_no_part(library, folder, scene, tmp_path):
    master = write(tmp_path / "disk" / "master.mp4", scene, options=FINE)
    small = write(folder / "small.mp4", sized(decode(master), (160, 90)))
    assert spares(library, folder, master.parent) == {"small.mp4": "master.mp4"}
    for away in (master, small):
        away.rename(tmp_path / "away")
        assert library.spares() == []
        (tmp_path / "away").rename(away)
    assert len(library.spares()) == 1
    before = master.stat()
    os.utime(damaged(master, "scratch"), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert library.spares() == []


def test_a_verdict_is_remembered(library, folder, scene, monkeypatch):
    write(folder / "small.mp4", sized(decode(write(folder / "master.mp4", scene)), (160, 90)))
    library.index(folder)
    found = library.copies()
    monkeypatch.setattr(proof, "prove", None)
    assert Library(library.path).copies() == found
    assert found[0].spare.name == "small.mp4"


def test_among_equals_the_original_is_kept_and_linked_to(library, folder, scene):
    first = write(folder / "Backup" / "a.mp4", scene[:30])
    for age, name in enumerate(["a copy.mp4", "old.mp4", "new.mp4", "Masters/z.mp4"]):
        (folder / name).parent.mkdir(exist_ok=True)
        os.utime(shutil.copy(first, folder / name), (age, age))
    assert set(spares(library, folder).values()) == {"old.mp4"}
    assert library.search("a rabbit")[0].path.name == "old.mp4"
    assert len(run("copies", "--spare", "--prefer", folder / "Masters").stdout.splitlines()) == 4
    assert {spare.kept.name for spare in library.spares()} == {library.search("a rabbit")[0].path.name} == {"z.mp4"}
    assert "z.mp4" in library.render(library.search("a rabbit"), "edl", weak=True)
    run("copies", "--prefer", "")
    assert library.status().preferred == []


def test_episodes_with_one_cover_and_days_of_one_camera_are_no_copies(library, folder):
    for seed in (1, 2):
        write(folder / f"episode {seed}.mp4", still("astronaut", 4, size=SIZE), sound=tune(seed, 4))
        noise = np.random.default_rng(seed).normal(0, 1.5, (40, 180, 320, 1))
        day = list(np.clip(photo("motorcycle", *SIZE) + noise, 0, 255).astype(np.uint8))
        write(folder / f"day {seed}.mp4", painted(day, 20, 20 + 4 * (seed - 1)), 5, options={"crf": str(22 + seed)})
    library.index(folder)
    assert library.copies() == []


def test_talks_over_one_loop_are_not_whole_copies_but_a_dub_is(library, folder, scene):
    for seed in (1, 2):
        write(folder / f"dub {seed}.mp4", scene, sound=tune(seed))
        write(folder / f"talk {seed}.mp4", decode(sample_clip("bikes"), *SIZE)[76:126] * 3, sound=tune(seed, 6))
    assert spares(library, folder) == {}
    assert {(copy.a.path.name[:3], copy.kind) for copy in library.copies()} == {("dub", "whole"), ("tal", "partial")}


def test_the_server_withdraws_advice_when_the_kept_file_goes(library, folder, scene):
    kept = write(folder / "a.mp4", scene[:30])
    shutil.copy(kept, folder / "b.mp4")
    library.index(folder)
    with serving() as (_, client):
        (group,) = wait_for(lambda: client.get("/api/copies").json()["groups"])
        assert [member["covered_by"] for member in group["members"]] == [None, str(kept)]
        kept.unlink()
        answer = client.get("/api/copies").json()
        assert [member["covered_by"] for member in answer["groups"][0]["members"]] == [None, None]
        assert answer["outdated"]
