"""Finds the stored sketches that are most like a passage's, by their vectors and their terms together.

Both searches are exhaustive, and a term's weight is fixed, so an answer depends only on what the index holds.
"""

from collections.abc import Callable, Iterable
from functools import cached_property, reduce
from itertools import compress
from operator import add
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rumorwatch.core.matching.encoder import Floats, Marks
from rumorwatch.core.matching.screening import Overlaps, closeness
from rumorwatch.core.matching.sketches import (
    SIZE,
    Entries,
    Ints,
    Sketch,
    Sketches,
    bulks_of,
    vector_cosines,
    weighted,
)

# faiss and scipy are slow to import, so they wait until there is something to look up.
if TYPE_CHECKING:
    from scipy.sparse import csr_array

_ADDED_AT_ONCE = 20_000
_QUERIES_AT_ONCE = 128  # bounds the memory that shared terms take


class Hit(NamedTuple):
    key: str
    closeness: float
    overlap: Overlaps  # of this one pair


def _best(queries: Ints, scores: Floats, most: int) -> Ints:
    """Where each query's `most` highest scores are."""
    order = np.lexsort((-scores, queries))
    ranks = np.arange(len(order)) - np.searchsorted(queries[order], queries[order])
    return order[ranks < most]


class _Postings:
    """For each term, the rows that hold it. It never changes."""

    def __init__(self, terms: NDArray[np.uint32], rows: Ints, weights: Floats) -> None:
        # The last term stands for all that are absent.
        self._terms, places = np.unique(np.append(terms, np.uint32(2**32 - 1)), return_inverse=True)
        self._matrix = _matrix(weights, places[:-1], rows, (len(self._terms), rows.max(initial=0) + 1))
        self.size = len(terms)

    def entries(self) -> Entries:
        found = self._matrix.tocoo()
        return self._terms[found.row], found.col.astype(np.int64), found.data

    def cosines(self, queries: Entries, shape: tuple[int, int]) -> "csr_array":
        terms, rows, weights = queries
        places = np.searchsorted(self._terms, terms)
        held = self._terms[places] == terms
        found = _matrix(weights[held], rows[held], places[held], (shape[0], len(self._terms))) @ self._matrix
        found.resize(shape)
        return found


def _matrix(values: Floats, rows: NDArray[Any], columns: NDArray[Any], shape: tuple[int, int]) -> "csr_array":
    from scipy.sparse import csr_array

    return csr_array((values, (rows.astype(np.int32), columns.astype(np.int32))), shape)


def _joined(parts: Iterable[Entries]) -> Entries:
    terms, rows, weights = map(np.concatenate, zip(*parts, strict=True))
    return terms, rows, weights


class SketchIndex:
    """A key may have several sketches, each in a row. Changes are cheap, and wait for the next search."""

    def __init__(self, least_by_terms: float = 0.08) -> None:
        self._least_by_terms = least_by_terms
        self._waiting: dict[str, list[Sketch]] = {}
        self._rows: dict[str, tuple[int, ...]] = {}
        self._removed: list[int] = []
        self._keys: list[str] = []
        self._alive, self._vectors, self._bulks = bytearray(), bytearray(), bytearray()
        self._postings: list[_Postings] = []  # each far smaller than the one before, so merging costs little

    @cached_property
    def _signs(self) -> Any:
        """The sign bits of each row's vector, by which the nearest are found."""
        import faiss

        faiss.omp_set_num_threads(1)
        return faiss.IndexBinaryIDMap(faiss.IndexBinaryFlat(SIZE))

    def __bool__(self) -> bool:
        return bool(self._rows or self._waiting)

    def add(self, key: str, sketches: Iterable[Sketch]) -> None:
        self._waiting.setdefault(key, []).extend(sketches)
        if len(self._waiting) >= _ADDED_AT_ONCE:
            self._settle()

    def remove(self, key: str) -> None:
        self._waiting.pop(key, None)
        self._removed += self._rows.pop(key, ())

    def search(
        self, queries: Sketches, most: int, screen: Callable[[Overlaps, int], Marks] | None = None
    ) -> list[list[Hit]]:
        """For each query, the `most` closest rows that pass `screen`, which is given the number of rows."""
        self._settle()
        hits: list[list[Hit]] = [[] for _ in queries.vectors]
        terms, rows, weights = weighted(queries)
        bulks = bulks_of(queries)
        for start in range(0, len(hits) if self._rows else 0, _QUERIES_AT_ONCE):
            vectors = queries.vectors[start : start + _QUERIES_AT_ONCE]
            part = slice(*np.searchsorted(rows, [start, start + _QUERIES_AT_ONCE]))
            asked, found, by_terms = self._near(
                (terms[part], rows[part] - start, weights[part]), vectors, most
            )
            by_vector = vector_cosines(vectors[asked], self._vector_rows()[found])
            overlaps = Overlaps(
                by_terms, by_vector, bulks[start + asked], np.frombuffer(self._bulks, "f4")[found]
            )
            scores = closeness(by_terms, by_vector)
            kept = screen(overlaps, self._signs.ntotal) if screen else np.ones(len(asked), bool)
            for at in np.flatnonzero(kept)[_best(asked[kept], scores[kept], most)].tolist():
                overlap = Overlaps(*(each[at] for each in overlaps))
                hits[start + asked[at]].append(Hit(self._keys[found[at]], float(scores[at]), overlap))
        return hits

    def _near(self, terms: Entries, vectors: NDArray[np.int8], most: int) -> tuple[Ints, Ints, Floats]:
        """The pairs of a query and a row that either search finds, with the cosines of their terms."""
        shape = len(vectors), len(self._keys)
        shared = reduce(add, (each.cosines(terms, shape) for each in self._postings))
        at = np.flatnonzero(shared.data >= self._least_by_terms)
        at = at[np.frombuffer(self._alive, bool)[shared.indices[at]]]
        asked = np.searchsorted(shared.indptr, at, "right") - 1
        best = _best(asked, shared.data[at], 2 * most)
        nearest = self._signs.search(_signs_of(vectors), min(2 * most, self._signs.ntotal))[1]
        by_signs = nearest + np.arange(len(vectors))[:, None] * shape[1]
        asked, found = np.divmod(
            np.union1d(asked[best] * shape[1] + shared.indices[at[best]], by_signs), shape[1]
        )
        return asked, found, shared[asked, found]

    def _vector_rows(self) -> NDArray[np.int8]:
        return np.frombuffer(self._vectors, np.int8).reshape(-1, SIZE)

    def _settle(self) -> None:
        if self._removed:
            self._signs.remove_ids(np.array(self._removed))
            np.frombuffer(self._alive, bool)[self._removed] = False
            self._removed = []
            if 2 * self._signs.ntotal < len(self._keys):
                self._compact()
        if self._waiting:
            keys = [key for key, sketches in self._waiting.items() for _ in sketches]
            added = Sketches.of([each for sketches in self._waiting.values() for each in sketches])
            self._waiting = {}
            self._append(keys, added.vectors, bulks_of(added), weighted(added))

    def _append(self, keys: list[str], vectors: NDArray[np.int8], bulks: Floats, entries: Entries) -> None:
        start = len(self._keys)
        for row, key in enumerate(keys, start):
            self._rows[key] = (*self._rows.get(key, ()), row)
        self._keys += keys
        self._alive += b"\1" * len(keys)
        self._vectors += vectors.tobytes()
        self._bulks += bulks.tobytes()
        self._signs.add_with_ids(_signs_of(vectors), np.arange(start, len(self._keys)))
        parts = [(entries[0], entries[1] + start, entries[2])]
        while self._postings and self._postings[-1].size <= 3 * sum(len(each[0]) for each in parts):
            parts.append(self._postings.pop().entries())
        self._postings.append(_Postings(*_joined(parts)))

    def _compact(self) -> None:
        alive = np.frombuffer(self._alive, bool)
        terms, rows, weights = _joined(each.entries() for each in self._postings)
        entries = terms[alive[rows]], (alive.cumsum() - 1)[rows[alive[rows]]], weights[alive[rows]]
        keys, vectors = list(compress(self._keys, alive)), self._vector_rows()[alive]
        bulks = np.frombuffer(self._bulks, "f4")[alive]
        self._rows, self._keys, self._postings = {}, [], []
        self._alive, self._vectors, self._bulks = bytearray(), bytearray(), bytearray()
        self._signs.reset()
        self._append(keys, vectors, bulks, entries)


def _signs_of(vectors: NDArray[np.int8]) -> NDArray[np.uint8]:
    return np.packbits(vectors > 0, axis=1)
