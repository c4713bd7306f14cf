"""Lays out reply trees so that the stance LSTM takes one step per depth, not one per post."""

from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from rumorwatch.core.compiling import kernel
from rumorwatch.core.records.columns import Floats, Ints
from rumorwatch.core.scoring.features import Frame
from rumorwatch.core.scoring.halves import from_halves
from rumorwatch.core.state.stored_posts import unpack_label


class Branches(NamedTuple):
    """The fields of `StanceInputs` that describe the trees."""

    parents: Ints
    levels: Sequence[Ints]
    inherited: Floats


def link_branches(frame: Frame, memory_size: int) -> Branches:
    """A reply hangs off the root unless its parent was labelled before it."""
    runs, posts, starts, total = frame.runs, frame.posts, frame.starts, len(frame.run_of)
    inherited = [bytes(2 * memory_size)]  # what a root starts from
    inherited += [runs[run].score.root_memory for run in np.flatnonzero(~frame.is_new).tolist()]
    parents = np.where(frame.is_new, starts, total + np.cumsum(~frame.is_new))[frame.run_of]
    parents[frame.is_root] = total

    deeper = np.flatnonzero(~frame.answers_root & ~frame.is_root)
    found, firsts, stops = parents[deeper].tolist(), starts.tolist(), frame.stops.tolist()
    rows, indexed = dict[str | None, int](), -1
    for at, (row, run) in enumerate(zip(deeper.tolist(), frame.run_of[deeper].tolist(), strict=True)):
        if run != indexed:
            rows = dict(zip(posts.id[firsts[run] : stops[run]], count(firsts[run])))
            indexed = run
        parent_id = posts.parent_id[row]
        if (parent := rows.get(parent_id, row)) < row:
            found[at] = parent
        elif (packed := runs[run].earlier.get(parent_id or "")) and (memory := unpack_label(packed).memory):
            found[at] = total + len(inherited)
            inherited.append(memory)
    parents[deeper] = found

    depths = _depths(parents)
    levels = np.split(np.argsort(depths, kind="stable"), np.cumsum(np.bincount(depths))[:-1])
    memories = np.frombuffer(b"".join(inherited), np.float16).reshape(-1, memory_size)
    return Branches(parents, levels, from_halves(memories))


@kernel
def _depths(parents: Ints) -> Ints:
    """Below the nearest post that has its memory already."""
    depths = np.zeros_like(parents)
    for row, parent in enumerate(parents):
        if parent < row:
            depths[row] = depths[parent] + 1
    return depths
