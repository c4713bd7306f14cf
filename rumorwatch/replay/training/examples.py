"""Events as the networks are trained on them: through the serving features, encoded out of fold."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rumorwatch.core.scoring.encoder import TextEncoder
from rumorwatch.core.scoring.features import Frame, Run, build_frame, posts_of
from rumorwatch.core.state.event_state import Root
from rumorwatch.core.state.score_state import ScoreState
from rumorwatch.core.text.normalising import readable_texts
from rumorwatch.replay.archive import Event

MAX_POSTS = 2000  # of one event
_MAX_TEXTS = 300  # distinct texts of one event
_ENCODED_TOGETHER = 64  # events


class Example(NamedTuple):
    event: Event
    fold: int
    text_vectors: NDArray[np.float32]  # of its first MAX_POSTS posts


def distinct_texts(event: Event) -> list[str]:
    """The root's text comes first."""
    return list(dict.fromkeys(post.text for post in event.posts))[:_MAX_TEXTS]


def encode_examples(
    events: Sequence[Event], folds: NDArray[np.int64], encoders: Sequence[TextEncoder]
) -> list[Example]:
    examples = []
    for fold, encoder in enumerate(encoders):
        own = [event for event, its_fold in zip(events, folds, strict=True) if its_fold == fold]
        for start in range(0, len(own), _ENCODED_TOGETHER):
            some = own[start : start + _ENCODED_TOGETHER]
            vectors = encoder.encode([post.text for event in some for post in event.posts[:MAX_POSTS]])
            ends = np.cumsum([min(len(event.posts), MAX_POSTS) for event in some])
            examples += [Example(e, fold, v) for e, v in zip(some, np.split(vectors, ends[:-1]), strict=True)]
    return examples


def frame_examples(examples: Sequence[Example]) -> Frame:
    runs = []
    for example in examples:
        posts = example.event.posts[: len(example.text_vectors)]
        root = Root(posts[0].id, posts[0].created_at, posts[0].author_id, language="")
        runs.append(Run(root, ScoreState(model="", packed_sums=b""), posts))
    columns, vectors = posts_of(runs), np.concatenate([example.text_vectors for example in examples])
    return build_frame(runs, columns, readable_texts(columns.text), vectors)
