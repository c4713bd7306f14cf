"""Fine-tunes the cross-encoder, and exports it for ONNX Runtime."""

import gzip
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from tokenizers import Encoding, Tokenizer
from torch.nn.functional import softplus
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForSequenceClassification, get_linear_schedule_with_warmup

from rumorwatch.replay.matcher.choices import Choice, Choices
from rumorwatch.replay.training.quantising import quantised_onnx

BASE = "cross-encoder/ms-marco-MiniLM-L6-v2"
_MAX_PIECES = 144  # of a pair
_PIECES_OF_A_BATCH = 1400
_EPOCHS = 3
_WRONG_LABELS = 0.03

Encoded = tuple[Choice, list[Encoding]]  # the post paired with each claim, its own first


class CrossEncoder(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.model = AutoModelForSequenceClassification.from_pretrained(
            BASE, attention_probs_dropout_prob=0.0, hidden_dropout_prob=0.05
        )
        self.model.bert.embeddings.requires_grad_(False)
        self.denial = torch.nn.Linear(self.model.config.hidden_size, 1)

    def forward(self, pieces: torch.Tensor, sides: torch.Tensor, mask: Any = None) -> torch.Tensor:
        *layers, last = self.model.bert.encoder.layer
        states = self.model.bert.embeddings(pieces, sides)
        for layer in layers:
            states = layer(states, mask)
        # Only the first piece is classified, so the others need not finish the last layer.
        first = last.feed_forward_chunk(last.attention(states, mask)[0][:, :1])
        about = (
            self.model.classifier(self.model.bert.pooler(first)) / 2
        )  # the base model is too sure of itself
        return torch.cat([about, self.denial(first[:, 0])], dim=1)


def batches_of(choices: Sequence[Choice], tokenizer: Tokenizer, rng: random.Random) -> list[list[Encoded]]:
    """Of about equal lengths, so that little is padding."""
    encoded = [
        (each, [tokenizer.encode(each.passage, claim) for claim in filter(None, [each.own, *each.others])])
        for each in choices
    ]
    batches: list[list[Encoded]] = [[]]
    for each in sorted(encoded, key=lambda each: max(map(len, each[1])) + 8 * rng.random()):
        if sum(len(pair) for _, pairs in batches[-1] for pair in pairs) > _PIECES_OF_A_BATCH:
            batches.append([])
        batches[-1].append(each)
    return rng.sample(batches, len(batches))


def doubting(loss: torch.Tensor) -> torch.Tensor:
    """Bounds a log loss, since some ordinary posts do repeat a claim, and some tweets do not state theirs."""
    return -torch.log(torch.exp(-loss) + _WRONG_LABELS)


def losses(model: CrossEncoder, batch: Sequence[Encoded]) -> Iterator[torch.Tensor]:
    """A post's own claim must beat its rivals, and each pair must fall on its own side of even odds."""
    pairs = [pair for _, each in batch for pair in each]
    pieces = pad_sequence([torch.tensor(each.ids) for each in pairs], batch_first=True)
    sides = pad_sequence([torch.tensor(each.type_ids) for each in pairs], batch_first=True)
    with torch.autocast("cpu", torch.bfloat16):
        every = model(pieces, sides, (pieces > 0)[:, None, None]).float()
    for (choice, _), odds in zip(batch, every.split([len(each) for _, each in batch]), strict=True):
        about, denial = odds.T
        if choice.own:
            yield doubting(softplus(-about[0])) + doubting(-about.log_softmax(0)[0])
            yield 0.3 * doubting(softplus(about[1:])).sum()
        else:
            yield doubting(softplus(about)).sum()
        if choice.denies is not None:
            yield 0.7 * softplus(-denial[0] if choice.denies else denial[0])


def fit(choices: Choices, tokenizer: Tokenizer) -> CrossEncoder:
    torch.manual_seed(0)
    model, rng = CrossEncoder().train(), random.Random(0)
    batches = [batch for _ in range(_EPOCHS) for batch in batches_of(choices.epoch(), tokenizer, rng)]
    optimiser = torch.optim.AdamW(model.parameters(), 5e-5, fused=True)
    schedule = get_linear_schedule_with_warmup(optimiser, len(batches) // 15, len(batches))
    for batch in batches:
        optimiser.zero_grad()
        (torch.stack(list(losses(model, batch))).sum() / 8).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 5)
        optimiser.step()
        schedule.step()
    return model.eval()


def train_cross_encoder(data: Path, out: Path) -> None:
    tokenizer = Tokenizer.from_pretrained(BASE)
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MAX_PIECES)
    (out / "cross_tokenizer.json.gz").write_bytes(gzip.compress(tokenizer.to_str().encode(), mtime=0))
    inputs = {name: torch.ones(1, 9, dtype=torch.long) for name in ("pieces", "sides")}
    model = fit(Choices(data), tokenizer)
    (out / "cross_encoder.onnx").write_bytes(
        quantised_onnx(model, inputs, dict.fromkeys(inputs, 1), ["odds"])
    )
