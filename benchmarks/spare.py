"""How many plain copies are called spare, and whether any file that must be kept is. It needs the ffmpeg command.

    python benchmarks/spare.py VIDEO...

Each video's first seconds become an original, which lies in one folder with each kind of copy below.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from shotseek import Library

HALF = "-vf scale=trunc(iw/4)*2:-2"
TEXT = "drawtext=text=Hello:fontcolor=white:borderw=1:fontsize=h/18:x=w/3:y=h*0.8:enable='between(t,1,2)'"
PLAIN = {
    "remux.mkv": "-c copy",
    "remux.ts": "-c copy",
    "crf28.mp4": "-crf 28",
    "half.mp4": f"{HALF} -crf 26 -b:a 64k",
    "half-crf32.mp4": f"{HALF} -crf 32 -ac 1",
    "hevc.mp4": "-c:v libx265 -x265-params log-level=none -crf 28",
    "vp9.webm": f"{HALF} -deadline realtime -cpu-used 8 -crf 36 -b:v 0",
    "trimmed.mp4": f"-ss 1 -t 3 {HALF} -crf 26",
}
LARGER = {
    "again.mp4": "-crf 10",
    "upscaled.mp4": "-vf scale=iw*2:-2 -crf 18",
    "subtitled.mp4": f"-vf {TEXT} -crf 12",
    "blurred-spot.mp4": "-vf split[a][b];[b]crop=iw/5:ih/5,gblur=sigma=6[c];[a][c]overlay=(W-w)/2:(H-h)/2 -crf 12",
    "brighter.mp4": "-vf eq=brightness=0.04 -crf 12",
    "sharpened.mp4": "-vf unsharp=7:7:1.2 -crf 12",
    "one-black-frame.mp4": "-vf drawbox=t=fill:c=black:enable='eq(n,30)' -crf 12",
    "bleeped.mp4": "-af volume=0:enable='between(t,2,2.5)' -crf 12",
}


def ffmpeg(source, options, target):
    words = ["ffmpeg", "-nostdin", "-v", "error", "-i", source, "-preset", "veryfast", *options.split(), target]
    subprocess.run(words, check=True)


def main(videos):
    found, wrong, missed, seconds = Counter(), [], [], 0.0
    for video in videos:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, "videos").resolve()
            folder.mkdir()
            original = folder / "original.mp4"
            ffmpeg(video, "-t 5 -vf scale=trunc(iw/2)*2:-2 -pix_fmt yuv420p -crf 20 -b:a 160k -sn", original)
            for name, options in (PLAIN | LARGER).items():
                ffmpeg(original, options, folder / name)
                if name in LARGER:
                    os.utime(folder / name, (0, 0))  # The original's age must not be what saves it.
            library = Library(Path(scratch, "library"))
            library.index(folder)
            began = time.monotonic()
            members = {member.path.name: member for group in library.copy_groups() for member in group.members}
            seconds += time.monotonic() - began
            spare = {name: member.covered_by.name for name, member in members.items() if member.covered_by}
            found.update(spare.keys() & PLAIN)
            missed += [
                (video, name, name in members and members[name].differences) for name in PLAIN.keys() - spare.keys()
            ]
            whole = ("original.mp4", "remux.mkv", "remux.ts")
            wrong += [(video, name, spare[name]) for name in whole if spare.get(name, name) not in whole]
    print(*missed, sep="\n")
    print({name: found[name] for name in PLAIN})
    print(f"Spare: {found.total()} of {len(PLAIN) * len(videos)} plain copies, in {seconds:.0f} s. Wrong: {wrong}")


if __name__ == "__main__":
    main(sys.argv[1:])
