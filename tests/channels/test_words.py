import json
import shutil
import subprocess
from itertools import pairwise

import av
import cv2
import numpy as np
import pytest
from footage import need, pan, run, still, tune, write

from shotseek import Library
from shotseek.channels.words.matching import Wanted
from shotseek.evaluation import evaluate
from shotseek.media.sound import mono

LINES = [
    "Welcome to the annual meeting.",
    "The budget for the harbour was cut",
    "by 25 percent in 1984.",
    "Später kam die Straßenbahn.",
    "<script>alert(1)</script> =SUM(A1) is a cat",
    "A second budget came later.",
    "東京の天気は晴れです。",
]


def subtitles(path, lines):
    path.write_text(
        "".join(f"00:00:{2 * n:02},000 --> 00:00:{2 * n + 2:02},000\n{line}\n\n" for n, line in enumerate(lines)),
        "utf-8",
    )


def spoken(text, folder):
    subprocess.run(
        [need(shutil.which("espeak-ng"), "no espeak-ng"), "-s", "140", "-w", folder / "said.wav", text], check=True
    )
    return mono(folder / "said.wav", 0, 0, rate=48000)


@pytest.fixture(scope="module")
def meeting(tmp_path_factory):
    root = tmp_path_factory.mktemp("words")
    write(root / "videos" / "a.mp4", still("astronaut", 14, 5), 5, sound=tune(0, 14))
    write(root / "videos" / "Zanzibar trip" / "IMG_0042.mp4", pan("cat", 2))
    write(
        root / "videos" / "b.mkv",
        pan("coffee", 2),
        prepare=lambda output, _: output.metadata.update(title="Quarterly Forecast"),
    )
    subtitles(root / "videos" / "a.en.srt", LINES)
    library = Library(root / "library")
    library.index(root / "videos")
    return library, root / "videos"


@pytest.mark.parametrize(
    ("query", "start", "marked"),
    [
        ("HARBOURS", 2, "harbour"),
        ("was cut by twenty five percent", 2, "was cut by 25 percent"),
        ("nineteen eighty-four", 4, "1984"),
        ("spater kam die strassen bahn", 6, "Später kam die Straßenbahn"),
        ("anual meating", 0, "annual meeting"),
        ("天気", 12, "天気"),
        ("Bienvenue à la réunion annuelle", 0, "Welcome to the annual meeting."),
    ],
)
def test_a_plain_search_finds_the_passage(meeting, query, start, marked):
    hit = meeting[0].search(query)[0]
    assert (hit.path.name, hit.start, hit.weak) == ("a.mp4", start, False)
    assert f"«{marked}»" in hit.snippet and hit.start <= hit.time < hit.end


def test_each_mention_is_a_hit_and_common_words_push_out_no_picture(meeting):
    library, _ = meeting
    assert sorted(hit.start for hit in library.search(said="budget") if not hit.weak) == [2, 10]
    assert library.search("a photo of a cat")[0].path.name == "IMG_0042.mp4"
    assert [hit.start for hit in library.search('"second budget"')] == [10]
    assert library.search('"budget second"') == []


@pytest.mark.parametrize(
    ("query", "name"), [("IMG_0042.mp4", "IMG_0042.mp4"), ("zanzibar", "IMG_0042.mp4"), ("quarterly forecast", "b.mkv")]
)
def test_names_and_titles_are_found(meeting, query, name):
    hit = meeting[0].search(query)[0]
    assert (hit.path.name, hit.weak) == (name, False)


def test_the_command_shows_snippets_as_text_and_says_what_is_not_indexed(meeting):
    library, videos = meeting
    done = run("search", "alert", "--format", "csv", "--library", library.path)
    assert "<script>«alert»(1)" in done.stdout
    assert done.stderr.count("Speech is not searched in 1 video") == 1 and "--channels speech" in done.stderr
    lines = json.loads(run("transcript", videos / "a.mp4", "--json", "--library", library.path).stdout)
    assert lines[1] == {"start": 2, "end": 4, "text": LINES[1], "source": "subtitles"}
    assert (
        "00:00:08.000 --> 00:00:10.000\n&lt;script"
        in run("transcript", videos / "a.mp4", "--format", "vtt", "--library", library.path).stdout
    )


def test_eval_takes_moments(meeting, tmp_path):
    library, videos = meeting
    (tmp_path / "l.csv").write_text(
        f"path,text,start,end\n{videos}/a.mp4,harbour,2,0:04\n{videos}/a.mp4,harbour,12,14\n"
    )
    copy = Library(shutil.copytree(library.path, tmp_path / "copy"))
    assert evaluate(tmp_path / "l.csv", library=copy).metrics["fused"]["r@1"] == 0.5


def test_subtitle_files_update_only_their_own_rows(library, folder, shared_pool):
    video = write(folder / "a.mp4", pan("cat", 2))
    library.index(folder)
    pictures = sorted(library.path.glob("semantic*/data/*"))
    subtitles(folder / "a.srt", ["marmalade"])
    (folder / "a.de.srt").write_text("no cues here")
    report = library.index(folder)
    assert (report.failed, len(report.warnings)) == ([], 1) and "a.de.srt" in report.warnings[0].reason
    subtitles(folder / "a.srt", ["porridge"])
    library.index(folder)
    assert [line.text for line in library.transcript(video)] == ["porridge"]
    assert sorted(library.path.glob("semantic*/data/*")) == pictures
    library.remove(video)
    assert not any(b"porridg" in path.read_bytes() for path in library.path.rglob("*") if path.is_file())


def test_tracks_and_closed_captions_inside_a_video_are_read(library, folder, shared_pool):
    plain = write(folder.parent / "plain.mpg", pan("cat", 4, 30), 30, "mpeg2video")
    subtitles(folder.parent / "s.srt", ["<b>inside</b> the file"])
    with (
        av.open(plain) as pictures,
        av.open(folder.parent / "s.srt", format="srt") as cues,
        av.open(folder / "a.mkv", "w") as output,
    ):
        copies = [output.add_stream_from_template(each.streams[0]) for each in (pictures, cues)]
        # CEA-608: load a caption off screen, show it, and later erase it. Each byte has odd parity.
        pairs = [
            b"\x14\x20",
            b"\x14\x70",
            b"HE",
            b"LL",
            b"O!",
            *[b"\0\0"] * 25,
            b"\x14\x2f",
            *[b"\0\0"] * 59,
            b"\x14\x2c",
        ]
        for number, packet in enumerate(packet for packet in pictures.demux() if packet.size):
            pair = bytes(
                byte | 128 * (byte.bit_count() % 2 == 0) for byte in (pairs[number] if number < len(pairs) else b"\0\0")
            )
            head, start, rest = bytes(packet).partition(b"\0\0\1\1")
            marked = av.Packet(head + b"\0\0\1\xb2GA94\x03\x41\xff\xfc" + pair + b"\xff" + start + rest)
            marked.pts = marked.dts = number * 3000
            marked.time_base, marked.is_keyframe, marked.stream = packet.time_base, packet.is_keyframe, copies[0]
            output.mux(marked)
        cue = next(cues.demux())
        cue.stream = copies[1]
        output.mux(cue)
    library.index(folder)
    found = [(round(line.start, 1), round(line.end, 1), line.text) for line in library.transcript(folder / "a.mkv")]
    assert found == [(0, 2, "inside the file"), (1, 3, "HELLO!")]


def test_speech_is_found_when_quiet_and_across_segments_and_music_gives_none(library, folder, shared_pool, monkeypatch):
    monkeypatch.setattr("shotseek.channels.speech.channel._SEGMENT_SECONDS", 9)
    loud = spoken("The weather in London is very cold today.", folder.parent)
    quiet = spoken("Please remember to bring your passport to the airport.", folder.parent) / 100
    sound = np.concatenate([np.zeros(48000 * 6), loud, np.zeros(48000 * 4), quiet, np.zeros(24000)])
    video = write(folder / "a.mp4", still("cat", 3, 5), 5, sound=sound)
    music = write(folder / "b.mp4", still("coffee", 8, 5), 5, sound=tune(1, 8))
    shutil.copy(folder.parent / "said.wav", folder / "voice.wav")
    assert library.index(folder).indexed == 2
    assert library.index(folder, channels="speech").failed == []
    lines = library.transcript(video)
    assert " ".join(line.text for line in lines).lower().count("london") == 1
    assert all(a.start < b.start for a, b in pairwise(lines)) and library.transcript(music) == []
    hits = {hit.path.name: hit for hit in library.search(said="your passport") if not hit.weak}
    assert hits.keys() == {"a.mp4", "voice.wav"}
    assert hits["a.mp4"].time - hits["voice.wav"].time == pytest.approx(10 + len(loud) / 48000, abs=0.7)
    assert library.copies() == [] and len(library.thumbnails(library.latest(5))) == 3


def test_a_brief_title_is_found_with_its_range_and_box(library, folder, shared_pool):
    frames = pan("rocket", 6, 12, (640, 360))
    for frame in frames[26:50]:
        cv2.putText(frame, "Margaret Hamilton", (40, 320), cv2.FONT_HERSHEY_SIMPLEX, 1, (255, 255, 255), 2)
    library.index(write(folder / "a.mp4", frames, 12), channels="screen")
    (hit,) = library.search(shown="margaret hamilton")
    assert (hit.start, hit.end) == pytest.approx((26 / 12, 50 / 12), abs=0.35) and hit.start <= hit.time < hit.end
    assert (hit.details["screen"]["x"], hit.details["screen"]["y"]) == pytest.approx((40 / 640, 295 / 360), abs=0.04)


@pytest.mark.parametrize(("query", "text"), [("art", "a party"), ("room 101", "room 102"), ("red car", "the car")])
def test_other_words_are_no_full_match(query, text):
    match = Wanted(query).match(text, len(text))
    assert match is None or match.quality < 0.5
