"""Lays out reply trees so that the stance LSTM takes one step per depth, not one per post."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch

from rumorwatch.core.features import Run
from rumorwatch.core.state import unpack_label


class Branches(NamedTuple):
    """The fields of `StanceInputs` that describe the trees."""

    parents: torch.Tensor
    levels: Sequence[torch.Tensor]
    inherited: torch.Tensor


def link_branches(
    runs: Sequence[Run], earlier_posts: Sequence[Mapping[str, bytes | None]], memory_size: int
) -> Branches:
    """`earlier_posts` has each run's stored posts by id. A reply with no known parent hangs off the root."""
    total = sum(len(run.posts) for run in runs)
    inherited = [bytes(2 * memory_size)]  # what a root starts from
    parents: list[int] = []
    depths: list[int] = []
    for (root, tally, posts), earlier in zip(runs, earlier_posts, strict=True):
        rows: dict[str | None, int] = {}
        if tally.root_memory:
            rows[root.id] = total + len(inherited)
            inherited.append(tally.root_memory)
        for post in posts:
            parent_id = post.parent_id
            row = rows.get(parent_id)
            if row is None:
                packed = earlier.get(parent_id) if parent_id else None
                if packed and (memory := unpack_label(packed).memory):
                    row = rows[parent_id] = total + len(inherited)
                    inherited.append(memory)
                else:
                    row = rows.get(root.id, total)
            rows[post.id] = len(parents)
            parents.append(row)
            depths.append(depths[row] + 1 if row < total else 0)

    by_depth = torch.from_numpy(np.argsort(depths, kind="stable"))
    memories = np.frombuffer(bytearray().join(inherited), np.float16).reshape(-1, memory_size)
    return Branches(
        torch.from_numpy(np.array(parents)),
        by_depth.split(np.bincount(depths).tolist()),
        torch.from_numpy(memories),
    )
