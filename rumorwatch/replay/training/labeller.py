"""Trains the stance network on whole threads."""

from collections.abc import Sequence
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from rumorwatch.core.branches import Branches, link_branches
from rumorwatch.core.card import Architecture
from rumorwatch.core.features import EXTRA_FEATURES
from rumorwatch.core.posts import STANCES
from rumorwatch.core.stance import StanceNet
from rumorwatch.replay.training.examples import Example, frame_examples, ignore_unseen_features

_STEPS = 200
_BATCH_THREADS = 100
_LEARNING_RATE = 0.02
_L2 = 5e-3
_BALANCE = 0.65  # a class weighs its rarity to this power; at 0 nearly every reply is called a comment
_UNLABELLED = -100


class _Batch(NamedTuple):
    windows: Tensor
    related: Tensor
    branches: Branches
    truth: Tensor


def train_labeller(examples: Sequence[Example], shape: Architecture, seed: int) -> StanceNet | None:
    """None if no post has a stance label."""
    threads = [example for example in examples if example.event.stances]
    if not threads:
        return None
    torch.manual_seed(seed)
    dim = threads[0].text_vectors.shape[1] + len(EXTRA_FEATURES)
    net = StanceNet(dim, shape.stance_hidden, shape.stance_filters)
    order = np.random.default_rng(seed).permutation(len(threads))
    parts = np.array_split(order, -(-len(threads) // _BATCH_THREADS))
    batches = [_batch([threads[index] for index in part], net.memory_size) for part in parts]
    batches = [batch for batch in batches if (batch.truth != _UNLABELLED).any()]
    if not batches:
        return None

    seen = torch.stack([batch.windows[:, 0].any(dim=0) for batch in batches]).any(dim=0)
    ignore_unseen_features([net.temporal_attention.weight, net.lower.weight_ih], seen)
    torch.nn.init.zeros_(net.output.weight)
    truth = torch.cat([batch.truth for batch in batches])
    class_weights = truth[truth != _UNLABELLED].bincount(minlength=len(STANCES)).clamp(min=1) ** -_BALANCE

    optimizer = torch.optim.Adam(net.parameters(), _LEARNING_RATE, weight_decay=_L2)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.01, _STEPS)
    for batch in islice(cycle(batches), _STEPS):
        logits, _ = net(batch.windows, batch.related, *batch.branches)
        loss = torch.nn.functional.cross_entropy(logits, batch.truth, class_weights, ignore_index=_UNLABELLED)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    return net


def _batch(threads: Sequence[Example], memory_size: int) -> _Batch:
    runs, frame = frame_examples(threads)
    branches = link_branches(runs, [{}] * len(runs), memory_size)
    truth = [
        STANCES.index(stance) if (stance := thread.event.stances.get(post.id)) else _UNLABELLED
        for thread, run in zip(threads, runs, strict=True)
        for post in run.posts
    ]
    return _Batch(
        torch.from_numpy(frame.windows()).float(),
        torch.from_numpy(frame.related),
        branches._replace(inherited=branches.inherited.float()),
        torch.tensor(truth),
    )
