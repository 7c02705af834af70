import numpy as np
import pytest
from footage import decode, pan, photo, sample_clip, write

from shotseek import Library
from shotseek.errors import LibraryError, MissingFileError, UsageError

pytestmark = pytest.mark.usefixtures("shared_pool")


def names(hits):
    return [hit.path.name for hit in hits]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("a cat", "cat.mp4"),
        ("EINE KATZE", "cat.mp4"),
        ("猫", "cat.mp4"),
        ("un astronaute", "astronaut [raw].mov"),
        ("a cartoon rabbit", "bigbuckbunny.mp4"),
    ],
)
def test_text_in_several_languages(text, name, indexed):
    hit = indexed.search(text)[0]
    assert (hit.path.name, hit.weak) == (name, False)


def test_a_hit_is_the_right_shot(indexed):
    hit = indexed.search("a rocket on its launch pad")[0]
    assert (hit.path.name, hit.start, hit.end) == ("programme.mkv", 2, 4)
    assert 2 <= hit.time < 4


@pytest.mark.parametrize("text", ["a giraffe", "people playing volleyball on a beach", "sushi"])
def test_an_absent_subject_gives_weak_hits(text, indexed):
    assert [hit.weak for hit in indexed.search(text, top=5)] == [True] * 5


def test_an_image_finds_its_shot(indexed):
    hit = indexed.search(image=decode(sample_clip("bikes"), 320, 136)[160])[0]
    assert hit.path.name == "bikes.mp4"
    assert hit.start <= 6.4 < hit.end


def test_a_range_of_a_clip_is_the_query(indexed, folder):
    clip = write(folder / "query.mp4", pan("cat", 2) + pan("motorcycle", 2))
    assert names(indexed.search(clip=clip, end=2, top=1)) == ["cat.mp4"]
    hit = indexed.search(clip=clip, start="0:02", top=1)[0]
    assert (hit.path.name, hit.start) == ("programme.mkv", 4)


def test_a_range_between_two_frames_is_the_frame_on_screen(indexed, folder):
    clip = write(folder / "slides.mkv", [photo("rocket"), photo("cat"), photo("coffee")], times=[0, 1, 9])
    assert names(indexed.search(clip=clip, start=5, end=5.5, top=1)) == ["cat.mp4"]


def test_text_and_an_image_both_count(indexed):
    both = np.hstack([photo("cat"), photo("coffee")])
    assert names(indexed.search("an animal", image=both, top=1)) == ["cat.mp4"]
    assert names(indexed.search("a hot drink", image=both, top=1)) == ["programme.mkv"]


def test_top_is_filled_and_scores_never_rise(indexed):
    shots, videos = indexed.search("a road", top=500), indexed.search("a road", top=500, per="video")
    assert len(shots) == indexed.status().shots
    assert len(videos) == len(set(names(videos))) == 6
    for hits in (shots, videos):
        assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


def test_filters_apply_before_ranking(indexed, videos):
    assert names(indexed.search("a cat", top=1, path="*[raw].MOV")) == ["astronaut [raw].mov"]
    assert names(indexed.search("a cat", top=1, within=videos / "2021")) == ["astronaut [raw].mov"]
    assert names(indexed.search("a cat", after="2020", before="1 Jan 2022")) == ["astronaut [raw].mov"]
    assert indexed.search("a cat", path="nothing") == []


def test_one_video_does_not_flood_the_list_with_one_picture(library, folder):
    write(folder / "loop.mp4", (pan("cat", 1) + pan("bricks", 1)) * 6)
    write(folder / "other.mp4", pan("cat", 1, travel=0.6))
    write(folder / "unrelated.mp4", pan("coffee", 1))
    library.index(folder)
    hits = library.search("a photo of a tabby cat", top=9)
    assert sorted(names(hits[:2])) == ["loop.mp4", "other.mp4"]
    assert [hit.weak for hit in hits] == [False] * 7 + [True] * 2
    assert hits[6].score == hits[1].score > hits[7].score
    assert len(library.search("a cat", top=14)) == 14


def test_a_blank_picture_is_no_answer_to_vague_words(library, folder):
    write(folder / "black.mp4", [photo("cat") * 0] * 10)
    write(folder / "bricks.mp4", pan("bricks", 1))
    library.index(folder)
    assert names(library.search("a person", top=1)) == ["bricks.mp4"]
    assert names(library.search("a black screen", top=1)) == ["black.mp4"]


def test_flat_log_footage_is_found_by_its_graded_picture(library, folder):
    for name in ("cat", "coffee", "rocket"):
        grey = [0.5 * frame + 0.5 * frame.mean(axis=2, keepdims=True) for frame in pan(name, 1)]
        write(folder / f"{name}.mov", [(70 + 0.4 * frame).astype(np.uint8) for frame in grey])
    library.index(folder)
    for name in ("cat", "coffee", "rocket"):
        assert names(library.search(name, top=1)) == names(library.search(image=photo(name), top=1)) == [f"{name}.mov"]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"text": " \n"}, "empty"),
        ({"text": "x" * 5000}, "limit"),
        ({"text": "a", "top": 0}, "top must be"),
        ({"text": "a", "top": 10**9}, "top must be"),
        ({"text": "a", "per": "frame"}, "shot or video"),
        ({"text": "a", "start": 1}, "no clip"),
        ({"text": "a", "channels": "sematic"}, "no channel named"),
        ({"clip": sample_clip("bikes"), "start": 60}, "outside the video, which ends at 0:10.0"),
        ({"clip": sample_clip("bikes"), "start": 3, "end": 2}, "must come before"),
    ],
)
def test_a_bad_query_names_its_cause(query, cause, indexed):
    with pytest.raises(UsageError, match=cause):
        indexed.search(**query)


def test_missing_files_and_libraries(indexed, folder, tmp_path):
    for part in ("image", "clip"):
        with pytest.raises(MissingFileError, match=r"gone\.mp4: no such file"):
            indexed.search(**{part: folder / "gone.mp4"})
    library = Library(tmp_path / "new")
    with pytest.raises(LibraryError, match="no library here"):
        library.search("a cat")
    assert not library.path.exists()
    library.index(folder)
    with pytest.raises(LibraryError, match="empty"):
        library.search("a cat")
