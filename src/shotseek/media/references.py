"""Tell when no P-frame of an H.264 or HEVC track refers to a B-frame, so that all B-frames can be left out.

In general P-frames do, and leaving out those B-frames ruins the picture. But x264 and x265 write their settings into
the stream, and with one reference frame, as in their fast presets and so in most screen recordings, they never do.
"""

import re
from collections.abc import Iterator

_SETTINGS = re.compile(rb"x26[45] [-(][ -~]+")
_SINGLE_REFERENCE = re.compile(rb"(?=.* ref=1 )(?=.* bframes=[1-3] )")
_PICTURE_PARAMETERS = {"h264": (0b0001_1111, 8), "hevc": (0b0111_1110, 34 << 1)}
"""The bits of a NAL unit's first byte that give its type, and their value for a picture parameter set."""


class References:
    """What a track's encoder has said of its reference frames."""

    def __init__(self, codec: str, header: bytes, first_packet: memoryview) -> None:
        self._mask, self._type = _PICTURE_PARAMETERS[codec]
        settings = _SETTINGS.search(header + bytes(first_packet[:8192]))
        self.single = bool(settings and _SINGLE_REFERENCE.match(settings[0]))
        self._parameters = set(self._parameter_sets(first_packet))

    def spare_b_frames(self, key_packet: memoryview) -> bool:
        """Whether this holds for the group that a key packet opens. Another encoder's part has other parameters."""
        return self.single and set(self._parameter_sets(key_packet)) <= self._parameters

    def _parameter_sets(self, packet: memoryview) -> Iterator[bytes]:
        """Each NAL unit is led by its length, as in MP4 and Matroska."""
        at = 0
        while at + 4 < len(packet):
            end = at + 4 + int.from_bytes(packet[at : at + 4])
            if packet[at + 4] & self._mask == self._type:
                yield bytes(packet[at + 4 : end])
            at = end
