import base64
import io
import json
import os
import shutil
import zipfile

import pytest
from footage import need, pan, photo, serving, wait_for, write
from PIL import Image
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    names = [os.environ.get("SHOTSEEK_TEST_BROWSER", "chromium"), "chromium-browser", "google-chrome"]
    found = next(filter(None, map(shutil.which, names)), None)
    need(found, "no browser: install Chromium, or name one in SHOTSEEK_TEST_BROWSER")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found)


@pytest.fixture
def page(browser, site):
    page, faults = browser.new_page(base_url=str(site.base_url), permissions=["clipboard-read", "clipboard-write"]), []
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    page.goto(site.process.address)
    yield page
    page.close()
    assert not faults


def best(page):
    return page.locator('[aria-busy="false"] .tile').first


def search(page, text):
    with page.expect_response("**/api/search*"):
        page.get_by_role("searchbox").fill(text)
        page.keyboard.press("Enter")


def until(page, test, selector="#player video"):
    """Wait for the video element to pass a test, and give its time."""
    wait = f"""v => new Promise((done, fail) => {{
        setInterval(() => ({test}) && done(v.currentTime), 10);
        setTimeout(() => fail(new Error(`stuck at ${{v.currentTime}}`)), 20000) }})"""
    return page.locator(selector).first.evaluate(wait)


def test_text_then_back_and_a_bookmark(page):
    expect(page.locator(".tile")).to_have_count(5)
    search(page, "a cat")
    expect(best(page)).to_contain_text("pets.mp4")
    search(page, "an astronaut")
    expect(best(page)).to_contain_text("<img src=x onerror=alert(1)>")
    page.go_back()
    expect(best(page)).to_contain_text("pets.mp4")
    page.reload()
    expect(best(page)).to_contain_text("pets.mp4")
    expect(page.get_by_role("searchbox")).to_have_value("a cat")


def test_a_dropped_picture_is_a_chip_that_outlasts_a_reload(page):
    Image.fromarray(photo("rocket")).save(content := io.BytesIO(), "PNG")
    dropped = page.evaluate_handle(
        """text => { const data = new DataTransfer();
        const bytes = Uint8Array.from(atob(text), c => c.charCodeAt(0));
        data.items.add(new File([bytes], "launch.png", {type: "image/png"}));
        return data }""",
        base64.b64encode(content.getvalue()).decode(),
    )
    page.dispatch_event("body", "drop", {"dataTransfer": dropped})
    for _ in range(2):
        expect(best(page)).to_contain_text("0:06 – 0:12programme.mkv")
        page.reload()
    page.get_by_label("Remove launch.png").click()
    expect(page.get_by_role("heading", name="Your videos")).to_be_visible()


@pytest.mark.parametrize("text", ["a cat", "a rocket"], ids=["as it is", "converted"])
def test_playback_starts_just_before_the_best_moment(page, site, text):
    hit = site.get("/api/search", params={"text": text}).json()[0]
    search(page, text)
    best(page).hover()
    assert hit["start"] <= until(page, "v.played.length", ".tile video") < hit["end"]
    best(page).locator(".frame").click()
    until(page, "v.played.length")
    assert page.locator("video").evaluate("v => v.played.start(0)") == pytest.approx(
        max(hit["start"], hit["time"] - 1.5), abs=0.15
    )
    expect(page.locator(".why")).to_contain_text(f"Relevance {round(100 * hit['relevance'])}%")
    page.get_by_role("button", name="Copy path").click()
    assert page.evaluate("navigator.clipboard.readText()").startswith(f"{hit['path']} 0:")
    page.keyboard.press("Escape")
    expect(page.locator("video[src]")).to_have_count(0)


def test_converted_video_seeks_and_plays_across_its_pieces_to_the_end(page, site):
    video = site.get("/api/search?text=a rocket").json()[0]["video"]
    page.goto(f"/?play={video}@15-16")
    page.locator(".controls").wait_for()
    page.locator("video").evaluate("v => { v.muted = true; v.play() }")
    until(page, "v.played.length")
    page.locator("video").evaluate("v => { v.currentTime = 1; v.playbackRate = 8 }")
    until(page, "v.readyState > 1 && v.currentTime < 6")
    assert until(page, "v.ended") == pytest.approx(18, abs=0.2)


def test_refining_selecting_and_exporting_by_keyboard(page):
    search(page, "a rocket")
    expect(best(page)).to_contain_text("programme")
    for key in ("ArrowDown", "Tab", "Space"):
        page.keyboard.press(key)
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").press("Enter")
    assert "programme.mkv,6.0" in download.value.path().read_text()
    best(page).get_by_label("More like this").press("Enter")
    expect(page.locator(".chip")).to_have_text("More like")
    best(page).get_by_label("Moves like this").press("Enter")
    expect(page.get_by_role("button", name="Build (about")).to_be_visible()


def test_copies_play_side_by_side_in_step(page):
    page.get_by_role("link", name="Copies").click()
    page.get_by_role("button", name="Compare").click()
    for number in (1, 2):
        until(page, "v.played.length", f"figure:nth-child({number}) video")
    until(page, "v.currentTime > v.played.start(0) + 1", "video")
    times = page.locator("video").evaluate_all("videos => videos.map(v => v.currentTime)")
    assert abs(times[0] - times[1]) == pytest.approx(4, abs=0.5)
    marks = [mark.bounding_box() for mark in page.locator(".compare .this").all()]
    assert marks[0]["x"] == pytest.approx(marks[1]["x"], abs=2)


def test_the_library_names_failures_and_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    for view in ("Search", "Browse", "Bins", "Copies", "Library"):
        page.get_by_role("link", name=view, exact=True).click()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    expect(page.locator("#library")).to_contain_text("broken.mp4The file is empty")


def test_a_sketch_drawn_with_the_mouse_builds_its_channel_and_finds_its_shot(page, crossings):
    with serving(crossings) as (process, _):
        page.goto(process.address)
        expect(page.locator(".tile")).to_have_count(2)
        page.get_by_label("Search by a sketch").click()
        box = page.locator("canvas").bounding_box()

        def stroke(*points):
            for number, (x, y) in enumerate(points):
                page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=3)
                number or page.mouse.down()
            page.mouse.up()

        stroke((0.01, 0.8), (0.99, 0.8))
        page.get_by_role("button", name="Add an object").click()
        for x in (0.7, 0.45, 0.2):
            stroke((x, 0.4), (x + 0.12, 0.4), (x + 0.12, 0.75), (x, 0.75), (x, 0.4))
            x == 0.2 or page.get_by_role("button", name="Next pose").click()
        stroke((0.1, 0.1), (0.9, 0.1))
        stroke((0.1, 0.2), (0.9, 0.2))
        page.get_by_label("Undo").click()
        page.get_by_label("Erase").click()
        stroke((0.5, 0.1))
        page.get_by_role("button", name="Build").click()
        expect(page.locator(".tile")).to_have_count(2)
        expect(best(page)).to_contain_text("leftward")
        with page.expect_download() as download:
            page.get_by_label("Save the sketch").click()
        saved = json.loads(download.value.path().read_text())
        assert [len(pose) for pose in saved["objects"][0]["poses"]] == [1, 1, 1]
        saved["objects"][0]["poses"].reverse()
        page.locator("#pad input").set_input_files(
            {"name": "a.json", "mimeType": "", "buffer": json.dumps(saved).encode()}
        )
        expect(best(page)).to_contain_text("rightward")


def test_a_first_start_with_no_terminal_and_work_that_outlasts_a_restart(page, folder):
    write(folder / "trip" / "a.mp4", pan("cat", 2) + pan("rocket", 4))
    (folder / "trip" / "a.srt").write_text("1\n00:00:03,000 --> 00:00:05,000\nWe have <img src=x> ignition\n")
    with serving() as (process, client):
        page.goto(process.address)
        page.get_by_role("button", name="Choose a folder").click()
        page.get_by_label("Folder", exact=True).fill(str(folder))
        page.get_by_role("button", name="Use this folder").click()
        expect(page.locator("#chooser")).to_contain_text("1 video, about 6 s")
        page.get_by_role("button", name="Start").click()
        expect(page.locator(".tile")).to_have_count(1)
        wait_for(lambda: client.get("/api/library").json()["indexing"]["state"] == "watching")
        page.get_by_role("button", name="Narrow").click()
        page.get_by_label("Said", exact=True).fill("ignition")
        page.keyboard.press("Enter")
        expect(page.locator(".chip")).to_have_text("Said: ignition")
        expect(page.locator(".tile mark")).to_have_text("ignition")
        best(page).locator(".frame").click()
        page.locator(".transcript button").click()
        until(page, "v.currentTime >= 3")
        page.keyboard.press("k")
        for time, key in ((1, "i"), (2.5, "o")):
            page.locator("#player video").evaluate(f"v => {{ v.currentTime = {time} }}")
            page.keyboard.press(key)
        page.get_by_role("button", name="Keep in the bin").click()
        expect(page.locator("#toast")).to_have_text("Kept in Selection")
    (folder / "trip").rename(folder / "moved")
    with serving() as (process, client):
        wait_for(lambda: "moved" in client.get("/api/bin?name=Selection").json()[0]["path"])
        page.goto(process.address)
        page.get_by_role("link", name="Bins").click()
        page.get_by_label("Note on").fill("=lift-off")
        with page.expect_response("**/api/bin?*"):
            page.keyboard.press("Tab")
        with page.expect_download() as download:
            page.locator("#bins").get_by_role("button", name="CSV").click()
        assert "moved/a.mp4,1.0,2.5" in (text := download.value.path().read_text()) and "'=lift-off" in text
        assert zipfile.ZipFile(
            io.BytesIO(client.get("/api/bin/export?name=Selection&format=zip").content)
        ).namelist() == ["001 a 1.0.mp4"]
        page.get_by_role("link", name="Browse").click()
        page.locator("summary").click()
        page.get_by_label(f"Show {folder}/moved").click()
        expect(page.locator(".chip")).to_have_text("Folder: videos/moved")
        client.post("/api/folders", json={"path": str(folder), "action": "forget"})
        wait_for(lambda: client.get("/api/library").json()["status"]["videos"] == 0)
        assert client.get("/api/bin?name=Selection").json()[0]["offline"]


def test_a_reading_can_be_undone_and_weak_hits_lie_behind_a_line(page):
    search(page, "coffee then a rocket")
    expect(best(page)).to_contain_text("0:00 – 0:12programme.mkv")
    page.get_by_role("button", name="Take it as it is").click()
    expect(page.locator(".chip")).to_have_text("As typed")
    search(page, "a cat")
    expect(page.locator("#grid > li").nth(1)).to_contain_text("Weak hits")
    page.get_by_role("button", name="All relevant").click()
    expect(page.locator(".tile")).to_have_count(1)


def test_a_box_drawn_on_a_frame_is_searched(page):
    search(page, "a cat")
    best(page).locator(".frame").click()
    until(page, "v.played.length")
    page.get_by_role("button", name="Search by a part").click()
    for key in ("Shift+ArrowRight", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".chip").last).to_have_text("Part of the picture")
    expect(best(page)).to_contain_text("pets.mp4")


def test_others_cannot_list_or_add_folders(tmp_path):
    with serving("--host", "0.0.0.0") as (_, client):
        assert (
            client.get("/api/folders").status_code
            == client.post("/api/folders", json={"path": str(tmp_path)}).status_code
            == 403
        )
