import json
import os
import shutil

import pytest
from footage import pan, run, write
from PIL import Image

from shotseek import Progress
from shotseek.cli.progress import describe


def test_search_in_indexes_and_searches_only_there(videos, tmp_path):
    run("index", videos / "2019")
    done = run("search", "a", "cat", "--in", videos / "2021", "--json", "--sheet", tmp_path / "sheet.png")
    (hit,) = json.loads(done.stdout)
    assert hit["path"] == str(videos / "2021" / "astronaut [raw].mov")
    assert hit["start"] <= hit["time"] < hit["end"] == 3
    assert hit["weak"] and "weak" in done.stderr
    assert hit["channels"] == {"semantic": pytest.approx(hit["score"], abs=1e-5)}
    assert Image.open(tmp_path / "sheet.png").width > 224


def test_a_bad_file_gives_status_3_and_is_listed(folder):
    write(folder / "good.mp4", pan("cat", 1))
    (folder / "bad.mp4").write_text("hello")
    assert "bad.mp4: not a video" in run("index", folder, status=3).stderr
    status = json.loads(run("status", "--json").stdout)
    assert (status["videos"], status["shots"], status["seconds"], status["warnings"]) == (1, 1, 1, [])
    assert status["failed"][0]["path"] == str(folder / "bad.mp4")


def test_shots(videos):
    shots = json.loads(run("shots", videos / "programme.mkv", "--json").stdout)
    assert [(shot["start"], shot["end"], len(shot["key_frames"])) for shot in shots] == [
        (0, 2, 1),
        (2, 4, 1),
        (4, 6, 1),
    ]


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        (["search", " "], 2, "empty"),
        (["search", "a cat"], 1, "no library"),
        (["status"], 1, "no library"),
        (["index", "nowhere"], 1, "nowhere: no such"),
        (["shots", "nowhere.mp4"], 1, "nowhere.mp4: no such"),
        (["eval", "nowhere.csv"], 1, "nowhere.csv: no such"),
        (["search", "a", "--after", "1/2/2024"], 2, "ambiguous"),
    ],
)
def test_an_error_is_one_line(words, status, cause):
    done = run(*words, status=status)
    (line,) = done.stderr.splitlines()
    assert cause in line
    assert done.stdout == ""


def test_any_name_works_in_every_command_and_prints_as_text(folder, tmp_path):
    name = "-a 'b' \"c\" 100%d #?:[1]\n\x1b[31m日本\udce9.mp4"
    path = shutil.move(write(tmp_path / "a.mp4", pan("cat", 1)), folder / name)
    write(folder / "other.mp4", pan("coffee", 1))
    run("index", "--", name, "other.mp4", cwd=folder)
    (hit,) = json.loads(run("search", f"--clip={name}", f"--path={name}", "--json", cwd=folder).stdout)
    assert os.fsencode(hit["path"]) == bytes(path)
    assert "[1]\\n\\x1b[31m日本\\xe9.mp4" in run("search", "a cat").stdout
    run("export", path, "--start", 0, "--end", 0.6, "-o", tmp_path / name)
    assert json.loads(run("shots", tmp_path / name, "--json").stdout)[0]["end"] == 0.6
    assert json.loads(run("remove", path, "--json").stdout) == {"removed": 1}


def test_progress_shows_hours_speed_and_time_left():
    assert (
        describe(Progress(3, 9, 7200, 21600, 1 / 3), 120) == "3/9 files, 2.0 h of 6.0 h, 60.0x real time, 4.0 min left"
    )
