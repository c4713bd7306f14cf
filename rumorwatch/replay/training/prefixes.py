"""Scores every prefix of an event at once, so that AIM can be trained on what it sees live."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from rumorwatch.replay.training.examples import MAX_POSTS, Example, frame_examples
from rumorwatch.replay.training.networks import Aim

# An event is judged on its root alone, at each of these ages, and at its end.
_PREFIX_AGES_H = (5 / 60, 0.25, 2, 24)
_PREFIXES = len(_PREFIX_AGES_H) + 2
PREFIX_SHARES = (0.2, 0.1, 0.1, 0.1, 0.1, 0.4)  # of the loss
_FRAMED_TOGETHER = 256  # events


class Thread(NamedTuple):
    """Some posts of one event, the root first."""

    vectors: Tensor
    age_h: Tensor
    first_prefix: Tensor  # the earliest prefix that each post belongs to
    stands_for: Tensor  # how many posts, itself included
    is_rumour: bool
    fold: int


def cut_threads(examples: Sequence[Example], sample: int = MAX_POSTS, repeats: bool = False) -> list[Thread]:
    """The events with a rumour label. Each time their posts double, `sample` of the new ones are kept."""
    labelled = [example for example in examples if example.event.is_rumour is not None]
    threads = []
    for start in range(0, len(labelled), _FRAMED_TOGETHER):
        some = labelled[start : start + _FRAMED_TOGETHER]
        frame = frame_examples(some)
        counted = np.flatnonzero(frame.counted | repeats)
        by_event = np.split(counted, np.flatnonzero(np.diff(frame.run_of[counted])) + 1)
        for example, rows in zip(some, by_event, strict=True):
            place = np.arange(len(rows))
            stride = np.maximum(2 ** np.frexp(place)[1] // 2 // sample, 1)
            kept = place % stride == 0
            stands_for = np.minimum(stride, len(rows) - place)[kept]
            vectors, age_h = frame.vectors[rows[kept]], frame.age_h[rows[kept]]
            threads.append(
                Thread(
                    torch.from_numpy(vectors).float(),
                    torch.from_numpy(age_h).float(),
                    torch.from_numpy((np.searchsorted(_PREFIX_AGES_H, age_h) + 1) * (place[kept] > 0)),
                    torch.from_numpy(stands_for).float(),
                    bool(example.event.is_rumour),
                    example.fold,
                )
            )
    return threads


class Joined(NamedTuple):
    """Threads end to end."""

    vectors: Tensor
    roots: Tensor
    thread_of: Tensor
    age_h: Tensor
    first_prefix: Tensor
    stands_for: Tensor


def join(threads: Sequence[Thread]) -> Joined:
    lengths = torch.tensor([len(thread.age_h) for thread in threads])
    vectors, *rest = map(torch.cat, list(zip(*threads, strict=True))[:4])
    return Joined(vectors, vectors[lengths.cumsum(0) - lengths], torch.repeat_interleave(lengths), *rest)


def prefix_log_odds(aim: Aim, threads: Joined) -> Tensor:
    """A row for each thread and a column for each prefix."""
    vectors, roots, thread_of, age_h, first_prefix, stands_for = threads
    weights, values, root_terms = aim(vectors, roots, thread_of, age_h)
    cell = thread_of * _PREFIXES + first_prefix

    def sum_by_prefix(terms: Tensor) -> Tensor:
        return torch.zeros(len(roots) * _PREFIXES).index_add(0, cell, terms).view(-1, _PREFIXES).cumsum(1)

    weights = weights * stands_for
    log_odds: Tensor = (
        aim.bias + root_terms[:, None] + sum_by_prefix(weights * values) / sum_by_prefix(weights)
    )
    return log_odds
