import json

import pytest
from footage import pan, photo, remux, run, still, tune, write

from shotseek.errors import NotBuiltError, UsageError
from shotseek.media import decoder
from shotseek.models.siglip2 import model

pytestmark = pytest.mark.usefixtures("shared_pool")


def test_a_channel_that_covers_only_some_videos_says_so(library, folder):
    b, a = write(folder / "B" / "b.mp4", pan("coffee", 1)), write(folder / "A" / "a.mp4", pan("cat", 1))
    library.index(b.parent)
    library.index(a.parent, channels="statistics")
    coverage = json.loads(run("status", "--json").stdout)["coverage"]
    assert (coverage["semantic"], coverage["statistics"]) == (2, 1)
    assert "statistics (1 of 2)" in run("status").stdout
    assert "covers only 1 of the 2" in library.search(image=photo("cat")).notes[0]
    assert "covers only 1 of the 2" in run("search", "--clip", a).stderr
    assert library.search(image=photo("cat"), within=a.parent).notes == ()
    assert library.search(image=photo("coffee"), threshold=0) == []


def test_a_setting_never_goes_unheeded(library, folder):
    write(folder / "a.mp4", pan("cat", 1))
    with pytest.raises(UsageError, match="--channels motion"):
        library.index(folder, settings={"motion.k": 3})
    library.index(folder)
    with pytest.raises(UsageError, match="searches only by"):
        library.search("a cat", settings={"motion.dims": 3})
    with pytest.raises(NotBuiltError):
        library.search(clip=folder / "a.mp4", settings={"motion.dims": 3})


@pytest.mark.parametrize("wrong", [["--top", 0], ["--after", "soon"], ["--image", "none.png"], ["--weight", "a=b"]])
def test_arguments_are_checked_before_anything_is_indexed(wrong, library, videos):
    run("search", "a cat", "--in", videos, *wrong, status=1 if "--image" in wrong else 2)
    assert not library.path.exists()


def test_other_weights_never_share_a_table(library, folder, monkeypatch):
    write(folder / "a.mp4", pan("cat", 1))
    library.index(folder)
    monkeypatch.setattr(model, "other_weights", lambda: "another hash")
    with pytest.raises(NotBuiltError, match="another model"):
        library.search("a cat")


def test_a_published_method_builds_its_descriptors_when_it_is_first_asked_for(library, folder):
    path = write(folder / "a.mp4", pan("cat", 1))
    library.index(folder, channels="motion")
    assert not len(library.rows(path, "motion")["key_rows"][0])
    assert library.search(clip=path, channels="motion", method="paper")[0].score == pytest.approx(0)
    assert len(library.rows(path, "motion")["key_rows"][0])


def test_remuxes_share_a_hit_with_no_decoding_but_episodes_do_not(library, folder, monkeypatch):
    first = write(folder / "episode 1.mp4", still("cat", 3), sound=tune(1))
    write(folder / "episode 2.mp4", still("cat", 3), sound=tune(2))
    copies = [remux(first, folder / f"remux.{suffix}") for suffix in ("mkv", "ts", "mov")]
    library.index(folder)
    monkeypatch.setattr(decoder.Decoder, "frames", None)
    assert {hit.path.name: set(hit.duplicates) for hit in library.search("a cat")} == {
        first.name: set(copies),
        "episode 2.mp4": set(),
    }
