"""Fine-tunes a pretrained transformer to classify texts, quickly enough for one processor core."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from rumorwatch.replay.progress import with_progress

_BATCH_TEXTS = 32
_LEARNING_LAYERS = 6
_LEARNING_RATE, _HEAD_LEARNING_RATE = 1.2e-4, 1e-3
_WARM_UP_SHARE = 0.06
_LAYER = re.compile(r"layer\.(\d+)\.")

TokenIds = Sequence[Sequence[int]]


class Classifier(nn.Module):
    """A linear layer over the mean of the tokens' vectors."""

    def __init__(self, network: Any, classes: int) -> None:
        super().__init__()
        self.network = network
        self.head = nn.Linear(network.config.hidden_size, classes)

    def forward(self, ids: Tensor, mask: Tensor | None = None) -> Tensor:
        vectors = self.network(input_ids=ids, attention_mask=mask).last_hidden_state
        mean = (
            vectors.mean(dim=1) if mask is None else (vectors * mask[..., None]).sum(1) / mask.sum(1)[:, None]
        )
        logits: Tensor = self.head(mean)
        return logits


def fine_tune(
    classifier: Classifier, texts: TokenIds, truth: Sequence[int], seed: int, pace: float = 1
) -> None:
    """One pass, in which the upper layers learn. The lower ones keep the languages aligned.

    `pace` scales the learning rates.
    """
    rng, labels = np.random.default_rng(seed), torch.tensor(truth)
    # Nearly by length, to pad little.
    order = np.argsort([len(ids) for ids in texts] + rng.uniform(0, 3, len(texts)))
    batches = [order[at : at + _BATCH_TEXTS] for at in rng.permutation(range(0, len(order), _BATCH_TEXTS))]
    for name, parameter in classifier.network.named_parameters():
        layer = _LAYER.search(name)
        parameter.requires_grad = bool(
            layer and int(layer[1]) >= classifier.network.config.num_hidden_layers - _LEARNING_LAYERS
        )
    learning = [each for each in classifier.network.parameters() if each.requires_grad]
    groups: list[dict[str, Any]] = [
        {"params": learning},
        {"params": classifier.head.parameters(), "lr": _HEAD_LEARNING_RATE},
    ]
    optimizer = torch.optim.AdamW(groups, _LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer,
        lambda step: pace * min((step + 1) / (_WARM_UP_SHARE * len(batches)), 1 - step / (len(batches) + 1)),
    )
    classifier.eval()  # dropout would cost a third of the time, and one pass hardly overfits
    for rows in with_progress(batches, "Fine-tuning"):
        loss = nn.functional.cross_entropy(
            _logits(classifier, texts, rows), labels[rows], label_smoothing=0.01
        )
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(learning, 1, foreach=True)
        optimizer.step()
        schedule.step()


@torch.no_grad()
def classify(classifier: Classifier, texts: TokenIds) -> NDArray[np.float32]:
    """A row of logits for each text."""
    logits = np.zeros((len(texts), classifier.head.out_features), np.float32)
    order = np.argsort([len(ids) for ids in texts], kind="stable")
    for rows in with_progress(np.array_split(order, len(order) // 64 + 1), "Labelling"):
        logits[rows] = _logits(classifier, texts, rows).numpy()
    return logits


def _logits(classifier: Classifier, texts: TokenIds, rows: NDArray[np.int64]) -> Tensor:
    ids = nn.utils.rnn.pad_sequence([torch.tensor(texts[row]) for row in rows], True, -1)
    with torch.autocast("cpu", torch.bfloat16, enabled=bool(torch.cpu.get_capabilities().get("avx512_bf16"))):
        logits: Tensor = classifier(ids.clamp(min=0), (ids >= 0).long())
    return logits.float()
