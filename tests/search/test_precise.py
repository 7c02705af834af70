import json

import cv2
import numpy as np
import pytest
from footage import pan, photo, run, still, write

from shotseek import Library, ShotseekError
from shotseek.query.reading import read


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    root = tmp_path_factory.mktemp("story")
    write(root / "v" / "1.mp4", pan("cat", 2) + pan("rocket", 2) + [np.zeros((240, 320, 3), np.uint8)] * 40)
    write(root / "v" / "2.mp4", pan("rocket", 2, travel=0.4) + pan("bricks", 3) + pan("cat", 2, travel=0.5))
    write(root / "v" / "3.mp4", still("astronaut", 3, size=(240, 400)))
    library = Library(root / "library")
    library.index(root / "v")
    return library, root / "v"


def places(hits):
    return [(hit.path.stem, round(hit.start)) for hit in hits]


@pytest.mark.parametrize(
    ("text", "steps", "without"),
    [
        ("street with no cars", ["street"], ["cars"]),
        ("a beach without people or boats", ["a beach"], ["people", "boats"]),
        ("first a door opens, and then a dog", ["a door opens", "a dog"], []),
        ("a no parking sign", None, None),
        ("no smoking", None, None),
        ("Athens", None, None),
    ],
)
def test_plain_english_is_read(text, steps, without):
    assert read(text) == (steps and (steps, without))


def test_all_gives_what_is_relevant_and_nothing_else(story):
    library, _ = story
    assert sorted(places(library.search("cat", top=None))) == [("1", 0), ("2", 5)]
    assert library.search("a giraffe", top=None) == []
    assert len(library.search("cat", top=None, min_relevance=0)) == 7
    by_video = {hit.path: hit.relevance for hit in library.search("cat", per="video")}
    assert all(by_video[hit.path] == pytest.approx(hit.relevance, abs=0.02) for hit in library.search("cat", top=None))


def test_blank_frames_answer_only_a_query_for_them(story):
    library, _ = story
    assert places(library.search("a black screen", top=None)) == [("1", 4)]
    assert places(library.search("night"))[-1] == ("1", 4)


def test_steps_come_in_order_and_within_the_gap(story):
    library, _ = story
    (hit,) = library.search("a rocket", then=["a cat"], top=None)
    assert (hit.path.stem, hit.start, round(hit.end), [round(step.start) for step in hit.steps]) == ("2", 0, 7, [0, 5])
    assert library.search("a rocket", then=["a cat"], gap=1, top=None) == []
    assert places(library.search(image=photo("cat"), then=[{"text": "a rocket"}]))[0] == ("1", 0)
    hits = library.search("a cat then a rocket")
    assert (hits[0].path.stem, len(hits[0].steps), hits.reading) == ("1", 2, "Read as “a cat”, then “a rocket”")
    assert library.search("a cat then a rocket", literal=True)[0].steps == []


def test_without_moves_a_thing_down(story):
    library, _ = story
    assert places(library.search("space flight", without="a rocket on its launch pad"))[0] == ("3", 0)
    assert all(hit.weak for hit in library.search("an animal without a cat"))


def test_filters_alone_list_what_passes(story):
    library, _ = story
    assert places(library.search(min_length=2.5)) == [("2", 2), ("3", 0)]
    assert (
        places(library.search(orientation="portrait"))
        == places(library.search("a cat", orientation="portrait"))
        == [("3", 0)]
    )
    assert library.search(has_sound=True) == library.search(min_height=720) == []


def test_every_shot_gets_a_tag_or_none(story):
    tags = json.loads(run("tag", "cat", "rocket", "--json", "--library", story[0].path).stdout)
    assert [tag["label"] for tag in tags[:6]] == ["cat", "rocket", None, "rocket", None, "cat"]


def test_a_screenshot_is_trimmed_and_a_crop_is_found_with_its_box(library, folder, shared_pool):
    for name in ("motorcycle", "coffee", "astronaut"):
        write(folder / f"{name}.mp4", still(name, 1))
    library.index(folder, channels="regions")
    page = np.full((900, 1400, 3), 245, np.uint8)
    page[200:500, 100:500] = photo("coffee", 400, 300)
    cv2.putText(page, "A page about something else", (600, 300), cv2.FONT_HERSHEY_SIMPLEX, 1, (0, 0, 0))
    hits = library.search(image=page)
    assert (hits[0].path.stem, hits[0].weak, hits.reading[:7]) == ("coffee", False, "Trimmed")
    hit = library.search(image=photo("motorcycle", 640, 480), box="0.5, 0.4, 0.3, 0.3")[0]
    assert (hit.path.stem, hit.weak, hit.box) == ("motorcycle", False, pytest.approx((0.5, 0.4, 0.3, 0.3), abs=0.03))
    with pytest.raises(ShotseekError, match="fractions"):
        library.search(image=page, box="100,200,400,300")


def test_vectors_frames_and_tables_from_python(story):
    library, _ = story
    text, picture = library.embed(texts="a rocket", images=[photo("astronaut")])
    assert places(library.search(vector=text))[0] == places(library.search("a rocket"))[0]
    assert library.frame(library.search(vector=picture)[0]).shape == (400, 240, 3)
    assert library.search_many(["a cat", {"text": "bricks", "top": 1}], top=2) == [
        library.search("a cat", top=2),
        library.search("bricks", top=1),
    ]
    assert library.search("a cat").to_arrow()["relevance"].to_pylist() == [
        hit.relevance for hit in library.search("a cat")
    ]
    assert library.shot_table()["start"].to_pylist() == pytest.approx([0, 2, 4, 0, 2, 5, 0], abs=0.1)
    assert [hit.path.stem for hit in library.latest(3, order="longest")] == ["2", "1", "3"]
