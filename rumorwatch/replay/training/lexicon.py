"""Learns the n-gram encoder's table.

Its columns are linear classifiers over the n-grams, and these all but memorise their training texts.
Networks trained on such scores would trust them far too much, so each fold also gets a table that never
saw its labels, and the networks learn from those.
"""

from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from sklearn.preprocessing import normalize

from rumorwatch.core.encoder import NgramEncoder, Vocabulary
from rumorwatch.core.ngrams import BUCKETS, hash_ngrams
from rumorwatch.core.posts import STANCES
from rumorwatch.replay.archive import Event
from rumorwatch.replay.progress import with_progress
from rumorwatch.replay.training.chatter import Chatter, weights_with_chatter
from rumorwatch.replay.training.corpus import Corpus
from rumorwatch.replay.training.probes import Probe, Samples, balancing_weights
from rumorwatch.replay.training.word_vectors import WordVectors

MAX_NGRAMS = 200_000
_MAX_TEXTS = 300  # distinct texts of one event
_SINGLE_REPLIES = 80  # of one event, for the probes that judge a reply by itself


def learn_encoders(
    corpus: Corpus, chatter: Chatter, word_vectors: WordVectors | None, seed: int
) -> tuple[NgramEncoder, list[NgramEncoder]]:
    """The encoder that saw every label, and for each fold one that saw none of that fold's."""
    texts = [_distinct_texts(event) for event in corpus.events]
    vocabulary = _choose_vocabulary(texts, word_vectors)
    basis = _basis(vocabulary, word_vectors) if word_vectors else None
    matrix = _tf_idf(vocabulary, [text for own in texts for text in own])
    probes = _rumour_probes(corpus, matrix, np.array([len(own) for own in texts]), basis)
    probes += _chatter_probes(probes[0].samples, chatter, vocabulary)
    probes += _stance_probes(corpus, vocabulary, basis)

    tables = [
        np.column_stack([probe.fit(fold, seed) for probe in probes])
        for fold in with_progress([None, *range(corpus.folds.max() + 1)], "Learning n-grams")
    ]
    spread = np.maximum((matrix @ tables[0]).std(axis=0), 1e-2)
    final, *by_fold = (NgramEncoder(vocabulary, torch.from_numpy(table / spread)) for table in tables)
    return final, by_fold


def _distinct_texts(event: Event) -> list[str]:
    """The root's text comes first."""
    return list(dict.fromkeys(post.text for post in event.posts))[:_MAX_TEXTS]


def _choose_vocabulary(texts_by_event: list[list[str]], word_vectors: WordVectors | None) -> Vocabulary:
    """The n-grams found in the most events, and every word that has a vector."""
    events_with = np.zeros(BUCKETS, np.int32)
    for texts in texts_by_event:
        events_with[hash_ngrams(texts).buckets] += 1  # a repeated index adds once
    shared = np.flatnonzero(events_with >= 2)  # what a single event uses tells nothing about others
    buckets = shared[np.argsort(-events_with[shared], kind="stable")[:MAX_NGRAMS]]
    if word_vectors:
        buckets = np.r_[buckets, np.setdiff1d(word_vectors.buckets, buckets)]
    idf = np.log((1 + len(texts_by_event)) / (1 + np.r_[1, events_with[buckets].clip(min=1)])) + 1
    return Vocabulary(buckets.astype(np.int32), idf.astype(np.float32))


def _basis(vocabulary: Vocabulary, word_vectors: WordVectors) -> sparse.csr_matrix:
    """A vector for each row of the vocabulary, scaled so that a text's words count alike, rare or not."""
    rows = vocabulary.rows_of(word_vectors.buckets)
    scale = vocabulary.idf.mean() / vocabulary.idf[rows]
    placing = sparse.csr_matrix((scale, (rows, np.arange(len(rows)))), (len(vocabulary.idf), len(rows)))
    return placing @ sparse.csr_matrix(word_vectors.vectors)


def _tf_idf(vocabulary: Vocabulary, texts: list[str]) -> sparse.csr_matrix:
    rows, weights, offsets = vocabulary.bags(texts)
    matrix = sparse.csr_matrix((weights * (rows > 0), rows, offsets), (len(texts), len(vocabulary.idf)))
    matrix.eliminate_zeros()
    return matrix


def _rumour_probes(
    corpus: Corpus, matrix: sparse.csr_matrix, counts: NDArray[np.int64], basis: sparse.csr_matrix | None
) -> list[Probe]:
    """Rumour or not: from the root, from the mean of the replies, from both, and from a single reply.

    The first probe has the roots as its samples.
    """
    labelled = np.flatnonzero([event.is_rumour is not None for event in corpus.events])
    positive = np.array([bool(event.is_rumour) for event in corpus.events])
    weights = np.zeros(len(positive))
    weights[labelled] = balancing_weights(positive[labelled])

    def samples(rows: sparse.csr_matrix, events: NDArray[np.int64]) -> Samples:
        return Samples(rows, positive[events], corpus.folds[events], weights[events])

    starts = np.r_[0, np.cumsum(counts)]
    event_of = np.repeat(np.arange(len(counts)), counts)
    place = np.arange(starts[-1]) - starts[event_of]
    averaging = sparse.csr_matrix(((place > 0) / counts[event_of], np.arange(starts[-1]), starts))
    roots = samples(matrix[starts[labelled]], labelled)
    replies = samples(averaging[labelled] @ matrix, labelled)
    early = np.flatnonzero((place > 0) & (place <= _SINGLE_REPLIES) & (weights[event_of] > 0))
    single_replies = samples(matrix[early], event_of[early])
    probes = [
        Probe(roots, strength=10),
        Probe(roots, strength=3, contrast=True),
        Probe(replies, strength=300),
        Probe(replies, strength=100, contrast=True),
        Probe(replace(replies, matrix=normalize(replies.matrix)), strength=10),
        Probe(
            replace(roots, matrix=normalize(replies.matrix + 0.1 * roots.matrix)), strength=10, contrast=True
        ),
        Probe(single_replies, strength=0.5),
        Probe(single_replies, strength=0.5, contrast=True),
    ]
    if basis is not None:
        probes += [Probe(roots, strength=0.2, basis=basis), Probe(replies, strength=3, basis=basis)]
    return probes


def _chatter_probes(roots: Samples, chatter: Chatter, vocabulary: Vocabulary) -> list[Probe]:
    """Rumour or not from the root, where small talk is among the alternatives."""
    if not chatter.events:
        return []
    samples = Samples(
        sparse.vstack([roots.matrix, _tf_idf(vocabulary, [event.posts[0].text for event in chatter.events])]),
        np.r_[roots.positive, np.zeros(len(chatter.events), bool)],
        np.r_[roots.folds, chatter.folds],
        weights_with_chatter(roots.positive, len(chatter.events)),
    )
    return [Probe(samples, strength=10), Probe(samples, strength=3, contrast=True)]


def _stance_probes(corpus: Corpus, vocabulary: Vocabulary, basis: sparse.csr_matrix | None) -> list[Probe]:
    """Each stance against the rest, on replies."""
    labelled = [
        (post.text, event.stances[post.id], fold)
        for event, fold in zip(corpus.events, corpus.folds, strict=True)
        for post in event.posts[1:]
        if post.id in event.stances
    ]
    if not labelled:
        return []
    texts, stances, folds = zip(*labelled, strict=True)
    matrix = _tf_idf(vocabulary, list(texts))
    probes = []
    for stance in STANCES:
        positive = np.array(stances) == stance
        samples = Samples(matrix, positive, np.array(folds), balancing_weights(positive))
        probes += [Probe(samples, strength=0.5), Probe(samples, strength=0.3, contrast=True)]
        if basis is not None:
            probes.append(Probe(samples, strength=0.3, basis=basis))
    return probes
