"""Text encoders: the interface, and the default one."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from rumorwatch.core.compiling import kernel
from rumorwatch.core.text.ngrams import BUCKETS, hash_ngrams

Tensors = dict[str, NDArray[Any]]


class TextEncoder(Protocol):
    @property
    def kind(self) -> str:
        """The name under which a model folder records this encoder."""

    @property
    def dim(self) -> int: ...

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One row per text. A text's row is the same in every batch and process."""

    def tensors(self) -> Tensors:
        """All that a model folder must hold to rebuild the encoder."""


class Vocabulary:
    """The n-grams that a model knows, as rows 1 and up. Row 0 stands for every other n-gram."""

    def __init__(
        self, buckets: NDArray[np.int32], idf: NDArray[np.float32], link_hosts: bool = False
    ) -> None:
        self.buckets = buckets
        self.idf = idf  # by row
        self.link_hosts = link_hosts
        self._row_of_bucket = np.zeros(BUCKETS, np.int32)
        self._row_of_bucket[buckets] = np.arange(1, len(buckets) + 1)

    def rows_of(self, buckets: NDArray[np.int32]) -> NDArray[np.int32]:
        return self._row_of_bucket.take(buckets)

    def bags(self, texts: Sequence[str]) -> tuple[NDArray[np.int32], NDArray[np.float32], NDArray[np.int32]]:
        """TF-IDF vectors of unit length, as the rows, weights and offsets of a sparse matrix."""
        ngrams = hash_ngrams(texts, self.link_hosts)
        rows = self.rows_of(ngrams.buckets)
        return rows, _to_unit_length(self.idf.take(rows), ngrams.offsets), ngrams.offsets


class NgramEncoder:
    """A text's TF-IDF vector times a learnt table, which has a row for each n-gram."""

    KINDS = ("ngrams-1", "ngrams-2")  # without the hosts of links, and with them

    def __init__(self, vocabulary: Vocabulary, table: NDArray[np.floating]) -> None:
        if not (table.size and len(table) == len(vocabulary.idf) > len(vocabulary.buckets)):
            raise IndexError("the encoder's tables differ in length")  # `_sum_rows` checks no index
        self.kind = self.KINDS[vocabulary.link_hosts]
        self.vocabulary = vocabulary
        # As stored, so that saving changes nothing.
        self._table = table.astype(np.float16, copy=False).astype(np.float32, order="C")

    @classmethod
    def from_tensors(cls, tensors: Tensors, link_hosts: bool = False) -> "NgramEncoder":
        return cls(Vocabulary(tensors["buckets"], tensors["idf"], link_hosts), tensors["table"])

    def tensors(self) -> Tensors:
        known = self.vocabulary
        return {"buckets": known.buckets, "idf": known.idf, "table": self._table.astype(np.float16)}

    @property
    def dim(self) -> int:
        return int(self._table.shape[1])

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return _sum_rows(self._table, *self.vocabulary.bags(texts))


@kernel(error_model="numpy")
def _to_unit_length(weights: NDArray[np.float32], offsets: NDArray[np.int32]) -> NDArray[np.float32]:
    for text in range(len(offsets) - 1):
        own, squares = weights[offsets[text] : offsets[text + 1]], 0.0
        for weight in own:
            squares += weight * weight
        length = np.float32(np.sqrt(squares))
        for at in range(len(own)):
            own[at] /= length
    return weights


@kernel
def _sum_rows(
    table: NDArray[np.float32],
    rows: NDArray[np.int32],
    weights: NDArray[np.float32],
    offsets: NDArray[np.int32],
) -> NDArray[np.float32]:
    """A sparse product in a fixed order, where a library's last bits would depend on the processor."""
    sums = np.zeros((len(offsets) - 1, table.shape[1]), np.float32)
    last = table.shape[1] - 1
    for text in range(len(sums)):
        # The outer columns first: so short a loop has many rows on their way from memory at once.
        left = right = np.float32(0)
        for at in range(offsets[text], offsets[text + 1]):
            left += weights[at] * table[np.uint32(rows[at]), 0]
            right += weights[at] * table[np.uint32(rows[at]), last]
        for at in range(offsets[text], offsets[text + 1]):
            row, weight = np.uint32(rows[at]), weights[at]
            for column in range(last):
                sums[text, column] += weight * table[row, column]
        sums[text, 0], sums[text, last] = left, right
    return sums
