"""Try FFmpeg's hardware decoders."""

import time
from pathlib import Path

import av
import cv2
import numpy as np
from av.codec.hwaccel import hwdevices_available

from shotseek.errors import BadFileError
from shotseek.media.container import open_video

_KINDS = ("cuda", "videotoolbox", "d3d11va", "vaapi")
_TRIAL_FRAMES = 60


def hardware_decoders() -> list[str]:
    """The kinds that this FFmpeg was built with, whether or not the machine has them."""
    return [kind for kind in _KINDS if kind in hwdevices_available()]


def write_trial_clip(path: Path) -> None:
    """Two seconds of full HD H.264 at a usual bit rate."""
    texture = cv2.resize(np.random.default_rng(0).integers(0, 256, (200, 400), np.uint8), (2400, 1200))
    with av.open(path, "w") as output:
        stream = output.add_stream("libx264", 30, {"preset": "superfast"}, width=1920, height=1080, bit_rate=8_000_000)
        for number in range(_TRIAL_FRAMES):
            picture = np.ascontiguousarray(texture[number:, 3 * number :][:1080, :1920], np.uint8)
            output.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "gray")))
        output.mux(stream.encode())


def decoding_seconds(path: Path, kind: str | None) -> float:
    """What all but the first frame take on one thread, or 0 if this kind of hardware does not decode them."""
    try:
        with open_video(path, kind) as (container, track):
            track.codec_context.thread_count = 1
            times = [time.perf_counter() for _ in container.decode(track)]
            return (
                times[-1] - times[0]
                if len(times) == _TRIAL_FRAMES and (not kind or track.codec_context.is_hwaccel)
                else 0
            )
    except (BadFileError, RuntimeError):
        return 0
