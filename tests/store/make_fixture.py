"""Writes the fixture library of the current format. Run it once, when a format is about to be released."""

import shutil
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from footage import pan, write

from shotseek import Library
from shotseek.store.manifest import FORMAT

videos, target = Path("/tmp/shotseek-fixture"), Path(__file__).with_name(f"format-{FORMAT}")
write(videos / "cat.mp4", pan("cat", 2))
frames = pan("coffee", 2) + pan("rocket", 2)
write(videos / "programme.mp4", frames, prepare=lambda _, stream: stream.metadata.update(timecode="10:00:00:00"))
(videos / "programme.srt").write_text("1\n00:00:02,000 --> 00:00:04,000\nWe have ignition.\n")
(videos / "empty.mp4").touch()
library = Library(target)
library.index(videos, channels="all", exclude="drafts", method="paper")
library.bins.add("Launch", library.search(said="ignition"), note="Keep this")
shutil.rmtree(videos)
for name in ("writer.txt", "writer.lock", "work/lock"):
    (target / name).unlink(missing_ok=True)
