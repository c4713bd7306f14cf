"""Adds scored posts to their events' score states, for a whole batch in one compiled pass."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from rumorwatch.core.compiling import kernel
from rumorwatch.core.records.columns import Flags, Floats, Ints, joined, parted, rows_as_bytes
from rumorwatch.core.scoring.dispute import admit_doubters, evidence_of
from rumorwatch.core.state.score_state import BIN, EVIDENCE_POSTS, ScoreState, SumsArray, log_odds_of, sums_of

NO_STANCE = -1
_SAMPLED_AUTHORS = 128
_MOST_REACH = 2**62
_NOBODY = -1 - EVIDENCE_POSTS

_evidence_of = kernel(evidence_of)

Bins = NDArray[Any]
Hashes = NDArray[np.uint32]
Trajectory = SumsArray  # after each post, but for `peak_log_odds`, which is that before the batch


class Scores(NamedTuple):
    """An item for each post."""

    post_ids: Sequence[str]
    pulls: NDArray[Any]  # records of PULL; a repeat has no weight
    root_terms: NDArray[np.float32]
    stances: Ints
    followers: Ints
    authors: Ints  # a hash, or else `HASH_RANGE`
    passed_screen: Flags  # of a root
    doubts: Floats


def accumulate(
    score_states: Sequence[ScoreState], starts: Ints, stops: Ints, scores: Scores
) -> tuple[list[ScoreState], Trajectory]:
    """Each score state with its rows of `scores` added, the root first, and the sums after each such row."""
    sums = sums_of(score_states)
    doubting = admit_doubters(score_states, starts, stops, scores)
    after_each, origins, bins, authors = _accumulate(
        sums,
        joined([score.bins for score in score_states], BIN),
        joined([score.authors for score in score_states], np.uint32),
        starts,
        stops,
        *scores[1:-1],
        doubting.amounts,
    )
    trajectory, lengths = Trajectory(after_each), stops - starts
    peaks = np.maximum.reduceat(log_odds_of(trajectory), lengths.cumsum() - lengths)
    sums["peak_log_odds"] = np.maximum(sums["peak_log_odds"], peaks)

    strongest = [score.strongest for score in score_states]
    changed = np.flatnonzero((origins >= 0).any(axis=1))
    for run, own in zip(changed.tolist(), origins[changed].tolist(), strict=True):
        before = strongest[run]
        strongest[run] = tuple(
            [scores.post_ids[at] if at >= 0 else before[~at] for at in own if at != _NOBODY]
        )
    parts = zip(score_states, rows_as_bytes(sums), strongest, parted(*bins), parted(*authors), strict=True)
    added = [
        replace(score, packed_sums=own_sums, strongest=own_ids, bins=own_bins, authors=own_authors)
        for score, own_sums, own_ids, own_bins, own_authors in parts
    ]
    for run, (doubters, loudest) in doubting.changed.items():
        added[run] = replace(added[run], doubters=doubters, loudest=loudest)
    return added, trajectory


@kernel
def _accumulate(
    all_sums: NDArray[Any],
    stored_bins: tuple[Bins, Ints],
    stored_authors: tuple[Hashes, Ints],
    starts: Ints,
    stops: Ints,
    pulls: NDArray[Any],
    root_terms: NDArray[np.float32],
    stances: Ints,
    followers: Ints,
    hashes: Ints,
    passed_screen: Flags,
    doubts: Floats,
) -> tuple[Any, Ints, tuple[Bins, Ints], tuple[Hashes, Ints]]:
    """Changes the sums in place. An influence's origin is its post's row, or else ~ its place before."""
    room = (stops - starts).sum()
    bins, bin_stops = np.empty(len(stored_bins[0]) + room, BIN), np.empty_like(stops)
    authors, author_stops = np.empty(len(stored_authors[0]) + room, np.uint32), np.empty_like(stops)
    trajectory = np.empty(room, all_sums.dtype)
    origins = np.empty((len(starts), EVIDENCE_POSTS), np.int64)
    first_bin = first_author = added = 0
    for run, sums in enumerate(all_sums):
        bin_stop = _copy_part(stored_bins, run, bins, first_bin)
        author_stop = _copy_part(stored_authors, run, authors, first_author)
        for place in range(EVIDENCE_POSTS):
            origins[run, place] = ~place if sums.influences[2 * place] else _NOBODY
        for row in range(starts[run], stops[run]):
            weight, push = np.float64(pulls[row].weight), np.float64(pulls[row].weight) * pulls[row].value
            if not sums.posts:
                sums.root_term, sums.root_weight, sums.root_push = root_terms[row], weight, push
                sums.passed_screen = passed_screen[row]
            else:
                if stances[row] != NO_STANCE:
                    sums.stance_counts[stances[row]] += 1
                if weight:
                    _rank(sums.influences.reshape(-1, 2), origins[run], pulls[row], row)
            sums.posts, sums.weight, sums.push = sums.posts + 1, sums.weight + weight, sums.push + push
            sums.doubt, sums.heard = sums.doubt + doubts[row], sums.heard + (weight > 0)
            evidence = _evidence_of(sums)
            if evidence > sums.peak_evidence:
                sums.peak_evidence, sums.peak_hour = evidence, pulls[row].hour
            sums.reach = min(sums.reach + 1 + followers[row], _MOST_REACH)
            bin_stop = _add_to_bin(bins, first_bin, bin_stop, pulls[row].hour, weight, push)
            if hashes[row] < sums.author_bound:
                author_stop = _sample_author(sums, authors, first_author, author_stop, hashes[row])
            trajectory[added] = sums
            added += 1
        first_bin = bin_stops[run] = bin_stop
        first_author = author_stops[run] = author_stop
    return trajectory, origins, (bins, bin_stops), (authors, author_stops)


@kernel(inline="always")
def _copy_part(parts: tuple[NDArray[Any], Ints], part: int, into: NDArray[Any], at: int) -> int:
    items, stops = parts
    for item in range(stops[part - 1] if part else 0, stops[part]):
        into[at] = items[item]
        at += 1
    return at


@kernel(inline="always")
def _rank(influences: NDArray[np.float32], origins: Ints, pull: Any, row: int) -> None:
    """Of two equal pushes, the earlier ranks higher."""
    size, place = abs(np.float64(pull.weight) * pull.value), EVIDENCE_POSTS
    while place and (
        origins[place - 1] == _NOBODY
        or abs(np.float64(influences[place - 1, 0]) * influences[place - 1, 1]) < size
    ):
        place -= 1
    if place < EVIDENCE_POSTS:
        for at in range(EVIDENCE_POSTS - 1, place, -1):
            influences[at, 0], influences[at, 1] = influences[at - 1, 0], influences[at - 1, 1]
            origins[at] = origins[at - 1]
        influences[place, 0], influences[place, 1], origins[place] = pull.weight, pull.value, row


@kernel(inline="always")
def _add_to_bin(bins: Bins, first: int, stop: int, hour: int, weight: float, push: float) -> int:
    """To the one of `bins[first:stop]` that has that hour, or to a new one. Returns the new stop."""
    after = stop
    while after > first and bins[after - 1].hour > hour:  # a late post
        after -= 1
    if after > first and bins[after - 1].hour == hour:
        own = bins[after - 1]
        own.posts, own.weight, own.push = own.posts + 1, own.weight + weight, own.push + push
        return stop
    for at in range(stop, after, -1):
        bins[at] = bins[at - 1]
    own = bins[after]
    own.hour, own.posts, own.weight, own.push = hour, 1, weight, push
    return stop + 1


@kernel(inline="always")
def _sample_author(sums: Any, authors: Hashes, first: int, stop: int, author: int) -> int:
    """Returns the new stop of the sample, `authors[first:stop]`."""
    for at in range(first, stop):
        if authors[at] == author:
            return stop
    authors[stop] = author
    stop += 1
    while stop - first > _SAMPLED_AUTHORS:
        sums.author_bound //= 2
        kept = first
        for at in range(first, stop):
            if authors[at] < sums.author_bound:
                authors[kept] = authors[at]
                kept += 1
        stop = kept
    return stop
