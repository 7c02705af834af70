"""Interruptions, and workers that die."""

import random
import signal
import subprocess
import sys
import time

import psutil
import pytest
from footage import command, pan, still, wait_for, write

from shotseek import Library
from shotseek.workers import pool


def ranking(library):
    return [library.search("a bicycle", top=30), library.search(clip=next(iter(sorted(library.videos()))), top=30)]


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_no_worker_outlives_the_command(sent, status, videos):
    process = psutil.Popen(command("index", videos, "--workers", 2), stderr=subprocess.PIPE, text=True)
    workers = wait_for(lambda: len(process.children()) == 2 and process.children())
    time.sleep(0.5)
    process.send_signal(sent)
    assert "Traceback" not in process.communicate(timeout=20)[1]
    assert process.returncode == status
    wait_for(lambda: not any(map(is_alive, workers)))


def test_after_kills_the_next_run_gives_the_results_of_an_unbroken_one(indexed, videos, library):
    rng = random.Random(3)
    script = "import sys, shotseek.indexing.scheduler as r; r._COMMIT_SECONDS = 0; from shotseek import Library;"
    for _ in range(4):
        process = subprocess.Popen([sys.executable, "-c", script + "Library().index(sys.argv[1])", videos])
        wait_for((library.path / "library.json").exists)
        time.sleep(rng.uniform(0.4, 1.4))
        process.kill()
        process.wait()
        for path in library.videos():
            assert (library.vectors(path) == indexed.vectors(path)).all()
    library.index(videos)
    assert ranking(library) == ranking(indexed)


def test_finished_segments_of_a_long_video_survive_an_interruption(library, folder, tmp_path):
    frames = [
        frame for name in ("cat", "coffee", "rocket", "motorcycle") for frame in pan(name, 125, 2, (160, 120), 0.1)
    ]
    write(folder / "long.mp4", frames, 2, options={"g": "20"})

    def interrupt(progress):
        if progress.seconds_done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        library.index(folder, workers=1, progress=interrupt)
    assert library.status().videos == 0
    seen = []
    library.index(folder, workers=1, progress=seen.append)
    assert next(progress.seconds_done for progress in seen if progress.seconds_total == 500) == pytest.approx(
        125, abs=2
    )
    unbroken = Library(tmp_path / "unbroken")
    unbroken.index(folder, workers=2)
    assert ranking(library) == ranking(unbroken)
    assert library.status().shots == 4
    assert not list(library.path.glob("pending/*"))


@pytest.mark.parametrize(
    ("fault", "reason", "recorded"), [("SIGSEGV", "crashed", 1), ("stall", "stalled", 1), ("SIGKILL", "memory", 0)]
)
@pytest.mark.usefixtures("outside_channels")
def test_a_dying_worker_costs_one_channel_of_one_file(fault, reason, recorded, library, folder, monkeypatch):
    write(folder / "bad.mp4", still("cat", 0.5, size=(128, 96)))
    write(folder / "good.mp4", still("coffee", 0.5))
    monkeypatch.setattr(pool, "STALL_SECONDS", 3)
    monkeypatch.setenv("FAULT", fault)
    report = library.index(folder, channels="faulty", workers=1)
    (problem,) = report.failed
    assert (report.indexed, problem.path.name, len(library.status().failed)) == (2, "bad.mp4", recorded)
    assert library.status().coverage == {"semantic": 2, "fingerprint": 2, "subtitles": 2, "faulty": 1}
    assert reason in problem.reason
    monkeypatch.delenv("FAULT")
    assert library.index(folder).indexed == 1 - recorded
    assert library.index(folder, retry=True).indexed == recorded


def test_a_script_needs_no_main_guard(videos, tmp_path):
    script = f"from shotseek import Library\nprint('once')\nprint(Library().index([{str(videos / '2019')!r}]).indexed)"
    (tmp_path / "script.py").write_text(script)
    assert subprocess.check_output([sys.executable, tmp_path / "script.py"], text=True).split() == ["once", "1"]
