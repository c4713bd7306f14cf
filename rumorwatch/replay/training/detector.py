"""Trains the default profile's AIM."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from rumorwatch.core.scoring.card import Architecture
from rumorwatch.core.scoring.features import EXTRA_FEATURES, PROFILE_FEATURES
from rumorwatch.replay.training.chatter import weights_with_chatter
from rumorwatch.replay.training.networks import Aim
from rumorwatch.replay.training.prefixes import PREFIX_SHARES, Thread, join, prefix_log_odds

SAMPLED_POSTS = 32
_MIN_STEPS, _STEPS, _MAX_EPOCHS = 100, 900, 25
_BATCH_EVENTS = 64
_LEARNING_RATE = 0.01
_L2 = 0.1  # over the root of the number of independent cases: nine stories teach less than 2,000 claims
_VALUE_L2 = 10  # times that, for the weights of values, which the network amplifies
_FIRST_ATTENTION = 2.0  # every reply starts out near its full weight
_SMOOTHING = 1.0  # ties neighbouring hours of the dynamic attention, most of which see few posts
_LEAST_ROOT_SPREAD, _LEAST_POST_SPREAD = 0.05, 0.2
# Small talk must only stay well under any threshold. Pushing it lower would skew the roots of real events.
_CHATTER_ALLOWANCE = 2.0
_PROFILE = slice(-len(PROFILE_FEATURES), None)


class _Scaling(NamedTuple):
    """Training sees `(vector - centre) @ matrix`, in which each feature varies alike between events."""

    centre: Tensor
    matrix: Tensor

    def apply(self, vectors: Tensor) -> Tensor:
        return (vectors - self.centre) @ self.matrix

    def build_into(self, layer: nn.Linear, bias: Tensor) -> None:
        """Make the layer take vectors as they come."""
        layer.weight.copy_(layer.weight @ self.matrix.T)
        bias -= layer.weight @ self.centre


def train_detector(
    threads: Sequence[Thread],
    chatter: Sequence[Thread],
    chatter_weight: float,
    independent_cases: int,
    shape: Architecture,
    seed: int,
    replies_only: bool = False,
) -> Aim:
    """With `replies_only` the root gets no term, which leaves that place to the screen."""
    labelled, labelled_roots = _views(threads)
    small_talk, small_talk_roots = _views(chatter) if chatter else ([], labelled_roots[:0])
    # A feature that is always zero would meet its random first weights when live. Stance does not help.
    used = torch.stack([thread.vectors.any(dim=0) for thread in threads]).any(dim=0)
    used[shape.stance_from : -len(EXTRA_FEATURES)] = False
    of_roots, of_posts = _root_scaling(labelled_roots, used), _post_scaling(threads, used)
    roots = of_roots.apply(torch.cat([labelled_roots, small_talk_roots]))
    views = labelled + small_talk

    torch.manual_seed(seed)
    aim = Aim(len(used) - len(EXTRA_FEATURES), shape)
    for output in (aim.post_output, aim.root_output):
        nn.init.zeros_(output.weight)
    if replies_only:
        for parameter in (*aim.root_output.parameters(), *aim.root_units_output.parameters()):
            nn.init.zeros_(parameter).requires_grad = False
    nn.init.constant_(aim.dynamic_attention, _FIRST_ATTENTION)
    optimizer = _optimizer(aim, _L2 / independent_cases**0.5)
    steps = min(_STEPS, _MAX_EPOCHS * len(labelled) // _BATCH_EVENTS + _MIN_STEPS)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.01, steps)

    # Both labels are drawn alike, so a confidence does not depend on how the archive was sampled.
    odds = weights_with_chatter(
        np.array([thread.is_rumour for thread in labelled]), len(small_talk), chatter_weight
    )
    truth = torch.tensor([float(thread.is_rumour) for thread in views])
    allowance = _CHATTER_ALLOWANCE * (torch.arange(len(views)) >= len(labelled))
    for draws in np.random.default_rng(seed).choice(len(views), (steps, _BATCH_EVENTS), p=odds / odds.sum()):
        batch = join([views[draw] for draw in draws])
        log_odds = prefix_log_odds(
            aim, batch._replace(vectors=of_posts.apply(batch.vectors), roots=roots[draws])
        )
        log_odds = log_odds - allowance[draws, None]
        labels = truth[draws, None].expand_as(log_odds)
        losses = nn.functional.binary_cross_entropy_with_logits(log_odds, labels, reduction="none")
        loss = losses.mean(dim=0) @ torch.tensor(PREFIX_SHARES)
        optimizer.zero_grad()
        (loss + _SMOOTHING * aim.dynamic_attention.diff().square().mean()).backward()
        optimizer.step()
        schedule.step()

    _finish(aim, of_posts, of_roots, labelled_roots, any(len(thread.age_h) > 1 for thread in threads))
    return aim


def _optimizer(aim: Aim, l2: float) -> torch.optim.Optimizer:
    def penalty(name: str, parameter: Tensor) -> float:
        gives_value = "output" in name and not name.startswith("root_")
        return (parameter.dim() == 2) * l2 * (_VALUE_L2 if gives_value else 1)

    groups = [
        {"params": [each], "weight_decay": penalty(name, each)} for name, each in aim.named_parameters()
    ]
    return torch.optim.Adam(groups, _LEARNING_RATE, fused=True)


@torch.no_grad()
def _finish(aim: Aim, of_posts: _Scaling, of_roots: _Scaling, roots: Tensor, saw_replies: bool) -> None:
    """Make the trained network ready for a worker's vectors."""
    for layer in (aim.post_hidden, aim.post_output, aim.post_units):
        of_posts.build_into(layer, aim.root_hidden.bias if layer is aim.post_hidden else layer.bias)
    for layer in (aim.root_hidden, aim.root_output, aim.root_units):
        of_roots.build_into(layer, layer.bias)
    if not saw_replies:
        for name, parameter in aim.named_parameters():
            parameter.mul_(name == "bias" or name.startswith("root_"))
    # Constants go to the bias, so that an ordinary root has a share near zero. No score changes.
    ordinary = aim(roots, roots, torch.arange(len(roots)), torch.zeros(len(roots))).root_terms.mean()
    aim.root_output.bias.sub_(ordinary)
    aim.bias.add_(ordinary)


def untrained_detector(text_dim: int, shape: Architecture) -> Aim:
    """For a model that learns only stance. It gives every event even odds."""
    aim = Aim(text_dim, shape)
    for parameter in aim.parameters():
        nn.init.zeros_(parameter)
    return aim


def _views(threads: Sequence[Thread]) -> tuple[list[Thread], Tensor]:
    """Every thread with a root that has no profile, and again with its profile if there is one.

    So the model works on feeds that have none, and a missing profile says nothing about the label.
    """
    roots = torch.stack([thread.vectors[0] for thread in threads])
    described = roots[:, _PROFILE].any(dim=1)
    bare = roots.clone()
    bare[:, _PROFILE] = 0
    return [*threads, *compress(threads, described.tolist())], torch.cat([bare, roots[described]])


def _root_scaling(roots: Tensor, used: Tensor) -> _Scaling:
    """Also makes an absent profile look like a typical one."""
    has_profile = len(used) + _PROFILE.start
    filling = torch.eye(len(used))
    if len(described := roots[roots[:, has_profile] > 0]):
        filling[has_profile, has_profile + 1 :] = -described[:, has_profile + 1 :].mean(dim=0)
    return _Scaling(
        roots.mean(dim=0), filling * used / (roots @ filling).std(dim=0).clamp(min=_LEAST_ROOT_SPREAD)
    )


def _post_scaling(threads: Sequence[Thread], used: Tensor) -> _Scaling:
    means = torch.stack([thread.vectors[1:].mean(dim=0).nan_to_num() for thread in threads])
    return _Scaling(means.mean(dim=0), torch.diag(used / means.std(dim=0).clamp(min=_LEAST_POST_SPREAD)))
