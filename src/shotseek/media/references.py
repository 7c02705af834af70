"""Tell when no P-frame of an H.264 track refers to a B-frame, so that all B-frames can be left out.

In general P-frames do, and leaving out those B-frames ruins the picture. But x264 writes its settings into the first
packet, and with one reference frame, as in its fast presets and so in most screen recordings, it never does.
"""

import re
from collections.abc import Iterator

_SINGLE_REFERENCE = re.compile(rb"x264 - core .* ref=1 .* bframes=[1-3] ", re.DOTALL)
_SEI, _PICTURE_PARAMETERS = 6, 8


def _units(packet: memoryview, kind: int) -> Iterator[bytes]:
    """The packet's NAL units of one kind, where each is led by its length, as in MP4 and Matroska."""
    at = 0
    while at + 4 < len(packet):
        end = at + 4 + int.from_bytes(packet[at : at + 4])
        if packet[at + 4] & 31 == kind:
            yield bytes(packet[at + 4 : end])
        at = end


class References:
    def __init__(self, first_packet: memoryview) -> None:
        self._single = any(
            _SINGLE_REFERENCE.match(unit, max(0, unit.find(b"x264"))) for unit in _units(first_packet, _SEI)
        )
        self._parameters = set(_units(first_packet, _PICTURE_PARAMETERS))

    def spare_b_frames(self, key_packet: memoryview) -> bool:
        """Whether this holds for the group that a key packet opens. Another encoder's part has other parameters."""
        return self._single and set(_units(key_packet, _PICTURE_PARAMETERS)) <= self._parameters
