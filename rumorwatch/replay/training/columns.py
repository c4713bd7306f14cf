"""The probes whose weights become the columns of the encoder's table."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.preprocessing import normalize

from rumorwatch.core.records.posts import STANCES
from rumorwatch.core.scoring.encoder import Vocabulary
from rumorwatch.replay.training.chatter import Chatter, weights_with_chatter
from rumorwatch.replay.training.corpus import Corpus
from rumorwatch.replay.training.probes import Probe, Samples, balancing_weights
from rumorwatch.replay.training.vocabulary import placing, tf_idf

_COMMON_NGRAMS = 400  # that a probe over word vectors also reads by themselves
_SINGLE_REPLIES = 80  # of one event, for the probes that judge a reply by itself


def rumour_probes(
    corpus: Corpus,
    vocabulary: Vocabulary,
    matrix: sparse.csr_matrix,
    counts: NDArray[np.int64],
    basis: sparse.csr_matrix | None,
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
    # One post that says "hoax" tells nearly as much as many, which a mean hides.
    shares = averaging[labelled] @ matrix.sign()
    said = replace(replies, matrix=normalize(shares.sign() @ sparse.diags(vocabulary.idf)))
    # An n-gram that fills the events in which it occurs names their topic, and says little of new ones.
    filling = shares.power(2).sum(axis=0).A1 / shares.sum(axis=0).A1.clip(min=1e-9)
    off_topic = sparse.diags((1 - filling) ** 3, format="csr")
    probes = [
        Probe(roots, strength=10),
        Probe(roots, strength=3, contrast=True),
        Probe(replies, strength=100, contrast=True),
        Probe(replace(replies, matrix=normalize(replies.matrix)), strength=10),
        Probe(
            replace(roots, matrix=normalize(replies.matrix + 0.1 * roots.matrix)), strength=10, contrast=True
        ),
        Probe(said.within(off_topic), strength=50),
        Probe(replies.within(off_topic), strength=1000),
        Probe(single_replies, strength=0.5),
        Probe(single_replies, strength=0.5, contrast=True),
    ]
    if basis is not None:
        in_every_fold = np.min(
            [roots.matrix[roots.folds == fold].getnnz(axis=0) for fold in set(roots.folds)], axis=0
        )
        common = np.argsort(-in_every_fold, kind="stable")[:_COMMON_NGRAMS]
        with_common = sparse.hstack([basis, placing(common, len(vocabulary.idf))], format="csr")
        probes += [
            Probe(roots.within(basis), strength=0.2),
            Probe(replace(roots, matrix=roots.matrix + replies.matrix).within(with_common), strength=0.15),
            Probe(replies.within(with_common), strength=2),
        ]
    return probes


def chatter_probes(roots: Samples, chatter: Chatter, vocabulary: Vocabulary) -> list[Probe]:
    """Rumour or not from the root, where small talk is among the alternatives."""
    if not chatter.events:
        return []
    samples = Samples(
        sparse.vstack([roots.matrix, tf_idf(vocabulary, [event.posts[0].text for event in chatter.events])]),
        np.r_[roots.positive, np.zeros(len(chatter.events), bool)],
        np.r_[roots.folds, chatter.folds],
        weights_with_chatter(roots.positive, len(chatter.events), chatter.weight),
    )
    return [Probe(samples, strength=10), Probe(samples, strength=3, contrast=True)]


def stance_probes(corpus: Corpus, vocabulary: Vocabulary, basis: sparse.csr_matrix | None) -> list[Probe]:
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
    matrix = tf_idf(vocabulary, list(texts))
    probes = []
    for stance in STANCES:
        positive = np.array(stances) == stance
        samples = Samples(matrix, positive, np.array(folds), balancing_weights(positive))
        probes += [Probe(samples, strength=0.5), Probe(samples, strength=0.3, contrast=True)]
        if basis is not None:
            probes.append(Probe(samples.within(basis), strength=0.3))
    return probes
