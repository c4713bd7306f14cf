"""Learns a vector for each piece, such that a phrase's sum of them points where the encoder's vector does."""

import random
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
import torch
from sentencepiece import SentencePieceProcessor

from rumorwatch.core.matching.encoder import Floats

SIZE = 256
_PHRASE_PIECES = (3, 5, 8, 12, 18, 28)
_PIECES_OF_A_LANGUAGE = {"en": 550_000, "zh": 260_000}
_PIECES_OF_ANOTHER = 90_000

Phrase = tuple[int, ...]


def phrases_of(languages: dict[str, list[str]], cutter: SentencePieceProcessor) -> list[Phrase]:
    """Short runs of whole words, which teach more than whole posts do for the same work."""
    rng, phrases = random.Random(0), list[Phrase]()
    for code, passages in languages.items():
        left = _PIECES_OF_A_LANGUAGE.get(code, _PIECES_OF_ANOTHER)
        for passage in rng.sample(passages, len(passages)):
            ids, start = cutter.encode(passage), 0
            pieces = cutter.encode(passage, return_type=str)
            while start < len(ids):
                stop = start + rng.choice(_PHRASE_PIECES)
                while stop < len(ids) and "▁" != pieces[stop][0] < "\u0e00":
                    stop += 1
                phrases.append(tuple(ids[start:stop][:40]))
                start = stop
            if (left := left - len(ids)) < 0:
                break
    return list(dict.fromkeys(phrases))


@torch.no_grad()
def taught(model: Any, kept: list[int], phrases: Sequence[Phrase]) -> Floats:
    """The encoder's vector of each phrase. They must be in order of length."""
    old_ids, vectors = torch.tensor(kept), []
    with torch.autocast("cpu", torch.bfloat16):
        for length, alike in groupby(phrases, len):
            for batch in torch.tensor([[0, *each, 2] for each in alike]).split(1024 // (length + 2)):
                vectors.append(model(old_ids[batch]).last_hidden_state.float().mean(1))
    return torch.cat(vectors).numpy()


def distil(model: Any, kept: list[int], shares: Floats, phrases: list[Phrase]) -> Floats:
    phrases = [(piece,) for piece in range(len(kept))] + sorted((x for x in phrases if len(x) > 1), key=len)
    return fit(phrases, taught(model, kept, phrases), shares)


def fit(phrases: list[Phrase], targets: Floats, shares: Floats) -> Floats:
    """`phrases` starts with each piece alone."""
    torch.manual_seed(0)
    targets = targets - targets[len(shares) :].mean(axis=0)
    variances, axes = np.linalg.eigh(np.cov(targets[len(shares) :].T))
    # Half whitened, and turned at random so that each sign bit says as much as another.
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(SIZE, SIZE)))[0]
    projection = (axes[:, -SIZE:] / variances[-SIZE:] ** 0.25 @ turn).astype(np.float32)
    wanted = torch.nn.functional.normalize(torch.from_numpy(targets @ projection))
    table = torch.nn.EmbeddingBag.from_pretrained(
        wanted[: len(shares)].clone(), False, mode="sum", sparse=True
    )
    # A common piece starts small, and so moves slowly.
    weights = torch.from_numpy(0.02 / (0.02 + shares))
    optimiser = torch.optim.Adagrad(table.parameters(), 0.012, initial_accumulator_value=1e-4)
    for _ in range(4):
        for batch in torch.randperm(len(phrases)).split(512):
            chosen = [phrases[at] for at in batch.tolist()]
            ids = torch.tensor([piece for each in chosen for piece in each])
            sums = table(ids, torch.tensor([0, *map(len, chosen[:-1])]).cumsum(0), weights[ids])
            optimiser.zero_grad()
            (1 - torch.cosine_similarity(sums, wanted[batch])).sum().backward()
            optimiser.step()
    vectors: Floats = (table.weight.detach() * weights[:, None]).numpy()
    vectors[:4] = 0  # the marks, and "unknown"
    return vectors
