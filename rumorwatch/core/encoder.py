"""Text encoders: the interface, and the default one."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import torch
from numpy.typing import NDArray

from rumorwatch.core.ngrams import BUCKETS, hash_ngrams


class TextEncoder(Protocol):
    @property
    def kind(self) -> str:
        """The name under which a model folder records this encoder."""

    @property
    def dim(self) -> int: ...

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One row per text. A text's row is the same in every batch and process."""

    def tensors(self) -> dict[str, torch.Tensor]:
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
        weights = self.idf.take(rows)
        lengths = np.sqrt(np.add.reduceat(weights * weights, ngrams.offsets[:-1]))
        weights /= np.repeat(lengths, np.diff(ngrams.offsets))
        return rows, weights, ngrams.offsets


class NgramEncoder:
    """A text's TF-IDF vector times a learnt table, which has a row for each n-gram."""

    KINDS = ("ngrams-1", "ngrams-2")  # without the hosts of links, and with them

    def __init__(self, vocabulary: Vocabulary, table: torch.Tensor) -> None:
        self.kind = self.KINDS[vocabulary.link_hosts]
        self.vocabulary = vocabulary
        self._table = table.half().float().contiguous()  # as stored, so that saving changes nothing

    @classmethod
    def from_tensors(cls, tensors: dict[str, torch.Tensor], link_hosts: bool = False) -> "NgramEncoder":
        return cls(
            Vocabulary(tensors["buckets"].numpy(), tensors["idf"].numpy(), link_hosts), tensors["table"]
        )

    def tensors(self) -> dict[str, torch.Tensor]:
        return {
            "buckets": torch.from_numpy(self.vocabulary.buckets),
            "idf": torch.from_numpy(self.vocabulary.idf),
            "table": self._table.half(),
        }

    @property
    def dim(self) -> int:
        return self._table.shape[1]

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        rows, weights, offsets = map(torch.from_numpy, self.vocabulary.bags(texts))
        return torch.nn.functional.embedding_bag(
            rows, self._table, offsets, mode="sum", per_sample_weights=weights, include_last_offset=True
        ).numpy()
