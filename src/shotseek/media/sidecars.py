"""The subtitle files that belong to a video."""

import re
import unicodedata
from collections import defaultdict

from shotseek import limits
from shotseek.errors import BadFileError, access_error
from shotseek.fs.listing import Listing
from shotseek.fs.paths import Place
from shotseek.media.cues import Cue, parse
from shotseek.media.names import SOUND_NAME, SUBTITLE_NAME, VIDEO_NAME

_FOLDERS = ("subs", "sub", "subtitles", "captions")
_QUALIFIER = re.compile(r"[._ -]+(?:[^._ -]*[^\d._ ()-][^._ -]*|\d{1,2}(?=\.))$|\.\d{1,2}$")
"""What may follow the video's name, such as `.en`, `_pt-BR`, ` (forced)` or `.2`.

`clip-2.srt` is not for `clip.mp4`.
"""
_QUALIFIERS = 4
_TAGS = """auto orig hans hant forced default captions caption subtitles subtitle subs transcript generated english
spanish french german italian portuguese dutch polish russian turkish arabic hindi chinese japanese korean swedish
danish norwegian finnish greek czech hebrew deutsch français español italiano português"""


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _by_video(listing: Listing, folder: Place) -> dict[str, list[Place]]:
    """Each subtitle file goes to the videos with the longest name that its own begins with."""
    entries, found = listing.entries(folder), defaultdict(list)
    nested = [entry for entry in entries if _key(entry.name) in _FOLDERS]
    files = [
        entry for each in (folder, *nested) for entry in listing.entries(each) if SUBTITLE_NAME.fullmatch(entry.name)
    ]
    if not files and not nested:
        return {}
    videos = [entry for entry in entries if VIDEO_NAME.fullmatch(entry.name) or SOUND_NAME.fullmatch(entry.name)]
    names = {_key(name) for video in videos for name in (video.name, video.name.rpartition(".")[0])}
    for file in files:
        name = _key(file.name.rpartition(".")[0])
        for _ in range(_QUALIFIERS):
            name = name if name in names or not _is_tag(name) else _QUALIFIER.sub("", name)
        if name not in names and len(videos) == 1 and file.parent != folder:
            name = _key(videos[0].name)
        found[name].append(file)
    for own in (entry for each in nested for entry in listing.entries(each) if _key(entry.name) in names):
        found[_key(own.name)] += [entry for entry in listing.entries(own) if SUBTITLE_NAME.fullmatch(entry.name)]
    return found


def _is_tag(name: str) -> bool:
    """After a dot anything is a tag. After another separator it may be part of another video's name."""
    found = _QUALIFIER.search(name)
    if not found:
        return False
    word = found[0].strip("._ -()[]")
    return found[0].startswith(".") or (word.isalpha() and 2 <= len(word) <= 3) or word in _TAGS.split()


def sidecars(video: Place, listing: Listing) -> list[Place]:
    """Those beside it or in a folder such as `Subs`, named like it and perhaps with a language."""
    found = listing.derived(video.parent, _by_video)
    return [*found.get(_key(video.name), ()), *found.get(_key(video.name.rpartition(".")[0]), ())]


def read_sidecar(path: Place) -> list[Cue]:
    """A subtitle file's cues."""
    try:
        if not path.is_file():
            raise BadFileError(path, "not a regular file")
        with path.open("rb") as file:
            content = file.read(limits.SUBTITLE_BYTES + 1)
        if len(content) > limits.SUBTITLE_BYTES:
            raise BadFileError(path, f"it is over the limit of {limits.SUBTITLE_BYTES:,} bytes")
        return parse(content)
    except BadFileError:
        raise
    except OSError as error:
        raise access_error(path, error) from error
    except ValueError as error:
        raise BadFileError(path, str(error)) from error
