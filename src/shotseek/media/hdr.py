"""Tone-map high dynamic range pictures (ITU-R BT.2100) to ordinary ones."""

from functools import cache

import numpy as np

from shotseek.arrays import Array, Picture

PQ, HLG = 16, 18  # Transfer characteristics, as numbered in ITU-T H.273.
HDR_TRANSFERS = (PQ, HLG)
_WHITE_NITS = 203  # Reference white, ITU-R BT.2408.
_KNEE = 0.6
_LUMINANCE = np.array([0.2627, 0.6780, 0.0593], np.float32)
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)


@cache
def _light(transfer: int) -> Array:
    """For each 12-bit code: nits for PQ, and scene light from 0 to 1 for HLG."""
    code = np.linspace(0, 1, 4096)
    if transfer == PQ:
        root = code ** (1 / 78.84375)
        light = 10_000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
    else:
        light = np.where(code <= 0.5, code**2 / 3, (np.exp((code - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return np.asarray(light, np.float32)


def tone_map(pixels: Array, transfer: int) -> Picture:
    """From 16-bit BT.2020 RGB. Light below the knee is kept, and the rest rolls off smoothly toward white."""
    nits = _light(transfer)[pixels >> 4]
    if transfer == HLG:
        nits = 1000 * nits * (nits @ _LUMINANCE)[..., None] ** 0.2
    light = np.maximum(nits @ _BT2020_TO_BT709.T / _WHITE_NITS, 0)
    peak = np.maximum(light.max(axis=-1, keepdims=True), _KNEE)
    over = peak - _KNEE
    light *= (_KNEE + over / (1 + over / (1 - _KNEE))) / peak
    return np.asarray(255 * light ** (1 / 2.4) + 0.5, np.uint8)
