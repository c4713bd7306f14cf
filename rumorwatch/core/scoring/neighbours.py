"""Gives each post the vectors of its root and of the posts before it, which a score state keeps."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rumorwatch.core.records.columns import Floats, Ints, joined, parted
from rumorwatch.core.scoring.halves import Halves, from_halves
from rumorwatch.core.state.score_state import ScoreState

WINDOW = 3  # earlier posts that the temporal attention sees


class Neighbours(NamedTuple):
    roots: Halves  # a vector for each run
    sequence: Halves  # a row of zeros, then for each run what its score state kept and its own vectors
    rows: Ints  # there, of each post and of the WINDOW posts before it
    kept: list[bytes]  # for each run's next score state: its root's vector, and up to WINDOW latest replies'

    def windows(self, columns: slice) -> Floats:
        return from_halves(self.sequence[:, columns]).take(self.rows, axis=0)


def find_neighbours(
    score_states: Sequence[ScoreState], vectors: Halves, stops: Ints, run_of: Ints
) -> Neighbours:
    vector = f"V{vectors[0].nbytes}"
    kept, kept_stops = joined([score.vectors for score in score_states], vector)
    ends = 1 + stops + kept_stops
    firsts = np.concatenate([[1], ends[:-1]])
    places = 1 + np.arange(len(vectors)) + kept_stops[run_of]
    sequence, was_kept = np.zeros(ends[-1], vector), np.ones(ends[-1], bool)
    was_kept[0] = was_kept[places] = False
    sequence[places], sequence[was_kept] = vectors.view(vector)[:, 0], kept

    to_keep = np.column_stack([firsts, ends[:, None] + np.arange(-WINDOW, 0)])
    exists = to_keep > firsts[:, None]
    exists[:, 0] = True
    now_kept = parted(sequence[to_keep[exists]], exists.sum(axis=1).cumsum())

    rows, halves = places[:, None] - np.arange(WINDOW + 1), sequence.view(np.float16).reshape(ends[-1], -1)
    return Neighbours(halves.take(firsts, axis=0), halves, rows * (rows >= firsts[run_of, None]), now_kept)
