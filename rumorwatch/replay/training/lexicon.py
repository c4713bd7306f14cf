"""Learns the n-gram encoder's table.

Its columns are linear classifiers over the n-grams, and these all but memorise their training texts.
Networks trained on such scores would trust them far too much, so each fold also gets a table that never
saw its labels, and the networks learn from those.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import Ridge

from rumorwatch.core.records.columns import Floats
from rumorwatch.core.scoring.encoder import NgramEncoder, Vocabulary
from rumorwatch.replay.progress import with_progress
from rumorwatch.replay.training.chatter import Chatter
from rumorwatch.replay.training.columns import chatter_probes, rumour_probes, stance_probes
from rumorwatch.replay.training.corpus import Corpus
from rumorwatch.replay.training.examples import distinct_texts
from rumorwatch.replay.training.teacher import Lessons
from rumorwatch.replay.training.vocabulary import choose_vocabulary, tf_idf, word_basis
from rumorwatch.replay.training.word_vectors import WordVectors


class Encoders(NamedTuple):
    final: NgramEncoder  # saw every label
    by_fold: list[NgramEncoder]  # each saw none of its fold's
    stance_from: int  # the columns about rumours come before this one, and those about stance from it on


def learn_encoders(
    corpus: Corpus,
    chatter: Chatter,
    word_vectors: WordVectors | None,
    lessons: Lessons | None,
    seed: int,
    other_texts: Sequence[str],
) -> Encoders:
    """The vocabulary also covers `other_texts`."""
    texts = [distinct_texts(event) for event in corpus.events]
    vocabulary = choose_vocabulary(texts + [[text] for text in other_texts], word_vectors)
    basis = word_basis(vocabulary, word_vectors) if word_vectors else None
    matrix = tf_idf(vocabulary, [text for own in texts for text in own])
    probes = []
    if corpus.independent_cases:
        probes += rumour_probes(corpus, vocabulary, matrix, np.array([len(own) for own in texts]), basis)
        probes += chatter_probes(probes[0].samples, chatter, vocabulary)
    stance_from = len(probes)
    probes += stance_probes(corpus, vocabulary, basis)
    taught = [_imitate(lessons, vocabulary)] if lessons else []

    tables = [
        np.column_stack([probe.fit(fold, seed) for probe in probes] + taught)
        for fold in with_progress([None, *range(corpus.folds.max() + 1)], "Learning n-grams")
    ]
    spread = np.maximum((matrix @ tables[0]).std(axis=0), 1e-2)
    final, *by_fold = (NgramEncoder(vocabulary, table / spread) for table in tables)
    return Encoders(final, by_fold, stance_from)


def _imitate(lessons: Lessons, vocabulary: Vocabulary) -> Floats:
    """A column for each stance, which gives the teacher's logit as nearly as n-grams can."""
    logits = lessons.logits - lessons.logits.mean(axis=1, keepdims=True)
    columns: Floats = Ridge(solver="lsqr").fit(tf_idf(vocabulary, lessons.texts), logits).coef_.T
    return columns
