"""Trains a stance network on whole threads."""

from collections import Counter
from collections.abc import Sequence
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from rumorwatch.core.records.posts import STANCES
from rumorwatch.core.scoring.card import Architecture
from rumorwatch.core.scoring.stance import StanceInputs
from rumorwatch.core.scoring.stance_inputs import stance_inputs
from rumorwatch.core.text.language import language_of
from rumorwatch.replay.training.examples import Example, frame_examples
from rumorwatch.replay.training.networks import StanceNet, as_tensors

UNLABELLED = -100
ENOUGH_STANCES = 3000  # labels in one language, to need no others
_BATCH_THREADS = 100


class Schedule(NamedTuple):
    steps: int = 200
    learning_rate: float = 0.02
    l2: float = 5e-3
    balance: float = 0.65  # a class weighs its rarity to this power; at 0 nearly every reply is a comment


class Batch(NamedTuple):
    threads: Sequence[Example]
    inputs: StanceInputs
    truth: Tensor


def train_labeller(examples: Sequence[Example], shape: Architecture, seed: int) -> StanceNet | None:
    """The default profile's network, or None if no post has a stance label."""
    if not (batches := stance_batches(_best_labelled(examples), shape, seed)):
        return None
    torch.manual_seed(seed)
    net = StanceNet(examples[0].text_vectors.shape[1], shape)
    torch.nn.init.zeros_(net.output.weight)
    return fit_labeller(net, batches, Schedule())


def _best_labelled(examples: Sequence[Example]) -> list[Example]:
    """Replies that were picked out for labels misstate how common each stance is. Whole threads do not.

    So the former are left to the n-grams, in a language that has enough threads labelled from the root down.
    """
    threads = [(each, language_of(each.event.posts[0])) for each in examples if each.event.stances]
    whole, labels = set(), Counter[str]()
    for (event, _, _), language in threads:
        if event.posts[0].id in event.stances:
            whole.add(event.id)
            labels[language] += len(event.stances)
    return [each for each, language in threads if each.event.id in whole or labels[language] < ENOUGH_STANCES]


def stance_batches(examples: Sequence[Example], shape: Architecture, seed: int) -> list[Batch]:
    """The threads that have stance labels, as a worker would see their posts."""
    threads = [example for example in examples if example.event.stances]
    order = np.random.default_rng(seed).permutation(len(threads))
    batches = []
    for part in np.array_split(order, -(-len(threads) // _BATCH_THREADS)) if threads else ():
        some = [threads[index] for index in part]
        frame = frame_examples(some)
        truth = [
            STANCES.index(stance) if (stance := thread.event.stances.get(post.id)) else UNLABELLED
            for thread, run in zip(some, frame.runs, strict=True)
            for post in run.posts
        ]
        if max(truth) != UNLABELLED:
            inputs = as_tensors(stance_inputs(shape, frame))
            batches.append(Batch(some, inputs, torch.tensor(truth)))
    return batches


def fit_labeller(net: StanceNet, batches: Sequence[Batch], schedule: Schedule) -> StanceNet:
    # A feature that is always zero gets no gradient, and would meet its random first weights when live.
    used = torch.stack([batch.inputs.windows[:, 0].any(dim=0) for batch in batches]).any(dim=0)
    used_extras = torch.stack([batch.inputs.extras.any(dim=0) for batch in batches]).any(dim=0)
    net.temporal_attention.weight.data *= used
    net.lower.weight_ih.data *= torch.cat(
        [used, torch.ones_like(net.relation, dtype=torch.bool), used_extras]
    )

    truth = torch.cat([batch.truth for batch in batches])
    class_weights = (
        truth[truth != UNLABELLED].bincount(minlength=len(STANCES)).clamp(min=1) ** -schedule.balance
    )
    optimizer = torch.optim.Adam(
        net.parameters(), schedule.learning_rate, weight_decay=schedule.l2, fused=True
    )
    decay = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.01, schedule.steps)
    for batch in islice(cycle(batches), schedule.steps):
        logits = net(batch.inputs)
        loss = torch.nn.functional.cross_entropy(logits, batch.truth, class_weights, ignore_index=UNLABELLED)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        decay.step()
    return net.eval()
