"""Chooses the n-grams that a model knows, and lays out texts and word vectors over them."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rumorwatch.core.scoring.encoder import Vocabulary
from rumorwatch.core.text.ngrams import BUCKETS, hash_ngrams
from rumorwatch.replay.training.word_vectors import WordVectors

MAX_NGRAMS = 200_000


def choose_vocabulary(texts_by_event: list[list[str]], word_vectors: WordVectors | None) -> Vocabulary:
    """The n-grams found in the most events, and every word that has a vector."""
    events_with = np.zeros(BUCKETS, np.int32)
    for texts in texts_by_event:
        events_with[hash_ngrams(texts, link_hosts=True).buckets] += 1  # a repeated index adds once
    shared = np.flatnonzero(events_with >= 2)  # what a single event uses tells nothing about others
    buckets = shared[np.argsort(-events_with[shared], kind="stable")[:MAX_NGRAMS]]
    if word_vectors:
        buckets = np.r_[buckets, np.setdiff1d(word_vectors.buckets, buckets)]
    idf = np.log((1 + len(texts_by_event)) / (1 + np.r_[1, events_with[buckets].clip(min=1)])) + 1
    return Vocabulary(buckets.astype(np.int32), idf.astype(np.float32), link_hosts=True)


def word_basis(vocabulary: Vocabulary, word_vectors: WordVectors) -> sparse.csr_matrix:
    """A vector for each row of the vocabulary. Only words have one."""
    rows = vocabulary.rows_of(word_vectors.buckets)
    return placing(rows, len(vocabulary.idf)) @ sparse.csr_matrix(word_vectors.vectors)


def placing(rows: NDArray[np.integer], size: int) -> sparse.csr_matrix:
    """A column for each of the rows, with a 1 in that row."""
    return sparse.csr_matrix(
        (np.ones(len(rows), np.float32), (rows, np.arange(len(rows)))), (size, len(rows))
    )


def tf_idf(vocabulary: Vocabulary, texts: list[str]) -> sparse.csr_matrix:
    rows, weights, offsets = vocabulary.bags(texts)
    matrix = sparse.csr_matrix((weights * (rows > 0), rows, offsets), (len(texts), len(vocabulary.idf)))
    matrix.eliminate_zeros()
    return matrix
