import random
from contextlib import suppress

import pytest

from shotseek.fs.listing import Listing
from shotseek.media.cues import Cue, parse
from shotseek.media.sidecars import sidecars

CUES = [Cue(1.0, 2.5, "Où est le café? Près de l'église."), Cue(3661.04, 3663.0, "Tom & Jerry")]
SRT = (
    "1\n00:00:01,000 --> 00:00:02,500\n<i>Où est le café?</i>\nPrès de l'église.\n\n"
    "2\n01:01:01,040 --> 01:01:03,000\nTom & Jerry\n"
)
VTT = """WEBVTT

NOTE a remark

first
00:01.000 --> 00:02.500 line:0
<v Ann>Où est le café?</v>
Près de l'église.

NOTE another

second
01:01:01.040 --> 01:01:03.000
Tom &amp; Jerry
"""
ASS = r"""[Script Info]
ScriptType: v4.00+

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Dialogue: 0,0:00:01.00,0:00:02.50,Default,,0,0,0,,{\i1}Où est le café?\NPrès de l'église.
Comment: 0,0:00:04.00,0:00:05.00,Default,,0,0,0,,not shown
Dialogue: 0,1:01:01.04,1:01:03.00,Default,,0,0,0,,Tom & Jerry
"""
TTML = """<tt xmlns="http://www.w3.org/ns/ttml" xmlns:p="http://www.w3.org/ns/ttml#parameter"
p:frameRate="25" p:tickRate="100">
<body><div><p begin="100t" dur="1.5s"><span>Où est le café?<br/>Près de l'église.</span></p>
<p begin="01:01:01:01" end="01:01:03.000">Tom &amp; Jerry</p></div></body></tt>"""
LOOSE = SRT.replace("00:00:01,000 --> 00:00:02,500", "0:0:1->0:0:2.5").replace("\n\n2\n", "\n")


@pytest.mark.parametrize("text", [SRT, VTT, ASS, TTML, LOOSE])
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r"), ("utf-16", "\r\n"), ("cp1252", "\r\n")]
)
def test_every_format_and_encoding_gives_the_same_cues(text, encoding, newline):
    assert parse(text.replace("\n", newline).encode(encoding)) == CUES


@pytest.mark.parametrize("content", [b"just some notes", b"<tt><body>", bytes(range(256))])
def test_what_holds_no_cues_is_refused(content):
    with pytest.raises(ValueError, match=r"no cue|XML"):
        parse(content)


def test_mangled_files_give_cues_or_a_refusal():
    rng, read = random.Random(0), 0
    for text in (SRT, VTT, ASS, TTML) * 100:
        letters = list(text)
        for _ in range(rng.randint(1, 6)):
            letters[rng.randrange(len(letters))] = rng.choice(["", "\n", ":", "<", "{", "-->", "9" * 30, ",", '"'])
        with suppress(ValueError):
            read += all(cue.start <= cue.end and cue.text for cue in parse("".join(letters).encode()))
    assert read > 200


def test_subtitle_files_go_to_their_own_video(folder):
    own = [
        "Talk.SRT",
        "talk.en.forced.vtt",
        "talk_pt-BR.ass",
        "talk.mp4.srt",
        "Subs/talk.de.srt",
        "Subs/talk/2_English.srt",
    ]
    for name in [*own, "talk.mp4", "talk.2.mp4", "talk.2.srt", "talk-3.srt", "talk show.srt", "._talk.srt"]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    assert sorted(sidecars(folder / "talk.mp4", Listing())) == sorted(folder / name for name in own)
