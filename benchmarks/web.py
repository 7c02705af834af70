"""Time the web page and its server.

    python benchmarks/web.py LIBRARY LABELS CONVERTED BUSY

LIBRARY is from inflate.py, and gains videos. The queries are the texts of a label file. CONVERTED is a folder of videos
that browsers cannot play, and BUSY one that takes a minute to index.
"""

import random
import shutil
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil
from playwright.sync_api import sync_playwright
from timing import SHOTSEEK

from shotseek import Library
from shotseek.evaluation.labels import read_labels

_THUMBNAILS = """async text => {
    const old = document.querySelector("#grid img"), began = performance.now();
    document.getElementById("words").value = text;
    document.getElementById("bar").requestSubmit();
    while (document.querySelector("#grid img") === old) await new Promise(done => setTimeout(done, 2));
    await Promise.all([...document.querySelectorAll("#grid img")].slice(0, 12).map(picture => picture.decode()));
    await new Promise(requestAnimationFrame);
    return performance.now() - began }"""
_PLAYBACK = """async moment => {
    const { go } = await import("./address.js"), began = performance.now();
    go({ play: moment });
    while (!document.querySelector("#player video[src]")?.played.length) await new Promise(done => setTimeout(done, 5));
    const took = performance.now() - began;
    go({ play: null });
    return took }"""


@contextmanager
def serving(*words):
    server = psutil.Popen(
        [*SHOTSEEK, "serve", "--port", "0", "--no-browser", *words], stdout=subprocess.PIPE, text=True
    )
    try:
        address, token = server.stdout.readline().split()[-1].split("?token=")
        with httpx.Client(
            base_url=address, headers={"Authorization": f"Bearer {token}"}, timeout=60, trust_env=False
        ) as client:
            client.get("/api/search?text=warm").raise_for_status()
            yield server, client
    finally:
        server.terminate()
        server.wait()


def search(client, text):
    began = time.perf_counter()
    return client.get("/api/search", params={"text": text}).is_success, time.perf_counter() - began


def main(path, labels, converted, busy):
    library, texts, rng = Library(path), [item.text for item in read_labels(Path(labels))], random.Random(0)
    library.index(converted)
    videos = [library.video(video) for file, video in library.videos().items() if file.is_relative_to(converted)]
    with serving("--library", path) as (_, client), sync_playwright() as playwright:
        time.sleep(2)
        print(f"text over HTTP: {1000 * statistics.median(search(client, text)[1] for text in texts[:60]):.0f} ms")
        flags = ["--autoplay-policy=no-user-gesture-required"]
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags).new_page()
        page.goto(f"{client.base_url}?token={client.headers['Authorization'].split()[1]}")
        page.wait_for_selector(".tile")
        times = [page.wait_for_timeout(300) or page.evaluate(_THUMBNAILS, text) for text in texts[60:80]]
        print(f"Enter to thumbnails: {statistics.median(times):.0f} ms")
        moments = [
            f"{v.video}@{rng.uniform(0, v.info.seconds - 2):.1f}-{v.info.seconds}" for v in rng.choices(videos, k=12)
        ]
        times = [page.wait_for_timeout(500) or page.evaluate(_PLAYBACK, moment) for moment in moments]
        print(f"playback with conversion: median {statistics.median(times):.0f} ms, at worst {max(times):.0f} ms")

    with serving(busy, "--library", path) as (server, client), ThreadPoolExecutor(16) as threads:
        end, memory = time.monotonic() + 60, []

        def user(number):
            answers = []
            while time.monotonic() < end:
                answers.append(search(client, f"{rng.choice(texts)} {number} {len(answers)}"))
            return answers

        users = threads.map(user, range(16))
        while time.monotonic() < end:
            time.sleep(10)
            memory.append(round(server.memory_info().rss / 1e6))
        succeeded, times = zip(*(answer for answers in users for answer in answers), strict=True)
        print(f"16 clients without pauses: {len(times)} searches, {succeeded.count(False)} errors, MB {memory}")
        print(
            f"95% within {statistics.quantiles(times, n=20)[-1]:.2f} s; {client.get('/api/library').json()['indexing']}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
