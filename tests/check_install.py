"""Install shotseek as a user does, outside the checkout, then run the main job and the web page from there.

    python tests/check_install.py [--git] [PYTHON]

By default it builds the wheel and installs that. With --git it installs the last commit, from a URL.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
from footage import pan, write

ROOT = Path(__file__).resolve().parents[1]


def check(scratch, python, from_git):
    def run(*words):
        return subprocess.run(words, cwd=scratch, check=True, stdout=subprocess.PIPE, text=True).stdout

    run(python, "-m", "venv", "env")
    programs = scratch / "env" / ("Scripts" if sys.platform == "win32" else "bin")
    if not from_git:
        run(programs / "pip", "wheel", "-q", "--no-deps", ROOT)
    run(programs / "pip", "install", "-q", f"git+{ROOT.as_uri()}" if from_git else next(scratch.glob("*.whl")))

    write(scratch / "videos" / "cat.mp4", pan("cat", 1))
    write(scratch / "videos" / "rocket.avi", pan("rocket", 1), codec="mpeg4")
    shotseek, library = programs / "shotseek", ["--library", "library"]
    run(shotseek, "index", "videos", "--channels", "all", *library)
    hits = json.loads(run(shotseek, "search", "a rocket", "--json", *library))
    assert hits[0]["path"].endswith("rocket.avi"), hits
    words = [shotseek, "serve", "--no-browser", "--port", "0", *library]
    with subprocess.Popen(words, cwd=scratch, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = httpx.URL(server.stdout.readline().split()[-1])
            token = {"Authorization": f"Bearer {address.params['token']}"}
            client = httpx.Client(base_url=address.copy_with(query=None), headers=token, trust_env=False, timeout=60)
            assert re.search("<title>shotseek", client.get("/").text)
            for file in (ROOT / "src/shotseek/web/page").iterdir():
                client.get(file.name).raise_for_status()
            assert client.get("/api/search?text=a rocket").json() == hits
            assert client.get(f"/api/videos/{hits[0]['video']}/piece?start=0&end=1").content[4:8] == b"ftyp"
        finally:
            server.terminate()
    print(f"It works from {'git' if from_git else 'the wheel'} on {run(programs / 'python', '-V').strip()}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        pythons = [word for word in sys.argv[1:] if word != "--git"]
        check(Path(folder), (pythons or [sys.executable])[0], "--git" in sys.argv)
