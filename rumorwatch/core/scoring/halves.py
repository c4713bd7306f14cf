"""To and from float16, in which vectors and LSTM memories are stored.

The results are numpy's own, but numpy takes fifty times as long over the tiny values that an LSTM is full of.
"""

import numpy as np
from numpy.typing import NDArray

from rumorwatch.core.compiling import kernel
from rumorwatch.core.records.columns import Floats

Halves = NDArray[np.float16]

with np.errstate(invalid="ignore"):  # some of the patterns are not numbers
    _FLOAT_OF_BITS = np.arange(2**16, dtype=np.uint16).view(np.float16).astype(np.float64)

_SMALLEST_NORMAL, _SUBNORMAL_STEP = 2.0**-14, 2.0**-24
_OVERFLOW_BITS = 0x47800000  # the float32 65,536, which comes out as infinity
_BIAS_GAP = (127 - 15) << 23  # between the two formats' exponents
_DROPPED_BITS = 13


def to_halves(values: NDArray[np.floating]) -> Halves:
    """By way of float32, as torch does it. NaN becomes infinite."""
    singles = np.ascontiguousarray(values, np.float32).reshape(-1)
    return _half_bits(singles, singles.view(np.uint32)).view(np.float16).reshape(values.shape)


def from_halves(halves: Halves) -> Floats:
    return _FLOAT_OF_BITS.take(halves.view(np.uint16))


@kernel
def _half_bits(singles: NDArray[np.float32], bits: NDArray[np.uint32]) -> NDArray[np.uint16]:
    """Rounds to the nearest, and a tie to the even one."""
    halves = np.empty(len(singles), np.uint16)
    for at in range(len(singles)):
        size, sign = abs(singles[at]), bits[at] >> 16 & 0x8000
        if size < _SMALLEST_NORMAL:
            halves[at] = sign | np.int32(np.rint(size / _SUBNORMAL_STEP))
        else:
            rebiased = min(bits[at] & 0x7FFFFFFF, _OVERFLOW_BITS) - _BIAS_GAP
            is_odd = rebiased >> _DROPPED_BITS & 1
            halves[at] = sign | (rebiased + 2 ** (_DROPPED_BITS - 1) - 1 + is_odd) >> _DROPPED_BITS
    return halves
