"""Trains AIM as published: on whole events, by SGD, the attention and the logistic regression in turn."""

from collections.abc import Sequence

import numpy as np
import torch

from rumorwatch.core.scoring.card import Architecture
from rumorwatch.core.scoring.features import EXTRA_FEATURES
from rumorwatch.replay.training.networks import Aim
from rumorwatch.replay.training.paper.embeddings import PARAGRAPH_DIM
from rumorwatch.replay.training.prefixes import Thread, join, prefix_log_odds

_L2, _LEARNING_RATE = 0.001, 0.01
_EPOCHS, _MIN_STEPS = 30, 600
_BATCH_EVENTS = 16  # their losses are summed, so each event takes the paper's step


def train_published_aim(
    threads: Sequence[Thread],
    shape: Architecture,
    seed: int,
    root_embedding: bool = True,
    dynamic: bool = True,
) -> Aim:
    """The last two switch off the parts that the paper's ablations leave out."""
    torch.manual_seed(seed)
    aim = Aim(threads[0].vectors.shape[1] - len(EXTRA_FEATURES), shape)
    # All that the paper lacks stays at zero: the root term, two biases, and every feature but the text.
    for parameter in (*aim.root_output.parameters(), aim.root_hidden.bias, aim.post_output.bias):
        parameter.requires_grad_(False).zero_()
    is_text = torch.arange(threads[0].vectors.shape[1]) < PARAGRAPH_DIM
    for layer, used in (
        (aim.post_hidden, is_text),
        (aim.post_output, is_text),
        (aim.root_hidden, is_text & root_embedding),
    ):
        layer.weight.data *= used
        layer.weight.register_hook(used.mul)

    output = [aim.post_output.weight, aim.bias]
    attention = [aim.root_hidden.weight, aim.post_hidden.weight, aim.content_attention.weight]
    attention += [aim.dynamic_attention] if dynamic else []
    rng, batches = np.random.default_rng(seed), -(-len(threads) // _BATCH_EVENTS)
    epochs = max(_EPOCHS, _MIN_STEPS // batches)
    for epoch in range(epochs):
        trained = attention if epoch % 2 else output
        rate = _LEARNING_RATE * (1 - epoch / epochs)
        optimizer = torch.optim.SGD(trained, rate, weight_decay=_L2 / batches)
        for rows in np.array_split(rng.permutation(len(threads)), batches):
            log_odds = prefix_log_odds(aim, join([threads[row] for row in rows]))[:, -1]
            truth = torch.tensor([float(threads[row].is_rumour) for row in rows])
            loss = torch.nn.functional.binary_cross_entropy_with_logits(log_odds, truth, reduction="sum")
            optimizer.zero_grad()
            loss.backward(inputs=trained)
            optimizer.step()
    return aim
