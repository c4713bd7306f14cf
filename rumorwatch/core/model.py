"""A trained model: the encoder and both networks, run together on a batch."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch

from rumorwatch.core.aim import Aim
from rumorwatch.core.card import Card
from rumorwatch.core.encoder import TextEncoder
from rumorwatch.core.features import Run, build_frame, rows_as_bytes
from rumorwatch.core.stance import StanceNet
from rumorwatch.core.stance_inputs import stance_inputs
from rumorwatch.core.state import LAST_HOUR, PULL_LAYOUT


class Readings(NamedTuple):
    """What the model makes of some runs: an item for each post, but a root term for each run."""

    hours: list[int]
    weights: list[float]
    values: list[float]
    pulls: list[bytes]  # those three, as they are stored
    authors: list[int]
    stances: list[int | None]
    memories: list[bytes]
    root_terms: list[float]


class Model:
    """The networks run in float64 and their results are rounded to float32.

    The order of a matrix product's sums varies with the batch size and the processor. The rounding hides
    that, which is what makes alerts independent of batching.
    """

    def __init__(self, card: Card, encoder: TextEncoder, aim: Aim, stance: StanceNet | None) -> None:
        self.card = card
        self.encoder = encoder
        self.aim = aim.double().eval()
        self.stance = stance.double().eval() if stance else None
        self.bias = self.aim.bias.item()
        digest = hashlib.sha256()
        for name, tensor in sorted(self.tensors().items()):
            digest.update(name.encode())
            digest.update(tensor.numpy().tobytes())
        self.version = f"{card.name}-{digest.hexdigest()[:12]}"

    def tensors(self) -> dict[str, torch.Tensor]:
        tensors = {f"encoder.{name}": tensor for name, tensor in self.encoder.tensors().items()}
        for part, network in (("aim", self.aim), ("stance", self.stance)):
            if network:
                tensors |= {f"{part}.{name}": tensor.float() for name, tensor in network.state_dict().items()}
        return tensors

    @torch.inference_mode()
    def read(self, runs: Sequence[Run], earlier_posts: Sequence[Mapping[str, bytes | None]]) -> Readings:
        frame = build_frame(runs, self.encoder.encode([post.text for run in runs for post in run.posts]))
        attention, values, root_terms = self.aim(
            torch.from_numpy(frame.vectors).double(),
            torch.from_numpy(frame.roots).double(),
            torch.from_numpy(frame.run_of),
            torch.from_numpy(frame.age_h),
        )
        weights = attention.exp().float()
        if self.card.architecture.profile != "paper":  # as published, repeats count too
            weights *= torch.from_numpy(frame.counted)

        stances: list[int | None] = [None] * len(weights)
        memories = [b""] * len(weights)
        if self.stance:
            inputs = stance_inputs(self.card.architecture, runs, frame, earlier_posts, torch.float64)
            logits, memory = self.stance(inputs)
            stances, memories = logits.float().argmax(dim=1).tolist(), rows_as_bytes(memory.half().numpy())

        pulls = np.empty(len(weights), PULL_LAYOUT)
        pulls["hour"], pulls["weight"], pulls["value"] = (
            np.minimum(frame.age_h, LAST_HOUR),
            weights.numpy(),
            values.numpy(),
        )
        hours, weights_, values_ = (pulls[name].tolist() for name in ("hour", "weight", "value"))
        packed, authors = rows_as_bytes(pulls[:, None]), frame.authors.tolist()
        return Readings(
            hours, weights_, values_, packed, authors, stances, memories, root_terms.float().tolist()
        )
