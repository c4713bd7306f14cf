"""Small talk as non-rumours, which the labelled archives lack and a live stream is full of.

Their non-rumours are mostly news from large accounts. Trained on those alone, a model takes any casual
post from a small account for a rumour. So it is also shown ordinary traffic, or where there is none, replies
to non-rumours as threads of their own.
"""

import random
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from rumorwatch.core.records.columns import Floats
from rumorwatch.replay.archive import Event
from rumorwatch.replay.training.corpus import Corpus
from rumorwatch.replay.training.probes import balancing_weights

_POSED_WEIGHT, _BACKGROUND_WEIGHT = 0.25, 1.0
_PER_EVENT = 3


class Chatter(NamedTuple):
    events: list[Event]
    folds: NDArray[np.int64]  # of the threads that they came from
    weight: float = _POSED_WEIGHT  # of all of it together, against all labelled non-rumours


def make_chatter(corpus: Corpus, seed: int) -> Chatter:
    rng = random.Random(seed)
    if corpus.background:
        ordinary = [Event(event.id, event.posts, is_rumour=False) for event in corpus.background]
        own_folds = rng.choices(sorted(set(corpus.folds.tolist())), k=len(ordinary))
        return Chatter(ordinary, np.array(own_folds, np.int64), _BACKGROUND_WEIGHT)
    rumour_roots = [event.posts[0] for event in corpus.events if event.is_rumour]
    events: list[Event] = []
    folds = []
    for event, fold in zip(corpus.events, corpus.folds, strict=True):
        if event.is_rumour is False:
            texts = list(dict.fromkeys(post.text for post in event.posts[1:] if post.text))
            for text in rng.sample(texts, min(_PER_EVENT, len(texts))):
                name = f"chatter {len(events)}"
                # With the profile of a rumour's author, so that such a profile is not enough for an alert.
                post = replace(rng.choice(rumour_roots), id=name, event_id=name, text=text)
                events.append(Event(name, [post], is_rumour=False))
                folds.append(fold)
    return Chatter(events, np.array(folds, np.int64))


def weights_with_chatter(is_rumour: NDArray[np.bool_], chatter: int, weight: float) -> Floats:
    """Sample weights for labelled events, followed by those for that many posts of small talk."""
    each = weight * len(is_rumour) / 2 / max(chatter, 1)
    return np.concatenate([balancing_weights(is_rumour), np.full(chatter, each)])
