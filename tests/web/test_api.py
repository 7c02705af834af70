import io
import json
import os
import signal
import socket
import threading
from pathlib import Path

import av
import psutil
import pytest
from footage import decode, error, pan, photo, run, serving, wait_for, write
from PIL import Image


def png(name):
    Image.fromarray(photo(name)).save(content := io.BytesIO(), "PNG")
    return content.getvalue()


def first(site, text):
    return site.get("/api/search", params={"text": text}).json()[0]


def moment(hit):
    return f"{hit['video']}@{hit['start']}-{hit['end']}"


def test_search_gives_what_the_command_gives(site):
    listed = json.loads(run("search", "an astronaut", "--top", 4, "--json", "--library", site.library).stdout)
    assert site.get("/api/search?text=an astronaut&top=4").json() == listed
    assert listed[0]["path"].endswith("\udcff.mp4")


def test_uploads_are_searched_and_removed(site):
    assert site.post("/api/search", files={"image": ("../../a.png", png("cat"))}).json()[0]["start"] == pytest.approx(
        2, abs=0.1
    )
    clip = {"clip": ("c.mkv", (site.folder / "programme.mkv").read_bytes())}
    (hit,) = site.post("/api/search?top=1", files=clip, data={"start": "0:07", "end": "9"}).json()
    assert hit["start"] == pytest.approx(6, abs=0.1)
    answer = site.post("/api/search", files={"clip": ("list.mp4", f"ffconcat version 1.0\nfile {hit['path']}")})
    assert answer.status_code == 400
    assert answer.json()["detail"].startswith("list.mp4: a playlist")


def test_an_indexed_moment_is_a_query(site):
    rocket = first(site, "a rocket")
    assert moment(site.get("/api/search", params={"like": moment(rocket)}).json()[0]) == moment(rocket)
    assert site.get("/api/search", params={"moment": moment(rocket)}).json()[0]["path"] == rocket["path"]
    vague = first(site, "a photo")
    assert moment(site.get("/api/search", params={"text": "a photo", "unlike": moment(vague)}).json()[0]) != moment(
        vague
    )


@pytest.mark.parametrize(
    ("request_", "status", "cause"),
    [
        ({"params": {"text": " "}}, 400, "empty"),
        ({"params": {"text": "a", "top": 0}}, 400, "top"),
        ({"params": {"image": "a.png"}}, 400, "image"),
        ({"json": {"clip": "a.mp4"}}, 400, "clip"),
        ({"json": [1]}, 400, "JSON object"),
        ({"json": {"sketch": {"background": "a.png"}}}, 400, "names a file"),
        ({"files": {"sketch": ("s.json", '{"background": "../a.png"}')}}, 400, "names a file"),
        ({"files": {"sketch": ("s.json", '"a.json"')}}, 400, "must be an object"),
        ({"data": {"sketch": "{"}}, 400, "JSON"),
        ({"files": {"image": ("a.png", b"")}}, 400, "a.png: not a JPEG"),
        ({"params": {"like": f"{'0' * 32}@0-1"}}, 404, "no video"),
        ({"params": {"camera": "still"}}, 409, "--channels motion"),
        ({"content": b" " * 10_000_001, "headers": {"content-type": "application/json"}}, 413, "limit"),
        ({"content": iter([b" " * 10**6] * 11), "headers": {"content-type": "application/json"}}, 413, "limit"),
    ],
)
def test_a_bad_request_is_told_its_cause(site, request_, status, cause):
    answer = site.post("/api/search", **request_)
    assert (answer.status_code, cause in answer.json()["detail"]) == (status, True), answer.text


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_sites_are_refused(site, headers):
    assert site.get("/api/library", headers=headers).status_code == 403
    assert site.post("/api/library/pause", headers=headers).status_code == 403


def test_it_listens_on_loopback_under_a_strict_policy_and_describes_itself(site):
    assert {c.laddr.ip for c in site.process.net_connections() if c.status == "LISTEN"} == {"127.0.0.1"}
    assert "default-src 'none'; script-src 'self';" in site.get("/").headers["content-security-policy"]
    assert site.get("/openapi.json").json()["paths"]["/api/search"].keys() == {"get", "post"}


@pytest.mark.parametrize("host", ["127.0.0.1", "0.0.0.0"])
def test_every_address_demands_the_token_that_is_kept_with_the_library(site, host):
    token = (site.library / "token").read_text()
    assert (site.library / "token").stat().st_mode & 0o777 == 0o600
    with serving("--host", host, "--library", site.library) as (process, client):
        assert process.address.endswith(f"/?token={token}")
        del client.headers["Authorization"]
        file = f"/api/videos/{first(site, 'a cat')['video']}/file"
        assert {client.get(path).status_code for path in ("/", "/main.js", "/api/library?token=é", file)} == {401}
        assert client.get("/api/library", headers={"Authorization": f"Bearer {token}"}).status_code == 200
        assert client.get(f"/?token={token}&text=cat").headers["location"] == "/?text=cat"
        assert client.get("/api/library").status_code == 200


def test_the_browser_is_not_given_the_token_in_its_arguments(site, tmp_path):
    (script := tmp_path / "browser").write_text(
        f'#!/bin/sh\necho "$1" > {tmp_path}/a; mv {tmp_path}/a {tmp_path}/opened\n'
    )
    script.chmod(0o700)
    with serving("--browser", "--library", site.library, env=os.environ | {"BROWSER": str(script)}) as (process, _):
        wait_for((tmp_path / "opened").exists)
        page = Path((tmp_path / "opened").read_text().strip().removeprefix("file://"))
        assert process.address in page.read_text()
        assert page.parent.stat().st_mode & 0o777 == 0o700


def test_ranges_of_a_file(site):
    address, content = f"/api/videos/{first(site, 'a cat')['video']}/file", (site.folder / "pets.mp4").read_bytes()
    assert site.get(address).content == content
    for wanted, part in {"5-9": content[5:10], "100-": content[100:], "-7": content[-7:]}.items():
        answer = site.get(address, headers={"Range": f"bytes={wanted}"})
        assert (answer.status_code, answer.content) == (206, part)
    assert site.get(address, headers={"Range": "bytes=99999999-"}).status_code == 416


@pytest.mark.parametrize("route", ["piece", "clip"])
def test_a_range_is_converted_exactly(site, tmp_path, route):
    address = f"/api/videos/{first(site, 'a rocket')['video']}/{route}"
    (tmp_path / "a.mp4").write_bytes(site.get(address, params={"start": 7, "end": 11}).content)
    frames = decode(tmp_path / "a.mp4")
    assert (len(frames), error(frames[0], pan("rocket", 6)[25]) < 5) == (100, True)
    with av.open(tmp_path / "a.mp4") as container:
        sound = sum(frame.samples for frame in container.decode(audio=0)) / 48000
    assert sound == pytest.approx(4 if route == "piece" else 2, abs=0.1)
    assert site.get(address, params={"start": 30, "end": 31}).status_code == 400


def test_a_selection_is_exported(site):
    hit = {name: first(site, "a rocket")[name] for name in ("video", "start", "end", "time")}
    assert "FROM CLIP NAME: programme.mkv" in site.post("/api/export", json={"format": "edl", "hits": [hit]}).text


def test_it_watches_pauses_builds_and_leaves_nothing_behind(folder, tmp_path):
    (tmp_path / "scratch").mkdir()
    with serving(folder, env=os.environ | {"TMPDIR": str(tmp_path / "scratch")}) as (process, client):

        def overview():
            return client.get("/api/library").json()

        wait_for(lambda: overview()["indexing"]["state"] == "watching")
        assert client.get("/api/search?text=cat").status_code == 409
        assert client.post("/api/library/pause").json()["indexing"]["state"] == "paused"
        path = write(folder / "cat.mp4", pan("cat", 2))
        client.post("/api/library/resume")
        assert wait_for(lambda: overview()["unbuilt"].get("motion")) > 0
        client.post("/api/library/channels/motion")
        hit = wait_for(lambda: (found := client.get("/api/search?camera=pan-right")).is_success and found.json())[0]

        client.post("/api/library/pause")
        path.write_bytes(b"a secret".ljust(path.stat().st_size))
        assert client.get(f"/api/videos/{hit['video']}/file").status_code == 404
        client.post("/api/search", files={"image": ("a.png", png("cat"))})
        assert not list((tmp_path / "scratch").glob("*/*"))
        children = process.children(recursive=True)
        process.send_signal(signal.SIGTERM)
        process.wait(10)
        assert not psutil.wait_procs(children, 5)[1]
        assert not list((tmp_path / "scratch").glob("shotseek*"))


def test_many_clients_get_the_same_answer(site):
    answers = []
    clients = [threading.Thread(target=lambda: answers.append(first(site, "a cup of coffee"))) for _ in range(16)]
    for act in (threading.Thread.start, threading.Thread.join):
        list(map(act, clients))
    assert answers == [first(site, "a cup of coffee")] * 16


def test_a_wrong_folder_or_a_busy_port_is_named(folder):
    assert "no such file" in run("serve", folder / "typo", status=1).stderr
    with socket.create_server(("127.0.0.1", 0)) as busy:
        assert "in use" in run("serve", folder, "--port", busy.getsockname()[1], status=1).stderr
