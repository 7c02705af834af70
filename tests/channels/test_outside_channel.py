import json
from pathlib import Path

import numpy as np
import pytest
from footage import pan, run, serving, write

from shotseek.errors import LibraryError, UsageError

pytestmark = pytest.mark.usefixtures("outside_channels")
DARK = np.full((60, 80, 3), 30, np.uint8)


def test_a_channel_added_later_replays_the_shots_and_is_remembered(library, folder):
    first = write(folder / "first.mp4", pan("cat", 2) + [frame // 4 for frame in pan("coffee", 2)])
    library.index(folder)
    before = library.rows(first)
    with pytest.raises(LibraryError, match="shotseek index FOLDER --channels brightness"):
        library.search(image=DARK, channels="brightness")

    assert library.index(folder, channels=["brightness"]).indexed == 1
    rows = library.rows(first, "brightness")
    assert len(rows["time"]) == 100
    assert list(rows["time"][rows["key"]]) == list(before["time"])
    assert (library.rows(first)["vector"] == before["vector"]).all()
    hit = library.search(image=DARK, channels="brightness")[0]
    assert (hit.start, hit.end, list(hit.channels)) == (2, 4, ["brightness"])
    assert {"semantic", "brightness"} <= library.search(image=DARK)[0].channels.keys()

    second = write(folder / "second.mp4", pan("rocket", 1))
    library.index(folder)
    assert len(library.rows(second, "brightness")["time"]) == 25


def test_other_settings_make_another_build(library, folder):
    path = write(folder / "a.mp4", pan("cat", 1))
    library.index(folder, channels="brightness")
    plain = library.rows(path, "brightness")["level"]
    for gain in ("2", "1"):
        assert library.index(folder, settings={"brightness.gain": gain}).indexed == 1
        assert library.rows(path, "brightness")["level"] == pytest.approx(int(gain) * plain)
        assert len(list(library.path.glob("brightness-*"))) == 1
    with pytest.raises(UsageError, match="no setting 'gian'"):
        library.index(folder, settings={"brightness.gian": 2})


def test_a_new_part_and_a_new_input_reach_every_interface(library, folder):
    for name, seconds in {"cat": 1, "coffee": 2, "rocket": 2}.items():
        write(folder / f"{name}.mp4", pan(name, seconds))
    hits = json.loads(run("search", "--seconds", 2, "--in", folder, "--json").stdout)
    assert sorted(Path(hit["path"]).stem for hit in hits) == ["coffee", "rocket"]
    assert [hit.path.stem for hit in library.search("a rocket", seconds=2)] == ["rocket", "coffee"]
    assert library.search(seconds=9) == []
    with serving() as (_, client):
        assert [Path(hit["path"]).stem for hit in client.get("/api/search?seconds=1").json()] == ["cat"]
        assert '"seconds"' in client.get("/options.js").text


def test_a_bug_in_a_channel_keeps_its_traceback_and_costs_no_other_channel(library, folder, monkeypatch, caplog):
    write(folder / "a.mp4", pan("cat", 1, size=(128, 96)))
    monkeypatch.setenv("FAULT", "bug")
    with caplog.at_level("DEBUG", "shotseek"):
        (problem,) = library.index(folder, channels="faulty,motion").failed
    assert "KeyError in __init__.py, line" in problem.reason
    assert 'raise KeyError("a slip")' in caplog.text
    assert [name for name, count in library.status().coverage.items() if not count] == ["faulty"]
