import shutil

import cv2
import numpy as np
import pytest
from footage import decode, pan, photo, sample_clip, still, write
from hypothesis import given
from hypothesis import strategies as st

from shotseek import Library
from shotseek.channels.fingerprint.sequence import pack, unpack

SIZE = (320, 180)
pytestmark = pytest.mark.usefixtures("shared_pool")


def sized(frames, size=SIZE):
    return [cv2.resize(np.ascontiguousarray(frame), size, interpolation=cv2.INTER_AREA) for frame in frames]


def stamped(frame):
    frame = cv2.rectangle(frame.copy(), (20, 15), (110, 60), (255, 0, 0), -1)
    return cv2.putText(frame, "a caption", (100, 250), cv2.FONT_HERSHEY_SIMPLEX, 1.5, (255, 255, 255), 4)


EDITS = {
    "recompressed": lambda frames: sized(frames, (128, 72)),
    "recoloured": lambda frames: [
        np.clip(0.9 * f.mean(axis=2, keepdims=True) + 0.3 * f, 0, 255).astype(np.uint8) for f in frames
    ],
    "dark": lambda frames: [f // 5 for f in frames],
    "bars": lambda frames: [np.pad(f, [(70, 70), (0, 0), (0, 0)]) for f in frames],
    "logo": lambda frames: [stamped(f) for f in frames],
    "mirrored": lambda frames: [f[:, ::-1] for f in frames],
    "turned": lambda frames: [np.rot90(f) for f in frames],
    "cropped": lambda frames: [f[20:238, 100:612] for f in frames],
    "faster": lambda frames: [frames[int(i)] for i in np.arange(0, len(frames), 1.5)],
    "slower": lambda frames: [frames[int(i)] for i in np.arange(0, len(frames), 0.75)],
}


@pytest.fixture(scope="module")
def bikes():
    return decode(sample_clip("bikes"))


@pytest.fixture(scope="module")
def bunny():
    return decode(sample_clip("bigbuckbunny"), 640, 360)


def copies_among(library, folder, videos):
    for name, frames in videos.items():
        write(folder / f"{name}.mp4", frames)
    library.index(folder)
    return library.copies()


@pytest.mark.parametrize("edit", EDITS)
def test_a_few_edited_seconds_are_traced_to_their_source(edit, indexed, bikes, folder):
    excerpt = sized(EDITS[edit](bikes[100:200]))
    path = write(folder / "query.mp4", pan("bricks", 2, size=SIZE) + excerpt + still("bricks", 1, size=SIZE))
    (copy,) = indexed.copies(path)
    assert (copy.a.path, copy.b.path.name, copy.kind) == (path, "bikes.mp4", "partial")
    assert (copy.a.start, copy.a.end, copy.b.start, copy.b.end) == pytest.approx(
        (2, 2 + len(excerpt) / 25, 4, 8), abs=0.3
    )


def test_a_clip_or_frame_finds_its_second_before_look_alikes(library, folder, bunny, tmp_path):
    write(folder / "source.mp4", sized(bunny))
    write(folder / "backwards.mp4", sized(bunny[::-1]))
    library.index(folder)
    hit = library.search(clip=write(tmp_path / "query.mp4", sized(bunny[40:100], (160, 90))))[0]
    assert (hit.path.name, hit.time) == ("source.mp4", pytest.approx(1.6, abs=0.15))
    assert library.search(image=bunny[50], path="source.mp4")[0].time == pytest.approx(2, abs=0.15)


def walk(start, height, seed):
    """A fixed, noisy camera, and someone who crosses its view."""
    rng, frames = np.random.default_rng(seed), []
    for number in range(200):
        frame = photo("motorcycle", *SIZE).copy()
        if 0 <= (x := 6 * (number - start)) < 280:
            frame[height : height + 60, x : x + 40] = photo("astronaut", 40, 60)
        frames.append(np.clip(frame + rng.normal(0, 4, (180, 320, 1)), 0, 255).astype(np.uint8))
    return frames


def slides(*texts):
    frames = []
    for text in texts:
        slide = cv2.rectangle(np.full((360, 640, 3), 250, np.uint8), (0, 0), (640, 70), (20, 60, 140), -1)
        cv2.putText(slide, "Quarterly review", (30, 48), cv2.FONT_HERSHEY_SIMPLEX, 1.2, (255, 255, 255), 2)
        frames += [cv2.putText(slide, text, (40, 190), cv2.FONT_HERSHEY_SIMPLEX, 0.9, (0, 0, 0), 2)] * 75
    return frames


def take(row):
    frames = pan("motorcycle", 4, size=SIZE)
    for number, frame in enumerate(frames):
        frame[row : row + 60, 60 + number : 110 + number] = photo("astronaut", 50, 60)
    return frames


def framed(name):
    """Colour bars, black, and a fade to an upright picture with blurred sides."""
    bars = cv2.resize(
        np.uint8([[[192 * (i >> b & 1) for b in range(3)] for i in range(7, 0, -1)]]), SIZE, interpolation=0
    )
    frames = []
    for number, picture in enumerate(pan(name, 3, size=(100, 180))):
        frame = cv2.blur(cv2.resize(picture, SIZE), (41, 41))
        frame[:, 110:210] = picture
        frames.append((frame * min(1, number / 25)).astype(np.uint8))
    return [bars] * 60 + [bars * 0] * 60 + frames


@pytest.mark.parametrize(
    "make",
    [
        lambda: (walk(30, 100, 1), walk(120, 40, 2)),
        lambda: (walk(-99, 0, 1), walk(-99, 0, 2)),
        lambda: (
            slides("Sales rose in March", "Costs fell by 12%"),
            slides("Sales fell in April", "Costs rose by 17%"),
        ),
        lambda: (take(30), take(75)),
        lambda: (framed("cat"), framed("coffee")),
    ],
    ids=["two hours of one camera", "two empty hours", "slides", "two takes", "bars, black and layout"],
)
def test_what_only_looks_alike_is_no_copy(make, library, folder):
    assert copies_among(library, folder, dict(enumerate(make()))) == []


def test_still_and_very_short_videos_are_matched(library, folder, bunny):
    deck = slides("Sales rose in March", "Costs fell by 12%")
    videos = {
        "deck": deck,
        "deck-small": sized(deck, (480, 270)),
        "blink": bunny[30:50],
        "blink-small": sized(bunny[30:50]),
    }
    found = copies_among(library, folder, videos)
    assert [(*sorted([c.a.path.stem, c.b.path.stem]), c.kind) for c in found] == [
        ("blink", "blink-small", "whole"),
        ("deck", "deck-small", "whole"),
    ]


def test_an_intro_in_many_episodes_is_one_group_of_just_that_range(library, folder, bikes):
    rng = np.random.default_rng(0)

    def story():
        scene = cv2.resize(rng.integers(0, 255, (9, 24, 3), np.uint8), (240, 90), interpolation=cv2.INTER_CUBIC)
        return [np.ascontiguousarray(scene[:, x : x + 160]) for x in range(50)]

    found = copies_among(library, folder, {number: sized(bikes[76:137], (160, 90)) + story() for number in range(24)})
    assert len(found) <= 6 * 24
    (group,) = library.copy_groups()
    assert len(group.members) == 24
    for member in group.members:
        assert (member.start, member.end, member.frees) == pytest.approx((0, 2.44, 0), abs=0.15)
    assert len(library.copies(folder / "0.mp4")) == 23


def test_identical_means_the_bytes_as_they_are_now(library, folder):
    first = write(folder / "a.mp4", pan("cat", 1))
    second = shutil.copy(first, folder / "b.mp4")
    library.index(folder)
    assert [(copy.a.path, copy.b.path, copy.kind) for copy in library.copies(second)] == [(second, first, "identical")]
    with second.open("r+b") as file:
        file.seek(3000)
        file.write(b"edited")
    assert Library(library.path).copies() == []


@given(st.integers(0, 2**32 - 1), st.integers(1, 9), st.integers(1, 255))
def test_packed_pictures_come_back_within_half_a_step(seed, count, spread):
    pictures = 255 - np.random.default_rng(seed).integers(0, spread + 1, (count, 32, 32)).astype(np.uint8)
    packed = pack(pictures)
    assert np.abs(unpack(packed).astype(int) - pictures).max() <= packed[0] / 2 <= 7


def test_two_files_that_were_skimmed_at_other_instants(library, folder):
    frames = decode(sample_clip("bigbuckbunny"))
    for name, first in {"long": 0, "trimmed": 12}.items():
        write(folder / f"{name}.mp4", frames[first:], options={"g": "25", "sc_threshold": "0"})
    library.index(folder)
    assert len(library.rows(folder / "long.mp4", "fingerprint")["offsets"][2]) == 1
    (copy,) = library.copies()
    assert (copy.a.start, copy.a.end, copy.b.start, copy.b.end) == pytest.approx((0, 4.8, 0.48, 5.28), abs=0.15)
