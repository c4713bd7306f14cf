"""Events as the networks are trained on them: through the serving features, encoded out of fold."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from rumorwatch.core.encoder import TextEncoder
from rumorwatch.core.features import Frame, Run, build_frame
from rumorwatch.core.state import Root, Tally
from rumorwatch.replay.archive import Event

MAX_POSTS = 1000  # of one event


class Example(NamedTuple):
    event: Event
    fold: int
    text_vectors: NDArray[np.float32]  # of its first MAX_POSTS posts


def encode_examples(
    events: Sequence[Event], folds: NDArray[np.int64], encoders: Sequence[TextEncoder]
) -> list[Example]:
    return [
        Example(event, fold, encoders[fold].encode([post.text for post in event.posts[:MAX_POSTS]]))
        for event, fold in zip(events, folds.tolist(), strict=True)
    ]


def frame_examples(examples: Sequence[Example]) -> tuple[list[Run], Frame]:
    runs = []
    for example in examples:
        posts = example.event.posts[:MAX_POSTS]
        root = Root(posts[0].id, posts[0].created_at, posts[0].author_id, language="")
        runs.append(Run(root, Tally(model="", bias=0), posts))
    return runs, build_frame(runs, np.concatenate([example.text_vectors for example in examples]))


def ignore_unseen_features(weights: Sequence[torch.Tensor], seen: torch.Tensor) -> None:
    """A feature that is always zero gets no gradient, and would meet its random first weights when live."""
    for weight in weights:
        weight.data[:, : len(seen)] *= seen
