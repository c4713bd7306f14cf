"""Learns the column that says how much a reply doubts or denies what it answers."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from rumorwatch.core.records.columns import Floats
from rumorwatch.core.records.posts import STANCES
from rumorwatch.core.scoring.dispute import NO_DOUBT
from rumorwatch.core.scoring.encoder import Vocabulary
from rumorwatch.core.scoring.wording import sentences_of
from rumorwatch.core.text.language import language_of
from rumorwatch.replay.archive import Event
from rumorwatch.replay.training.roots import fit_ngrams
from rumorwatch.replay.training.teacher import Lessons, Teacher, ask_teacher, labelled_replies
from rumorwatch.replay.training.vocabulary import tf_idf

_DOUBT = np.array([{"deny": 1.0, "query": 0.55}.get(stance, 0.0) for stance in STANCES])
# Each source of labels in a language weighs this much in all. A reply that the teacher labelled weighs 1.
_SOURCE_WEIGHT, _MOST_WEIGHT = 3000, 3
_STRENGTH = 20
_USUAL_DOUBT = 0.04  # at most this share of the replies to non-rumours may count
_REPLIES_PER_EVENT = 50
_USUAL_PER_LABEL = 0.6  # replies to non-rumours that the teacher is shown
_BURIALS, _BURIED_WEIGHT = 3, 0.3  # of each labelled reply
_CALM = 0.05  # a reply with less doubt than this can bury another


class _Reply(NamedTuple):
    text: str
    doubt: float
    weight: float = 1


def ask_about_doubt(teacher: Teacher, learnt: Sequence[Event], events: Sequence[Event]) -> Lessons:
    """Stance labels call any quarrel a denial. Shown how people answer true posts, it keeps to falsehood."""
    labelled, usual = labelled_replies(learnt), _usual_replies(e for e in learnt if e.split != "validation")
    shown = random.Random(0).sample(usual, min(len(usual), int(_USUAL_PER_LABEL * len(labelled))))
    return ask_teacher(teacher, labelled, events, shown)


def fit_doubt(
    events: Sequence[Event], lessons: Lessons | None, vocabulary: Vocabulary, ordinary: Sequence[str]
) -> Floats:
    """A weight for each n-gram, and then the bias. `ordinary` posts serve if no non-rumour has replies."""
    labelled = _labelled(events)
    replies = list(labelled)
    if lessons:
        replies += map(_Reply, lessons.texts, special.softmax(lessons.logits, axis=1) @ _DOUBT)
    replies += _buried(labelled, [each.text for each in replies if each.doubt < _CALM])
    texts, doubts, weights = zip(*replies, strict=True)
    # Each reply stands on both sides, with the weight that its degree of doubt gives it there.
    matrix, sides = tf_idf(vocabulary, list(texts)), np.repeat([True, False], len(texts))
    on_sides = (np.r_[doubts, 1 - np.array(doubts)] * np.tile(weights, 2)).clip(min=1e-6)
    column = fit_ngrams(sparse.vstack([matrix, matrix], "csr"), sides, on_sides, _STRENGTH)
    if usual := _usual_replies(events) or [each for text in ordinary for each in sentences_of(text)]:
        highest = np.quantile(tf_idf(vocabulary, usual) @ column[:-1], 1 - _USUAL_DOUBT)
        column[-1] = min(column[-1], special.logit(NO_DOUBT) - highest)
    return column


def _labelled(events: Sequence[Event]) -> list[_Reply]:
    by_source = defaultdict[object, list[tuple[str, float]]](list)
    for event in (each for each in events if each.stances):
        by_source[event.source, language_of(event.posts[0])] += [
            (post.text, _DOUBT[STANCES.index(event.stances[post.id])])
            for post in event.posts[1:]
            if post.id in event.stances
        ]
    return [
        _Reply(*each, min(_SOURCE_WEIGHT / len(own), _MOST_WEIGHT))
        for own in by_source.values()
        for each in own
    ]


def _usual_replies(events: Iterable[Event]) -> list[str]:
    replies = (each.posts[1:_REPLIES_PER_EVENT] for each in events if each.is_rumour is False)
    return [post.text for own in replies for post in own if post.text]


def _buried(replies: Iterable[_Reply], calm: list[str]) -> list[_Reply]:
    """Each reply joined to calm ones, since a denial is no less of one for the talk around it."""
    rng = random.Random(0)
    return [
        _Reply(
            " ".join(rng.sample([reply.text, rng.choice(calm)], 2)),
            reply.doubt,
            _BURIED_WEIGHT * reply.weight,
        )
        for reply in replies
        for _ in range(_BURIALS * bool(calm))
    ]
