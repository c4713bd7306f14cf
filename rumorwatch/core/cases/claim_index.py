"""Finds the claims that may be like a root, by the bands of its signature.

Judged claims have an index of their own. So what a verdict does to later roots cannot depend on the order in
which other events came to be grouped.
"""

from collections.abc import Iterable, Sequence
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from rumorwatch.core.cases.claims import Imprint
from rumorwatch.core.cases.similarity import BANDS, bands_of, signature_in
from rumorwatch.core.state.notes import Notes
from rumorwatch.core.state.store import Life

# Every new root is held against the judged claims. A bit for each of their bands spares nearly all the reads.
_SIEVE, _SIEVE_DIGEST, _SIEVE_BITS = "sieve", "sieve-digest", 23
_OPEN_KEYS = "open:%x " * BANDS
_last_sieve: dict[bytes, NDArray[np.uint8]] = {}  # by digest; it is large, and seldom changes


class ClaimIndex:
    def __init__(self, notes: Notes) -> None:
        self._notes = notes
        self._changed_sieve: NDArray[np.uint8] | None = None

    @property
    def has_verdicts(self) -> bool:
        return self._changed_sieve is not None or bool(self._notes.get(_SIEVE_DIGEST))

    def open_keys(self, signatures: NDArray[np.uint16]) -> list[list[str]]:
        return [(_OPEN_KEYS % tuple(row)).split() for row in bands_of(signatures).tolist()]

    def judged_keys(self, signatures: NDArray[np.uint16]) -> list[list[str]]:
        bands, keys = bands_of(signatures), [list[str]() for _ in signatures]
        at, bit = _place(bands)
        for row, column in zip(*np.nonzero(self._sieve()[at] & bit), strict=True):
            keys[row].append(f"judged:{bands[row, column]:x}")
        return keys

    def claim_ids(self, keys: Sequence[str]) -> list[str]:
        return sorted(found.decode() for found in set(self._notes.get_all(keys)) if found)

    def add_open(self, claim_id: str, keys: Iterable[str]) -> None:
        self._notes.put_all(keys, claim_id.encode(), Life.CASE)

    def open_sieve(self) -> NDArray[np.uint8]:
        """For changing. It will be stored, which is what records that there are verdicts."""
        if self._changed_sieve is None:
            self._changed_sieve = self._sieve().copy()
        return self._changed_sieve

    def add_judged(self, claim_id: str, imprints: Sequence[Imprint]) -> None:
        for imprint in imprints:
            bands = bands_of(signature_in(imprint)[None])[0]
            np.bitwise_or.at(self.open_sieve(), *_place(bands))
            self._notes.put_all(
                (f"judged:{band:x}" for band in bands.tolist()), claim_id.encode(), Life.LASTING
            )

    def finish(self) -> None:
        if self._changed_sieve is not None:
            packed = self._changed_sieve.tobytes()
            if (digest := blake2b(packed, digest_size=16).digest()) != self._notes.get(_SIEVE_DIGEST):
                self._notes.put(_SIEVE, packed, Life.LASTING)
                self._notes.put(_SIEVE_DIGEST, digest, Life.LASTING)

    def _sieve(self) -> NDArray[np.uint8]:
        if self._changed_sieve is not None:
            return self._changed_sieve
        if (sieve := _last_sieve.get(self._notes.get(_SIEVE_DIGEST))) is None:
            packed = self._notes.get(_SIEVE) or bytes(2**_SIEVE_BITS // 8)
            _last_sieve.clear()
            sieve = _last_sieve[blake2b(packed, digest_size=16).digest()] = np.frombuffer(packed, np.uint8)
        return sieve


def _place(bands: NDArray[np.uint64]) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
    """The byte of each band's bit in the sieve, and that bit."""
    number = (bands * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - _SIEVE_BITS)).astype(np.int64)
    return number >> 3, (1 << (number & 7)).astype(np.uint8)
