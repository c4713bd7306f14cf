"""Conversions to and from float16 that give numpy's results, several times as fast."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rumorwatch.core.records.columns import Floats

Halves = NDArray[np.float16]

_EVERY_HALF = np.arange(2**16, dtype=np.uint16).view(np.float16)
with np.errstate(invalid="ignore"):  # some are NaN
    _AS_DOUBLE = _EVERY_HALF.astype(np.float64)
_LEAST_NORMAL, _INFINITY = 0x3880_0000, 0x7C00  # as the bits of a float32, and of a float16


def to_halves(values: NDArray[Any]) -> Halves:
    """By way of float32, as torch does it. Not for NaN."""
    singles = np.ascontiguousarray(values, np.float32).reshape(-1)
    return _half_bits(singles, singles.view(np.int32)).view(np.float16).reshape(values.shape)


def to_doubles(halves: Halves) -> Floats:
    return _look_up(_AS_DOUBLE, np.ascontiguousarray(halves).view(np.uint16).reshape(-1)).reshape(
        halves.shape
    )


@njit(cache=True)
def _half_bits(singles: NDArray[np.float32], bits: NDArray[np.int32]) -> NDArray[np.uint16]:
    """Rounds to the nearest, and a tie to the even one."""
    halves = np.empty(len(bits), np.uint16)
    for at in range(len(bits)):
        size = bits[at] & 0x7FFF_FFFF
        normal = min((size + 0xFFF + (size >> 13 & 1) >> 13) - (112 << 10), _INFINITY)
        subnormal = np.int32(np.rint(min(abs(singles[at]), np.float32(1)) * np.float32(2**24)))
        halves[at] = bits[at] >> 16 & 0x8000 | (subnormal if size < _LEAST_NORMAL else normal)
    return halves


@njit(cache=True)
def _look_up(table: Floats, keys: NDArray[np.uint16]) -> Floats:
    found = np.empty(len(keys))
    for at in range(len(keys)):
        found[at] = table[keys[at]]
    return found
