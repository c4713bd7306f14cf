"""Trains AIM on prefixes of events, since that is what it sees live."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from rumorwatch.core.aim import Aim
from rumorwatch.core.card import Architecture
from rumorwatch.core.features import PROFILE_FEATURES
from rumorwatch.replay.training.chatter import weights_with_chatter
from rumorwatch.replay.training.examples import Example, frame_examples, ignore_unseen_features

# Each event is judged on its root alone, at each of these ages, and at its end.
_PREFIX_AGES_H = (1 / 60, 5 / 60, 0.25, 1, 2, 6, 24)
_MAX_COUNTED = 200
_MIN_STEPS, _STEPS, _MAX_EPOCHS = 100, 1500, 25
_BATCH_EVENTS = 64
_LEARNING_RATE = 0.02
_L2 = 0.03  # over the root of the number of independent cases: nine stories teach less than 2,000 claims
_SMOOTHING = 0.1  # ties neighbouring hours of the dynamic attention, most of which see few posts
_PROFILE = slice(-len(PROFILE_FEATURES), None)


class Prefixes(NamedTuple):
    """One event's counted posts, the root first."""

    vectors: Tensor
    age_h: Tensor
    first_prefix: Tensor  # the earliest prefix that each post belongs to
    is_rumour: bool
    fold: int


def cut_prefixes(examples: Sequence[Example]) -> list[Prefixes]:
    cut = []
    for example in examples:
        if example.event.is_rumour is not None:
            _, frame = frame_examples([example])
            rows = np.flatnonzero(frame.counted)[:_MAX_COUNTED]
            first_prefix = (np.searchsorted(_PREFIX_AGES_H, frame.age_h[rows]) + 1) * (rows > 0)
            vectors, age_h = (torch.from_numpy(array[rows]).float() for array in (frame.vectors, frame.age_h))
            cut.append(
                Prefixes(
                    vectors, age_h, torch.from_numpy(first_prefix), example.event.is_rumour, example.fold
                )
            )
    return cut


def train_detector(
    events: Sequence[Prefixes],
    chatter: Sequence[Prefixes],
    independent_cases: int,
    shape: Architecture,
    seed: int,
) -> Aim:
    torch.manual_seed(seed)
    aim = Aim(events[0].vectors.shape[1], shape.aim_hidden, shape.aim_hours)
    seen = torch.stack([event.vectors.any(dim=0) for event in events]).any(dim=0)
    ignore_unseen_features([aim.root_hidden.weight, aim.post_hidden.weight], seen)
    for output in (aim.post_output, aim.root_output):
        torch.nn.init.zeros_(output.weight)

    labelled = _views(events)
    views = labelled + _views(chatter)
    optimizer = torch.optim.Adam(aim.parameters(), _LEARNING_RATE)
    weights = [parameter for parameter in aim.parameters() if parameter.dim() == 2]
    # Both labels are drawn alike, so a confidence does not depend on how the archive was sampled.
    odds = weights_with_chatter(
        np.array([event.is_rumour for event, _ in labelled]), len(views) - len(labelled)
    )
    steps = min(_STEPS, _MAX_EPOCHS * len(labelled) // _BATCH_EVENTS + _MIN_STEPS)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.01, steps)
    for draws in np.random.default_rng(seed).choice(len(views), (steps, _BATCH_EVENTS), p=odds / odds.sum()):
        batch = [views[draw] for draw in draws]
        pooled, root_terms = _pool(aim, batch)
        log_odds = aim.bias + root_terms[:, None] + pooled
        truth = torch.tensor([float(event.is_rumour) for event, _ in batch])[:, None].expand_as(log_odds)
        loss = torch.nn.functional.binary_cross_entropy_with_logits(log_odds, truth)
        loss = loss + _L2 / independent_cases**0.5 / 2 * sum(weight.square().sum() for weight in weights)
        loss = loss + _SMOOTHING * aim.dynamic_attention.diff().square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    _centre(aim, labelled[:: 1 + len(labelled) // 2000])
    return aim


def _views(events: Sequence[Prefixes]) -> list[tuple[Prefixes, bool]]:
    """Every event without its author's profile, and again with it if there is one.

    So the model works on feeds that have none, and a missing profile says nothing about the label.
    """
    with_profile = [(event, True) for event in events if event.vectors[0, _PROFILE].any()]
    return [(event, False) for event in events] + with_profile


def _pool(aim: Aim, batch: Sequence[tuple[Prefixes, bool]]) -> tuple[Tensor, Tensor]:
    """The attention-weighted value of every prefix of every event, and each event's root term."""
    lengths = torch.tensor([len(event.age_h) for event, _ in batch])
    root_rows = lengths.cumsum(0) - lengths
    event_of = torch.repeat_interleave(lengths)
    vectors = torch.cat([event.vectors for event, _ in batch])
    vectors[root_rows, _PROFILE] *= torch.tensor([with_profile for _, with_profile in batch])[:, None]
    age_h = torch.cat([event.age_h for event, _ in batch])
    attention, values, root_terms = aim(vectors, vectors[root_rows], event_of, age_h)

    prefixes = len(_PREFIX_AGES_H) + 2
    cell = event_of * prefixes + torch.cat([event.first_prefix for event, _ in batch])

    def sum_by_prefix(terms: Tensor) -> Tensor:
        return torch.zeros(len(batch) * prefixes).index_add(0, cell, terms).view(-1, prefixes).cumsum(1)

    weights = attention.exp()
    return sum_by_prefix(weights * values) / sum_by_prefix(weights), root_terms


@torch.no_grad()
def _centre(aim: Aim, views: Sequence[tuple[Prefixes, bool]]) -> None:
    """Move constants into the bias, so that an ordinary post has a share near zero. No score changes."""
    pooled, root_terms = _pool(aim, views)
    for output, typical in (
        (aim.post_output, pooled[:, -1].mean()),
        (aim.root_output, root_terms.mean()),
    ):
        output.bias.sub_(typical)
        aim.bias.add_(typical)
