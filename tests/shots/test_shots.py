from itertools import pairwise

import numpy as np
import pytest
from footage import pan, photo, sample_clip, still, write
from hypothesis import given
from hypothesis import strategies as st

from shotseek.shots.segmentation import Segmentation, join

SHARES = np.linspace(0, 1, 25)
BLACK = np.zeros((240, 320, 3), np.uint8)


def dissolve(a, b):
    return [(a * (1 - share) + b * share).astype(np.uint8) for share in SHARES]


def wipe(a, b):
    return [np.where(np.arange(320)[:, None] < share * 320, b, a) for share in SHARES]


def fade(a, b):
    return dissolve(a, BLACK)[::2] + dissolve(BLACK, b)[2::2]


def starts(library, path):
    return [shot.start for shot in library.shots(path)[1:]]


def test_cuts_in_a_real_clip(library):
    assert starts(library, sample_clip("bikes")) == pytest.approx([1.2, 3.04, 5.48, 7.48, 9.68], abs=0.05)


@pytest.mark.parametrize("transition", [dissolve, wipe, fade])
def test_a_gradual_transition_is_one_boundary_at_its_midpoint(transition, library, folder):
    first, second = pan("cat", 3), pan("motorcycle", 3)
    path = write(folder / "a.mp4", first + transition(first[-1], second[0]) + second)
    assert starts(library, path) == pytest.approx([3.5], abs=0.2)


def test_a_flash_a_fast_pan_and_fades_at_the_ends_are_no_boundaries(library, folder):
    frames = pan("motorcycle", 4, travel=2)
    frames[50:52] = [np.minimum(frame.astype(int) + 150, 255).astype(np.uint8) for frame in frames[50:52]]
    (shot,) = library.shots(write(folder / "a.mp4", dissolve(BLACK, frames[0]) + frames + dissolve(frames[-1], BLACK)))
    assert min(shot.key_frames) > 0.3


def test_plain_colours_are_shots(library, folder):
    frames = [BLACK + np.uint8(colour) for colour in ([200, 0, 0], [0, 200, 0], [0, 0, 200]) for _ in range(25)]
    assert starts(library, write(folder / "a.mp4", frames)) == pytest.approx([1, 2], abs=0.05)


def test_a_still_picture_needs_one_key_frame(library, folder):
    (shot,) = library.shots(write(folder / "a.mp4", still("cat", 40, rate=5), 5))
    assert len(shot.key_frames) == 1


def test_a_person_who_crosses_ten_quiet_minutes_is_found(library, folder):
    rng = np.random.default_rng(0)
    quiet = [np.clip(photo("bricks") + rng.normal(0, 3, (240, 320, 1)), 0, 255).astype(np.uint8) for _ in range(7)]
    frames = [quiet[number % 7] for number in range(3000)]
    for step in range(10):
        frames[1612 + step] = frames[1612 + step].copy()
        frames[1612 + step][150:222, 30 * step : 30 * step + 48] = photo("astronaut", 72, 72)[:, :48]
    library.index(write(folder / "camera.mp4", frames, 5))
    hit = library.search("a person")[0]
    assert 322.4 <= hit.time < 324.4
    assert hit.end - hit.start < 30
    assert library.status().shots == 1
    assert library.status().key_frames < 10


@given(
    st.lists(st.floats(0.01, 99.9), max_size=20),
    st.lists(st.floats(0, 99.9), min_size=1, max_size=20),
    st.floats(0, 99.9),
)
def test_shots_tile_a_video_and_each_has_a_key_frame(cuts, keys, time):
    halves = [
        Segmentation(a, a + 50, *(sorted(t for t in ts if a <= t < a + 50) for ts in (cuts, set(keys))))
        for a in (0, 50)
    ]
    layout = join(halves)
    shots = layout.shots()
    assert (shots[0].start, shots[-1].end) == (0, 100)
    assert all(a.end == b.start for a, b in pairwise(shots))
    assert all(shot.key_frames for shot in shots)
    start, end = layout.passage(time)
    assert start <= time < end
    assert any(start <= key < end for key in keys)
