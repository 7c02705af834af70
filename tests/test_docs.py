"""Every example in the manual runs, among files of the names that it uses."""

import json
import re
import shlex
import shutil
import subprocess
from contextlib import chdir
from pathlib import Path

import cv2
import numpy as np
import pytest
import typer
from footage import need, pan, photo, serving, stereo_pair, write
from PIL import Image

from shotseek import Library
from shotseek.cli import app
from shotseek.query.sketches import parse_sketch

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def blocks(language):
    return [block for page in PAGES for block in re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)]


def commands(program):
    lines = [line for block in blocks("sh") for line in block.splitlines()]
    lines += [
        line for page in PAGES for line in re.findall(r"\| `(shotseek search [^`]*)` \|", page.read_text("utf-8"))
    ]
    return sorted(
        {shlex.join(shlex.split(line.partition(" > ")[0], True)) for line in lines if line.startswith(program)}
    )


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    clip = write(home / "Videos" / "2024" / "a.mov", pan("cat", 1, size=(160, 120)))
    long = write(home / "film.mp4", pan("rocket", 135, 1, (160, 120)), 1)
    write(home / "Videos" / "b.mp4", pan("coffee", 1, size=(160, 120)))
    write(home / "film.HSBS.mkv", [np.hstack(stereo_pair(160, 240))] * 3)
    write(home / "Rig" / "a.mp4", [np.hstack(stereo_pair()[::-1])] * 3)
    shutil.copy(long, home / "regatta.mp4")
    for name in ("trailer", "wave", "jump", "serve", "new", "Films/a", "practice/a", "Archive/a"):
        (home / name).parent.mkdir(exist_ok=True)
        shutil.copy(clip, home / f"{name}.mp4")
    for name in ("frame.jpg", "ferry.jpg", "a.jpg", "street.heic", "drawing.png"):
        Image.fromarray(photo("cat")).save(home / name, "PNG")
    left, right = map(Image.fromarray, stereo_pair())
    left.save(home / "vase.mpo", save_all=True, append_images=[right])
    Image.fromarray(np.hstack(stereo_pair(160, 240))).save(home / "vase.png")
    cv2.imwrite(str(home / "vase-depth.png"), np.indices((240, 320), np.uint16)[0] + 1)
    for name in ("hill", "moves-left"):
        (home / f"{name}.json").write_text(blocks("json")[0])
    (home / "labels.csv").write_text("path,label\nVideos/b.mp4,a\nVideos/2024/a.mov,a\n")
    Library(home / "library").index(home / "Videos", channels="all")
    return home


@pytest.fixture
def at_home(home, model, monkeypatch):
    monkeypatch.setenv("SHOTSEEK_CACHE", str(model.parents[1]))
    for name, value in {"HOME": home, "USERPROFILE": home, "SHOTSEEK_LIBRARY": home / "library"}.items():
        monkeypatch.setenv(name, str(value))
    with chdir(home):
        yield


@pytest.mark.parametrize("line", commands("shotseek"))
@pytest.mark.usefixtures("at_home")
def test_a_command(line):
    _, name, *words = shlex.split(line)
    command = typer.main.get_command(app).commands[name]
    if name in ("serve", "watch") or "://" in line:
        # These run until stopped, or need servers. The tests of those features run them.
        assert command.make_context(name, words).params
        return
    words += ["--library", "library"] * (name in ("eval", "classify"))
    assert not command.main(words, standalone_mode=False)


@pytest.mark.parametrize("source", blocks("python"), ids=lambda source: source.splitlines()[-1][:30])
@pytest.mark.usefixtures("at_home")
def test_a_program(source, capsys):
    exec(source, {})
    assert "a.mov" in capsys.readouterr().out


@pytest.mark.usefixtures("at_home")
def test_the_requests():
    need(shutil.which("curl"), "no curl")
    with serving() as (process, _):
        for line in commands("curl"):
            address, token = process.address.split("?token=")
            words = shlex.split(line.replace("http://127.0.0.1:7350/", address).replace("$TOKEN", token))
            assert json.loads(subprocess.check_output([*words, "-sf", "--noproxy", "*"]))[0]["path"]


def test_the_sketch():
    assert parse_sketch(json.loads(blocks("json")[0])).is_animated


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], anchor
