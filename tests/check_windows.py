"""Run the main job on the Python that runs this, with what is awkward on Windows: check_windows.py CLIP.

CLIP shows a rabbit, as `bigbuckbunny` of the test footage does. It needs only shotseek and its model.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

from shotseek import Library

with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
    videos, library = Path(scratch, "videos"), Path(scratch, "library")
    deep = videos.joinpath(*["a long name for a folder of footage"] * 8)
    deep.mkdir(parents=True)
    shutil.copy(sys.argv[1], deep / "ウサギ Ж.mp4")
    words = [sys.executable, "-m", "shotseek"]

    def run(*arguments):
        done = subprocess.run(
            [*words, *arguments, "--library", library], stdin=subprocess.DEVNULL, capture_output=True, cwd=videos
        )
        assert done.returncode == 0, done.stderr.decode(errors="replace")
        return done.stdout.decode()

    assert json.loads(run("index", videos, "--json"))["indexed"] == 1
    assert "ウサギ Ж.mp4" in run("search", "a cartoon rabbit", "--path", "*")
    run("export", deep / "ウサギ Ж.mp4", "--end", "1", "-o", Path(scratch, "cut.mp4"))
    print("index, search and export work", flush=True)
    serving = [*words, "serve", videos, "--no-browser", "--port", "0", "--library", library]
    with subprocess.Popen(serving, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = httpx.URL(server.stdout.readline().split()[-1])
            shutil.copy(Path(scratch, "cut.mp4"), videos)
            deadline = time.monotonic() + 180
            # This reads the library all through the watcher's commits.
            while Library(library).status().videos < 2:
                assert time.monotonic() < deadline, "the new file was not indexed"
                time.sleep(0.05)
            search = address.copy_with(path="/api/search").copy_add_param("text", "a cartoon rabbit")
            assert httpx.get(search, trust_env=False, timeout=120).json()[0]["path"].endswith(".mp4")
        finally:
            server.terminate()
    print("serve and watch work")
