"""Fits the gate, which gives the odds that a post speaks of a known claim from their sketches alone."""

from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression

from rumorwatch.replay.matcher.candidates import of_claimed_posts, of_ordinary_posts
from rumorwatch.replay.matcher.corpus import ORDINARY


def train_gate(data: Path, out: Path) -> None:
    pairs = [each for found in of_claimed_posts(data, "snopes-tweets", 4) for each in found]
    pairs += of_ordinary_posts(data, ORDINARY[0])[:40_000]
    model = LogisticRegression(C=30, max_iter=1000)
    model.fit([each.hit.overlap.figures() for each in pairs], [each.is_own for each in pairs])
    weights = {"weights": model.coef_[0], "bias": model.intercept_}
    save_file({name: each.astype(np.float32) for name, each in weights.items()}, out / "gate.safetensors")
