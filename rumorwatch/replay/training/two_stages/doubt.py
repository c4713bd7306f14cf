"""Learns the column that says how much a reply doubts or denies what it answers."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse, special

from rumorwatch.core.records.columns import Floats
from rumorwatch.core.records.posts import STANCES
from rumorwatch.core.scoring.encoder import Vocabulary
from rumorwatch.replay.archive import Event
from rumorwatch.replay.training.roots import fit_ngrams
from rumorwatch.replay.training.teacher import Lessons
from rumorwatch.replay.training.vocabulary import tf_idf

_DOUBT = np.array([{"deny": 1.0, "query": 0.6}.get(stance, 0.0) for stance in STANCES])
_TAUGHT_WEIGHT = 0.3  # of a reply that the teacher labelled
_STRENGTH = 10


def fit_doubt(events: Sequence[Event], lessons: Lessons | None, vocabulary: Vocabulary) -> Floats:
    """A weight for each n-gram, and then the bias."""
    labelled = [
        (post.text, _DOUBT[STANCES.index(event.stances[post.id])])
        for event in events
        for post in event.posts[1:]
        if post.id in event.stances
    ]
    texts, doubts = [text for text, _ in labelled], np.array([doubt for _, doubt in labelled])
    weights = np.ones(len(texts))
    if lessons:
        texts += lessons.texts
        doubts = np.r_[doubts, special.softmax(lessons.logits, axis=1) @ _DOUBT]
        weights = np.r_[weights, np.full(len(lessons.texts), _TAUGHT_WEIGHT)]
    # Each reply stands on both sides, with the weight that its degree of doubt gives it there.
    matrix, sides = tf_idf(vocabulary, texts), np.repeat([True, False], len(texts))
    weights = np.r_[weights * doubts, weights * (1 - doubts)].clip(min=1e-6)
    return fit_ngrams(sparse.vstack([matrix, matrix], "csr"), sides, weights, _STRENGTH)
