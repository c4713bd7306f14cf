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
_USUAL_WIDTH = 384
_WARM_UP_SHARE = 0.06
_HINT_WEIGHT = 2.0
_LAYER = re.compile(r"layer\.(\d+)\.")

TokenIds = Sequence[Sequence[int]]


class Classifier(nn.Module):
    """A linear layer over the mean of the tokens' vectors."""

    def __init__(self, network: Any, classes: int) -> None:
        super().__init__()
        self.network = network
        self.head = nn.Linear(network.config.hidden_size, classes)

    def forward(self, ids: Tensor, mask: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The logits, and the mean vector that they come from."""
        vectors = self.network(input_ids=ids, attention_mask=mask).last_hidden_state
        mean = (
            vectors.mean(dim=1) if mask is None else (vectors * mask[..., None]).sum(1) / mask.sum(1)[:, None]
        )
        return self.head(mean), mean


def fine_tune(
    classifier: Classifier,
    texts: TokenIds,
    truth: Sequence[int] | NDArray[np.float32],
    seed: int,
    pace: float = 1,
    hints: NDArray[np.float32] | None = None,
) -> None:
    """One pass, in which the upper layers learn. The lower ones keep the languages aligned.

    `truth` has a class for each text, or a row of chances. `pace` scales the learning rates. `hints` are a
    teacher's vectors, which a linear layer must be able to make from the classifier's. Zeros are no hint.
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
    heads = list(classifier.head.parameters())
    if hints is not None:
        mimic = nn.Linear(classifier.head.in_features, hints.shape[1])
        nn.init.zeros_(mimic.weight)
        heads += mimic.parameters()
    groups: list[dict[str, Any]] = [{"params": learning}, {"params": heads, "lr": _HEAD_LEARNING_RATE}]
    pace *= min(_USUAL_WIDTH / classifier.head.in_features, 1)  # a wider network needs smaller steps
    optimizer = torch.optim.AdamW(groups, _LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer,
        lambda step: pace * min((step + 1) / (_WARM_UP_SHARE * len(batches)), 1 - step / (len(batches) + 1)),
    )
    classifier.eval()  # dropout would cost a third of the time, and one pass hardly overfits
    for rows in with_progress(batches, "Fine-tuning"):
        logits, vectors = _outputs(classifier, texts, rows)
        loss = nn.functional.cross_entropy(logits, labels[rows], label_smoothing=0.01)
        if hints is not None:
            own = torch.from_numpy(hints[rows])
            loss += _HINT_WEIGHT * ((mimic(vectors) - own).square() * own.any(dim=1, keepdim=True)).mean()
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
        logits[rows] = _outputs(classifier, texts, rows)[0].numpy()
    return logits


def _outputs(classifier: Classifier, texts: TokenIds, rows: NDArray[np.int64]) -> tuple[Tensor, Tensor]:
    ids = nn.utils.rnn.pad_sequence([torch.tensor(texts[row]) for row in rows], True, -1)
    with torch.autocast("cpu", torch.bfloat16, enabled=bool(torch.cpu.get_capabilities().get("avx512_bf16"))):
        logits, vectors = classifier(ids.clamp(min=0), (ids >= 0).long())
    return logits.float(), vectors.float()
