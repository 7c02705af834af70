"""The shots and key frames of one file, by our selector or a paper's."""

from dataclasses import replace
from typing import Literal

from shotseek.channels.pipeline import Reading, combine, describe
from shotseek.fs.paths import Place
from shotseek.media.reading import FrameReader, Needs, Stretch
from shotseek.search.clips import checked_probe
from shotseek.shots import tmof, zncc
from shotseek.shots.segmentation import Segmentation

Selector = Literal["novelty", "zncc", "tmof"]


def find_shots(path: Place, selector: Selector, k: zncc.Count, override: str) -> Segmentation:
    """Decode a file, and find its shots and key frames."""
    probed = checked_probe(path, override)
    stereo = probed.info.stereo
    segmentation = combine(
        path, [describe(path, segment, [], None, Reading(stereo=stereo)) for segment in probed.segments]
    ).segmentation
    if selector == "novelty":
        return segmentation
    if selector == "tmof":
        frames = FrameReader(path, Stretch(), Needs(exact=True, every_frame=False), stereo=stereo)
        return replace(segmentation, key_frames=tmof.key_times(segmentation.replay(frames)))
    frames = FrameReader(path, Stretch(), Needs(rate=1000, exact=True, every_frame=False), stereo=stereo)
    return replace(segmentation, key_frames=zncc.key_times(segmentation.replay(frames), k))
