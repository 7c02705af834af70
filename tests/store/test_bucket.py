import http.client
import itertools
import json
import os
import random
import shutil
import threading
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer

import lance
import pytest
import s3fs
from footage import decode, need, pan, run, serving, write
from hosts import KEY, SECRET, s3_server

from shotseek import Library
from shotseek.errors import LibraryError, UsageError
from shotseek.fs import urls
from shotseek.fs.paths import resolve
from shotseek.fs.patterns import Patterns
from shotseek.indexing import watch
from shotseek.indexing.scan import scan
from shotseek.store import locks
from shotseek.store.tables import location
from shotseek.store.writer import open_writer

NAMES = (f"s3://bucket/{number}" for number in itertools.count())


@contextmanager
def listening(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


class Relay(BaseHTTPRequestHandler):
    """Stands before the S3 server. `fault` says of each request whether to throttle it, or to cut its answer off."""

    target, fault, seen = None, None, []

    def relay(self):
        body, fault = self.rfile.read(int(self.headers.get("Content-Length", 0))), Relay.fault and Relay.fault(self)
        self.seen.append((self.command, self.path, self.headers.get("Range")))
        status, headers, content = 503, [], b"<Error><Code>SlowDown</Code></Error>"
        if fault != "throttle":
            (onward := http.client.HTTPConnection(self.target)).request(self.command, self.path, body, self.headers)
            answer = onward.getresponse()
            status, headers, content = answer.status, answer.getheaders(), answer.read()
        self.close_connection = True
        if fault == "cut" and not content:
            return
        self.send_response_only(status)
        for name, value in ({"Content-Length": len(content)} | dict(headers) | {"Connection": "close"}).items():
            name == "Transfer-Encoding" or self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content[: len(content) // 2 if fault == "cut" else None] * (self.command != "HEAD"))

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay
    protocol_version = "HTTP/1.1"


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    need(shutil.which("weed"), "no S3 server: install SeaweedFS")
    with (
        s3_server(tmp_path_factory.mktemp("s3")) as settings,
        listening(Relay) as relay,
        pytest.MonkeyPatch.context() as patch,
    ):
        Relay.target = settings["AWS_ENDPOINT_URL"].removeprefix("http://")
        for name, value in (settings | {"AWS_ENDPOINT_URL": relay}).items():
            patch.setenv(name, value)
        yield s3fs.S3FileSystem(endpoint_url=settings["AWS_ENDPOINT_URL"], use_listings_cache=False)


@pytest.fixture
def root(s3, videos):
    """Holds `videos`, of which there are three."""
    root, Relay.fault = next(NAMES), None
    for name in ("2019/cat.mp4", "2021/astronaut [raw].mov", "programme.mkv"):
        s3.pipe_file(f"{root}/videos/{name}", (videos / name).read_bytes())
    return root


def names(library):
    return {path.name for path in library.videos()}


def test_everything_works_in_a_bucket(s3, root, videos, indexed, tmp_path):
    s3.pipe_file(f"{root}/videos/é #1 %41+?.mp4", (videos / "2019/cat.mp4").read_bytes())
    library = Library(f"{root}/my library/")
    assert library.index(root).indexed == 3
    assert library.index(root).unchanged == 4
    hit = library.search("a rocket", within=f"{root}/videos")[0]
    assert (str(hit.path), hit.start, hit.offline) == (f"{root}/videos/programme.mkv", 2, False)
    assert (library.vectors(hit.path) == indexed.vectors(videos / "programme.mkv")).all()
    assert [copy.kind for copy in library.copies()] == ["identical"]
    library.export(hit.path, 2, 3, tmp_path / "cut.mp4")
    assert len(decode(tmp_path / "cut.mp4")) == 25
    assert all(wanted for method, path, wanted in Relay.seen if method == "GET" and path.endswith(".mkv"))
    with serving("--library", library.path.text) as (_, one), serving("--library", library.path.text) as (_, other):
        assert one.get("/api/search?text=a rocket").json()[0]["path"] == str(hit.path)
        part = other.get(f"/api/videos/{hit.video}/file", headers={"Range": "bytes=10-19"}).content
        assert part == (videos / "programme.mkv").read_bytes()[10:20]
        assert other.get(f"/api/videos/{hit.video}/piece?start=2&end=3").content[4:8] == b"ftyp"
    stored = b"".join(s3.cat_file(key) for key in s3.find(f"{root}/my library"))
    assert SECRET.encode() not in stored and KEY.encode() not in stored
    assert library.remove(f"{root}/videos/2021") == 1
    assert len(lance.dataset(**location(library.path, "thumbnails")).versions()) == 1


def test_watch_polls_a_bucket_and_sees_an_edit_of_the_same_size(s3, root, library, folder, monkeypatch):
    monkeypatch.setattr(watch, "_URL_POLL_SECONDS", 0.3)
    monkeypatch.setattr(watch, "STILL_SECONDS", 0)
    first, second = (
        write(folder / "a.y4m", pan(name, 0.2), codec="rawvideo").read_bytes() for name in ("cat", "bricks")
    )
    s3.pipe_file(f"{root}/videos/a.y4m", first)
    rounds = library.watch(f"{root}/videos")
    assert next(rounds).indexed == 4
    s3.pipe_file(f"{root}/videos/a.y4m", second)
    s3.rm_file(f"{root}/videos/programme.mkv")
    report = next(rounds)
    assert (report.indexed, report.removed, library.search("a brick wall")[0].path.name) == (1, 1, "a.y4m")
    rounds.close()


def test_a_listing_of_several_pages(s3, root):
    s3.pipe({f"{root}/many/{number}.mp4": b"x" for number in range(1100)})
    assert len(scan([resolve(f"{root}/many")], Patterns([])).files) == 1100


def test_throttled_and_broken_connections_are_retried(root, videos, indexed):
    rng = random.Random(0)
    Relay.fault = lambda _: rng.choices([None, "throttle", "cut"], [16, 1, 1])[0]
    library = Library(f"{root}/library")
    report = library.index(f"{root}/videos")
    assert (report.indexed, report.failed, report.warnings) == (3, [], [])
    assert (library.vectors(f"{root}/videos/programme.mkv") == indexed.vectors(videos / "programme.mkv")).all()


def test_a_commit_whose_answer_is_lost_is_made_once(root):
    lost = set()
    library = Library(f"{root}/library")
    library.index(f"{root}/videos/2019")

    def once_a_table(request):
        table = request.path.partition("/_versions/")[0]
        if request.command == "PUT" and ".manifest" in request.path and table not in lost:
            return lost.add(table) or "cut"
        return None

    Relay.fault = once_a_table
    library.index(f"{root}/videos")
    assert len(library.vectors(f"{root}/videos/programme.mkv")) == 3


def test_an_outage_is_never_taken_for_a_deleted_or_bad_file(s3, root, library, videos, monkeypatch):
    library.index(f"{root}/videos")
    monkeypatch.setattr(urls, "RETRY_SECONDS", (0,))
    Relay.fault = lambda _: "throttle"
    report = library.index(f"{root}/videos")
    assert (report.removed, report.offline, len(report.failed), len(names(library))) == (0, 0, 1, 3)
    s3.pipe_file(f"{root}/videos/new.mp4", (videos / "bikes.mp4").read_bytes())
    Relay.fault = lambda request: "Range" in request.headers and "cut"
    assert [problem.path.name for problem in library.index(f"{root}/videos").failed] == ["new.mp4"]
    Relay.fault = None
    assert (library.status().failed, library.index(f"{root}/videos").indexed) == ([], 1)


def test_two_writers_take_turns(root):
    jobs = [partial(Library(f"{root}/library").index, f"{root}/videos/{part}") for part in ("2019", "2021")]
    threads = [threading.Thread(target=job) for job in jobs]
    for act in (threading.Thread.start, threading.Thread.join):
        list(map(act, threads))
    assert names(Library(f"{root}/library")) == {"cat.mp4", "astronaut [raw].mov"}


@pytest.mark.parametrize("checks_its_lease", [True, False])
def test_a_writer_that_wakes_after_its_lease_has_gone_does_no_harm(root, monkeypatch, checks_its_lease):
    library = Library(f"{root}/library")
    library.index(f"{root}/videos/2019")
    monkeypatch.setattr(locks, "LEASE_SECONDS", 2)
    with open_writer(library.path) as sleeper:
        sleeper._lock._released.set()
        sleeper.drop_videos(list(sleeper.snapshot.files_of))
        library.index(f"{root}/videos/2021")
        if not checks_its_lease:
            sleeper._lock.confirm = lambda: None
        with pytest.raises(LibraryError, match="another writer"):
            sleeper.commit()
    library.index(f"{root}/videos")
    assert len(library.search("a cat", per="video")) == 3


def test_errors_name_the_cause_and_no_secret(root):
    done = run(
        "status", "--library", f"{root}/library", status=1, env=os.environ | {"AWS_SECRET_ACCESS_KEY": "wrong-one"}
    )
    assert "check the credentials" in done.stderr and "wrong-one" not in done.stderr and KEY not in done.stderr
    for address in ("s3://me:hunter2@bucket/a", "https://127.0.0.1/a.mp4?signature=hunter2"):
        assert "hunter2" not in run("index", address, status=2).stderr
    with pytest.raises(UsageError, match="s3://"):
        Library("gs://bucket/library")
    with pytest.raises(LibraryError, match="not a library"):
        Library(f"{root}/videos").status()


def test_a_video_over_http_stays_when_its_server_is_down(videos, library, monkeypatch):
    monkeypatch.setattr(urls, "RETRY_SECONDS", ())
    with listening(partial(SimpleHTTPRequestHandler, directory=videos)) as address:
        assert json.loads(run("index", f"{address}/bikes.mp4", "--json").stdout)["indexed"] == 1
    report = library.index(f"{address}/bikes.mp4")
    assert (report.removed, report.offline, "cannot be reached" in report.failed[0].reason) == (0, 0, True)
