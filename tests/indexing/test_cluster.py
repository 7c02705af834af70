import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from footage import command, need, need_namespaces, pan, still, wait_for, write
from hosts import Hosts, s3_server

import shotseek
from shotseek import Library

OUTSIDE = str(Path(__file__).parents[1] / "outside")


@pytest.fixture(scope="module")
def hosts():
    """Two nodes of one core, and an S3 server. The second node does not see the folder `hidden`."""
    need_namespaces()
    need(shutil.which("weed"), "no S3 server: install SeaweedFS")
    # Ray's sockets need a short path.
    with tempfile.TemporaryDirectory() as scratch, Hosts(Path(scratch)) as hosts:
        (hosts.folder / "hidden").mkdir()
        with s3_server(hosts.folder, hosts.ADDRESSES[0], hosts.inside(0)) as settings:
            hosts.environment |= settings | {"PYTHONPATH": OUTSIDE, "FAULT": "SIGSEGV"}
            hosts.start_node(0)
            hosts.start_node(1, before=f"mount -t tmpfs none {hosts.folder / 'hidden'}")
            yield hosts


def start(hosts, *words, before=()):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*hosts.inside(0), *before, *command(*words)], env=hosts.environment, **pipes)


def finish(process, status=0):
    output, errors = process.communicate(timeout=120)
    assert (process.returncode, "Traceback" in errors) == (status, False), errors
    return output if status != 1 else errors


def is_decoding(hosts, number):
    for pid in hosts.processes(number):
        try:
            if any("long" in link.readlink().name for link in Path(f"/proc/{pid}/fd").iterdir()):
                return True
        except OSError:
            continue
    return False


def summary(hits):
    return [(str(hit["path"]).rpartition("/")[2], hit["start"], hit["time"], hit["score"]) for hit in hits]


@pytest.fixture(scope="module")
def long_video(tmp_path_factory):
    frames = [f for name in ("cat", "coffee", "rocket", "bricks") * 3 for f in pan(name, 125, 2, (160, 120), 0.1)]
    # Lossless, so that it is too large to be sent along with its tasks, and workers are seen to open it.
    return write(tmp_path_factory.mktemp("films") / "long.mp4", frames, 2, options={"g": "20", "qp": "0"})


def test_a_cluster_on_s3_gives_the_results_of_one_machine_in_every_channel(hosts, folder, library, tmp_path):
    for name in ("cat", "coffee", "rocket"):
        write(folder / f"{name}.mp4", pan(name, 1.5))
    upload = f"import s3fs; s3fs.S3FileSystem().put({str(folder)!r}, 'bucket/videos', recursive=True)"
    subprocess.run([*hosts.inside(0), sys.executable, "-c", upload], env=hosts.environment, check=True)
    there, channels = ["--library", "s3://bucket/library"], "motion,statistics,action,depth,sketch,stereo"
    finish(start(hosts, "index", "s3://bucket/videos", "--ray", hosts.HEAD, "--channels", channels, *there))
    library.index(folder, channels=channels)
    for method in ("best", "paper"):
        hits = finish(
            start(hosts, "search", "--clip", "s3://bucket/videos/cat.mp4", "--method", method, "--json", *there)
        )
        assert summary(json.loads(hits)) == summary(map(vars, library.search(clip=folder / "cat.mp4", method=method)))


def test_a_file_that_crashes_the_decoder_fails_alone(hosts, folder, library):
    write(folder / "bad.mp4", still("cat", 0.5, size=(128, 96)))
    write(folder / "good.mp4", still("coffee", 0.5))
    process = start(
        hosts, "index", folder, "--ray", hosts.HEAD, "--channels", "faulty", "--library", library.path, "--json"
    )
    report = json.loads(finish(process, 3))
    assert (report["indexed"], report["failed"]) == (
        2,
        [{"path": str(folder / "bad.mp4"), "reason": "its faulty channel is not built: the decoder crashed on it"}],
    )


def test_a_path_that_a_node_cannot_see_and_an_absent_cluster_are_named(hosts, library):
    path = write(hosts.folder / "hidden" / "cat.mp4", pan("cat", 0.2))
    errors = finish(start(hosts, "index", path, "--ray", hosts.HEAD, "--library", library.path), 1)
    assert f"the node 10.77.0.2 cannot see {path}" in errors
    assert "no Ray cluster answers" in finish(start(hosts, "index", path, "--ray", "10.77.0.2:6379"), 1)
    finish(start(hosts, "index", path, "--ray", "nowhere"), 2)


def test_a_private_instance_stays_on_loopback_and_leaves_nothing_running(hosts, videos, indexed, library, tmp_path):
    need(shutil.which("strace"), "no strace")
    before = set(hosts.processes(0))
    trace = ["strace", "-f", "--seccomp-bpf", "-e", "trace=connect,bind", "-o", tmp_path / "trace"]
    finish(start(hosts, "index", videos, "--ray", "local", "--library", library.path, before=trace))
    assert library.search("a cat") == indexed.search("a cat")
    calls = [line for line in (tmp_path / "trace").read_text().splitlines() if "AF_INET" in line]
    # Libraries bind port 0 of any address, and let go, to find a free port.
    addresses = {re.search('"(.*?)"', line)[1] for line in calls if "connect(" in line or "htons(0)" not in line}
    assert addresses and addresses <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    wait_for(lambda: set(hosts.processes(0)) <= before)


def test_one_program_can_start_a_private_instance_twice(hosts, videos, library):
    script = f"""import psutil, ray, shotseek
def check(_):
    listening = [c for c in psutil.Process().net_connections() if c.status == "LISTEN"]
    assert listening and all(c.laddr.ip.endswith("127.0.0.1") for c in listening)
for year in ("2019", "2021"):
    print(shotseek.Library().index({str(videos)!r} + "/" + year, ray="local", workers=1, progress=check).indexed)"""
    plain = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    assert subprocess.check_output([*hosts.inside(1), sys.executable, "-c", script], env=plain).split() == [b"1", b"1"]


def test_a_killed_driver_and_then_a_killed_node_cost_only_retries(hosts, long_video, library, tmp_path):
    words = ["index", long_video, "--ray", hosts.HEAD, "--library", library.path]
    driver = start(hosts, *words)
    wait_for(lambda: list(library.path.glob("pending/*.zip")))
    driver.send_signal(signal.SIGKILL)
    driver.communicate()
    wait_for(lambda: not is_decoding(hosts, 1))
    driver = start(hosts, *words)
    wait_for(lambda: is_decoding(hosts, 0) and is_decoding(hosts, 1))
    hosts.kill(1)
    finish(driver)
    alone = Library(tmp_path / "alone")
    alone.index(long_video)
    assert (library.vectors(long_video) == alone.vectors(long_video)).all()
    assert library.search("a rocket") == alone.search("a rocket")


def test_a_node_with_another_release_is_named(hosts, videos, library, tmp_path):
    other = shutil.copytree(Path(shotseek.__file__).parent, tmp_path / "other" / "shotseek")
    (other / "newer.py").write_text("VERSION = 2")
    hosts.start_node(1, PYTHONPATH=str(other.parent))
    errors = finish(start(hosts, "index", videos, "--ray", hosts.HEAD, "--library", library.path), 1)
    assert "install the same one" in errors
