"""Learns the column that says how much a reply doubts or denies what it answers."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy import sparse, special

from rumorwatch.core.records.columns import Floats
from rumorwatch.core.records.posts import STANCES
from rumorwatch.core.scoring.dispute import NO_DOUBT
from rumorwatch.core.scoring.encoder import Vocabulary
from rumorwatch.core.text.language import language_of
from rumorwatch.replay.archive import Event
from rumorwatch.replay.training.roots import fit_ngrams
from rumorwatch.replay.training.teacher import Lessons
from rumorwatch.replay.training.vocabulary import tf_idf

_DOUBT = np.array([{"deny": 1.0, "query": 0.35}.get(stance, 0.0) for stance in STANCES])
# Each source of labels in a language weighs this much in all, and so does the teacher.
_SOURCE_WEIGHT, _MOST_WEIGHT = 3000, 3
_STRENGTH = 10
_USUAL_DOUBT = 0.02  # at most this share of the replies to non-rumours may count
_REPLIES_PER_EVENT = 50


def fit_doubt(events: Sequence[Event], lessons: Lessons | None, vocabulary: Vocabulary) -> Floats:
    """A weight for each n-gram, and then the bias."""
    by_source = defaultdict[object, list[tuple[str, float]]](list)
    for event in (each for each in events if each.stances):
        by_source[event.source, language_of(event.posts[0])] += [
            (post.text, _DOUBT[STANCES.index(event.stances[post.id])])
            for post in event.posts[1:]
            if post.id in event.stances
        ]
    if lessons:
        taught = special.softmax(lessons.logits, axis=1) @ _DOUBT
        by_source["teacher"] = list(zip(lessons.texts, taught, strict=True))
    texts = [text for own in by_source.values() for text, _ in own]
    doubts = np.array([doubt for own in by_source.values() for _, doubt in own])
    weights = np.minimum([_SOURCE_WEIGHT / len(own) for own in by_source.values() for _ in own], _MOST_WEIGHT)
    # Each reply stands on both sides, with the weight that its degree of doubt gives it there.
    matrix, sides = tf_idf(vocabulary, texts), np.repeat([True, False], len(texts))
    weights = np.r_[weights * doubts, weights * (1 - doubts)].clip(min=1e-6)
    column = fit_ngrams(sparse.vstack([matrix, matrix], "csr"), sides, weights, _STRENGTH)
    replies = (
        post for each in events if each.is_rumour is False for post in each.posts[1:_REPLIES_PER_EVENT]
    )
    if usual := [post.text for post in replies if post.text]:
        highest = np.quantile(tf_idf(vocabulary, usual) @ column[:-1], 1 - _USUAL_DOUBT)
        column[-1] = min(column[-1], special.logit(NO_DOUBT) - highest)
    return column
