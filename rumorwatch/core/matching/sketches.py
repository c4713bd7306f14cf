"""What can be said of a passage with no transformer: its terms, and the sum of its pieces' vectors."""

from collections.abc import Sequence
from functools import cache
from itertools import chain, pairwise
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from rumorwatch.core.compiling import kernel
from rumorwatch.core.matching.encoder import Floats, in_bytes, rarities_of, tables, unit
from rumorwatch.core.matching.pieces import pieces_of
from rumorwatch.core.matching.words import lowered, terms_of

SIZE = 256
_MOST_REMEMBERED = 30_000
_COMMON = 3.5  # a term that is less rare than this, being in 3% of texts, finds nothing

Ints = NDArray[np.int64]
Entries = tuple[NDArray[np.uint32], Ints, Floats]  # terms, their rows and their weights


class Sketch(msgspec.Struct, array_like=True, frozen=True, gc=False):
    terms: bytes  # distinct uint32 hashes, sorted, so that the words' order is lost
    vector: bytes  # SIZE x int8


class Sketches(NamedTuple):
    """Many, as arrays: term `i` belongs to the vector `rows[i]`."""

    terms: NDArray[np.uint32]
    rows: NDArray[np.int64]
    vectors: NDArray[np.int8]

    @classmethod
    def of(cls, sketches: Sequence[Sketch]) -> "Sketches":
        return cls(
            np.frombuffer(b"".join(each.terms for each in sketches), "<u4"),
            np.repeat(np.arange(len(sketches)), [len(each.terms) // 4 for each in sketches]),
            np.frombuffer(b"".join(each.vector for each in sketches), np.int8).reshape(-1, SIZE),
        )

    def apart(self) -> list[Sketch]:
        ends = (4 * np.searchsorted(self.rows, np.arange(len(self.vectors) + 1))).tolist()
        terms, vectors = self.terms.tobytes(), self.vectors.tobytes()
        return [
            Sketch(terms[start:stop], vectors[row * SIZE : (row + 1) * SIZE])
            for row, (start, stop) in enumerate(pairwise(ends))
        ]


_latest: dict[int, Sketch] = {}


def sketches_of(passages: Sequence[str]) -> Sketches:
    passages = list(map(lowered, passages))
    terms, rows = _flat([sorted(set(terms_of(each))) for each in passages])
    sums, drift = _sums_of(list(map(pieces_of, passages))), _drift()
    return Sketches(terms, rows, in_bytes(sums - (sums * drift).sum(axis=1, keepdims=True) * drift))


def sketches_of_posts(passages: Sequence[str]) -> Sketches:
    """Remembers the latest, since a root is held against the known claims and then the confirmed ones."""
    found = {passage: _latest.get(hash(passage)) for passage in passages}
    if new := [passage for passage, sketch in found.items() if not sketch]:
        if len(_latest) > _MOST_REMEMBERED:
            _latest.clear()
        for passage, sketch in zip(new, sketches_of(new).apart(), strict=True):
            found[passage] = _latest[hash(passage)] = sketch
    return Sketches.of(list(filter(None, map(found.get, passages))))


def weighted(sketches: Sketches) -> Entries:
    """The terms that count, with weights that give each row a length of 1."""
    weights = rarities_of(sketches.terms)
    counts = weights > _COMMON
    terms, rows, weights = sketches.terms[counts], sketches.rows[counts], weights[counts]
    return terms, rows, (weights / np.sqrt(np.bincount(rows, weights**2))[rows]).astype(np.float32)


def bulks_of(sketches: Sketches) -> Floats:
    """How much each says: 1 for a dozen telling words. A short text is close to many others by chance."""
    weights = rarities_of(sketches.terms)
    lengths = np.sqrt(np.bincount(sketches.rows, weights**2 * (weights > _COMMON), len(sketches.vectors)))
    return (lengths / 28).clip(max=1.5).astype(np.float32)


def vector_cosines(some: NDArray[np.int8], others: NDArray[np.int8]) -> Floats:
    """Products of bytes add up exactly in float32, in whatever order."""
    a, b = some.astype(np.float32), others.astype(np.float32)
    cosines: Floats = np.vecdot(a, b) / np.sqrt(np.vecdot(a, a) * np.vecdot(b, b) + 1)
    return cosines


def cosines_of(one: Sketch, other: Sketch) -> tuple[float, float]:
    """By their terms, and by their vectors."""
    both = Sketches.of([one, other])
    terms, _, weights = weighted(both)
    order = np.argsort(terms, kind="stable")
    shared = np.flatnonzero(terms[order][1:] == terms[order][:-1])
    return float(weights[order[shared]] @ weights[order[shared + 1]]), float(vector_cosines(*both.vectors))


@cache
def _drift() -> Floats:
    """The direction that rare pieces share. Left in, it makes all texts with odd words look alike."""
    return unit(_sums_of([range(len(tables()["static"]))]))


def _sums_of(pieces: Sequence[Sequence[int]]) -> Floats:
    return _sums(*_flat(pieces), tables()["static"], tables()["static_scales"][:, 0], len(pieces))


def _flat(lists: Sequence[Sequence[int]]) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    rows = np.repeat(np.arange(len(lists)), list(map(len, lists)) or 0)
    return np.fromiter(chain.from_iterable(lists), "<u4", len(rows)), rows


@kernel
def _sums(
    pieces: NDArray[Any], rows: NDArray[Any], table: NDArray[Any], scales: Floats, count: int
) -> Floats:
    """`table` has two values to a byte, which `encoder.levels_of` explains."""
    sums = np.zeros((count, SIZE), np.float32)
    for at, piece in enumerate(pieces):
        total, packed, scale = sums[rows[at]], table[piece], scales[piece]
        for axis in range(SIZE // 2):
            total[2 * axis] += scale * np.float32((packed[axis] >> 4) * 2 - 15)
            total[2 * axis + 1] += scale * np.float32((packed[axis] & 15) * 2 - 15)
    return sums
