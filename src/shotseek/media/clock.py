"""One clock for a file. In a transport or program stream the time stamps may start again, or leap, at any point."""

from itertools import islice, pairwise
from statistics import median
from typing import Any

import av
from av.container import InputContainer

from shotseek.media.identity import WHOLE_BYTES

JUMP_SECONDS = 10
"""FFmpeg's own threshold for a break in the clock."""
REORDER_SECONDS = 0.5
_SPLICED_FORMATS = {"mpegts", "mpeg"}
_SAMPLE_BYTES, _SAMPLES = 8_000_000, (6, 256)
"""The stamps are looked at once in so many bytes, but at no fewer and no more places than these."""
_SAMPLES_OF_SMALL = 32
"""A small file is in memory anyway."""
_SAMPLE_PACKETS = 200


def may_break(container: InputContainer) -> bool:
    """Whether the format is one whose files are joined end to end."""
    return container.format.name in _SPLICED_FORMATS


def is_broken(container: InputContainer, track: Any) -> bool:
    """Whether the stamps, sampled through the file, fail to rise steadily. It leaves the file at its start.

    If so, the file is read from its start whatever is wanted of it, and the breaks are closed. If not, its stamps
    stand. Indexing, queries, export and playback all ask this, so they mean the same moment by a time.
    """
    if not may_break(container) or not container.size:
        return False
    count = min(max(container.size // _SAMPLE_BYTES, _SAMPLES[0]), _SAMPLES[1])
    count = _SAMPLES_OF_SMALL if container.size <= WHOLE_BYTES else count
    times = []
    try:
        for number in range(count):
            container.seek(container.size * number // count, unsupported_byte_offset=True)
            stamps = (packet.dts for packet in islice(container.demux(track), _SAMPLE_PACKETS))
            times += [float(stamp * track.time_base) for stamp in islice(filter(None, stamps), 1)]
    except av.FFmpegError:
        return True
    finally:
        container.seek(0, unsupported_byte_offset=True)
    # FFmpeg takes the duration from the last stamps in the file.
    times += [float(((track.start_time or 0) + (track.duration or 0)) * track.time_base)]
    steps = [after - before for before, after in pairwise(times)]
    if not steps or not track.duration:
        return True
    return (
        min(steps[:-1], default=0) < 0 or steps[-1] < -REORDER_SECONDS or max(steps) > JUMP_SECONDS + 2 * median(steps)
    )
