import json
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from footage import need, pan, photo, run, write

from shotseek import Library
from shotseek.errors import ModelError
from shotseek.media.identity import WHOLE_BYTES, content_ids
from shotseek.models.download import Published, reporting
from shotseek.workers import device


@pytest.fixture(scope="module")
def camera(tmp_path_factory):
    """Read-only. HD with a key packet each second, too large to be hashed in one piece."""
    frames = [frame for name in ("cat", "rocket") for frame in pan(name, 4, 20, (1280, 720), 0.05)]
    options = {"g": "20", "qp": "4", "preset": "ultrafast"}
    path = write(tmp_path_factory.mktemp("camera") / "clip.mp4", frames, 20, options=options)
    assert path.stat().st_size > WHOLE_BYTES
    return path


def bytes_read(pool):
    counts = (Path(f"/proc/{worker.process.pid}/io").read_text().split()[1] for worker in pool._workers.values())
    return sum(map(int, counts))


def test_the_full_pass_replaces_the_first_and_the_result_is_the_same(camera, library, tmp_path, shared_pool):
    assert library.index(camera, quick=True).provisional == library.status().provisional == 1
    hits = library.search("a rocket")
    assert hits[0].start == pytest.approx(4, abs=1.1) and "first pass" in hits.notes[0]
    assert library.index(camera, quick=True).unchanged == 1
    assert library.index(camera).provisional == 0
    (direct := Library(tmp_path / "direct")).index(camera)
    assert library.videos() == direct.videos() == {camera: content_ids(camera)[0]}
    assert library.search("a rocket") == direct.search("a rocket") and library.search("a rocket").notes == ()
    assert np.array_equal(library.vectors(camera), direct.vectors(camera))
    assert (library.status().videos, library.status().offline, library.check().damage) == (1, 0, [])


def test_long_work_gets_a_first_pass_unasked(camera, library, shared_pool, monkeypatch):
    monkeypatch.setattr("shotseek.indexing.update._LONG_BYTES", 1000)
    seen = []
    report = library.index(camera, progress=seen.append)
    assert (report.indexed, report.unchanged, report.recognised, report.provisional) == (1, 0, 0, 0)
    assert seen[0].is_first_pass and not seen[-1].is_first_pass and seen[-1].share == pytest.approx(1)


def test_a_file_is_read_once_and_not_again_after_a_chmod(camera, library, folder, tmp_path, shared_pool, _pool):
    need(Path("/proc/self/io").exists(), "no count of the bytes that a process reads")
    warm = [write(tmp_path / f"{n}.mp4", pan("cat", 1 + n)) for n in range(4)]
    Library(tmp_path / "warm").index([camera, *warm])
    path, before = Path(shutil.copy(camera, folder)), bytes_read(_pool)
    library.index(folder)
    # The count includes the tasks, which carry the file's first blocks.
    assert 1 <= ((after := bytes_read(_pool)) - before) / path.stat().st_size < 1.3
    path.chmod(0o600)
    assert (library.index(folder).unchanged, bytes_read(_pool)) == (1, after)
    shutil.copy(path, folder / "copy.mp4")
    assert library.index(folder).recognised == 1 and len(set(library.videos().values())) == 1


def test_segments_name_a_file_as_one_read_does(folder, library, shared_pool):
    rng = np.random.default_rng(0)
    frames = [photo("cat", 64, 48)] * 260
    path = write(folder / "long.mp4", frames, 1, options={"g": "10"}, sound=rng.uniform(-1, 1, 48000))
    with path.open("ab") as file:
        file.write((WHOLE_BYTES + 8).to_bytes(4) + b"free" + rng.bytes(WHOLE_BYTES))
    shutil.copy(path, folder / "twin.mp4")
    report = library.index(folder)
    assert (report.indexed, report.recognised, set(library.videos().values())) == (1, 1, {content_ids(path)[0]})


def test_what_fails_on_the_gpu_is_done_on_the_cpu(monkeypatch):
    monkeypatch.setattr(os, "environ", dict(os.environ))
    tried = []

    def work():
        tried.append(device.current())
        if device.current().model:
            raise RuntimeError("the device was lost")
        return "done"

    assert [device.attempt(device.Device(True), work, bool) for _ in "ab"] == ["done", "done"]
    assert tried == [device.Device(True), device.CPU, device.CPU]


def test_the_gpu_gives_the_same_vectors(library, folder, tmp_path, shared_pool):
    drivers = [*Path(__file__).parents[2].glob(".tools/share/vulkan/icd.d/lvp_icd*.json")]
    software = {"VK_DRIVER_FILES": str(need(drivers, "no lavapipe")[0]), "ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER": "1"}
    path = write(folder / "a.mp4", pan("cat", 1) + pan("rocket", 1))
    done = run("index", path, "--device", "gpu", "--workers", 1, "--json", env=os.environ | software)
    assert "Using the GPU for the model" in done.stderr and json.loads(done.stdout)["indexed"] == 1
    (cpu := Library(tmp_path / "cpu")).index(path, device="cpu")
    cosines = (library.vectors(path) * cpu.vectors(path)).sum(axis=1)
    assert cosines.min() > 0.98 and not np.array_equal(library.vectors(path), cpu.vectors(path))


def test_a_download_goes_on_where_it_broke_and_sends_no_token(tmp_path, monkeypatch):
    content, asked = os.urandom(3_000_000), []

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.headers)
            start = int(self.headers["Range"][6:-1])
            self.send_response(404 if "absent" in self.path else 206)
            self.send_header("Content-Length", str(len(content) - start))
            self.end_headers()
            self.wfile.write(content[start : None if start else 2_000_000])

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr(
            "huggingface_hub.hf_hub_url", lambda _, name, revision: f"http://127.0.0.1:{server.server_port}/{name}"
        )
        monkeypatch.setenv("SHOTSEEK_CACHE", str(tmp_path))
        monkeypatch.setenv("HF_TOKEN", "stale")
        told = []
        with reporting(lambda *figures: told.append(figures)):
            assert (Published("a/b", "0" * 40, ["w"], 3).fetched() / "w").read_bytes() == content
        assert [each["Range"] for each in asked] == ["bytes=0-", "bytes=1999999-"] and told
        assert not any("Authorization" in each for each in asked)
        with pytest.raises(ModelError, match="answered 404"):
            Published("a/c", "0" * 40, ["absent"], 3).fetched()
        server.shutdown()
