"""Evidence from replies that adds up. AIM takes a mean, which cannot tell 2 denials from 200.

Each account that doubts or denies counts once. No later reply takes that back.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rumorwatch.core.records.columns import Floats, Ints
from rumorwatch.core.scoring.backend import NUMPY
from rumorwatch.core.scoring.features import Frame
from rumorwatch.core.state.doubters import MOST_DOUBTERS, Doubter, count_doubters, post_key, unpack_doubters
from rumorwatch.core.state.score_state import HASH_RANGE, ScoreState

NO_DOUBT, _FULL_DOUBT = 0.3, 0.6  # the chances of doubt between which a reply comes to count
_ECHO = 0.25  # what is left of a doubt whose text another account has just posted
# Any large thread draws some doubt. After this many other replies, a doubter counts in inverse proportion.
_FULLY_HEARD = 30
_LOUDEST = 5  # doubters that an alert can quote

_DISPUTE_WEIGHT, _FREE_DOUBT, _DOUBT_SCALE = 3.0, 0.5, 1.5


def evidence_of(sums: Any) -> Any:
    """The dispute and AIM's mean, in log-odds. Of one `Sums`, a trajectory, or a record in compiled code."""
    dispute = _DISPUTE_WEIGHT * np.log1p(np.maximum(sums.doubt - _FREE_DOUBT, 0) / _DOUBT_SCALE)
    return dispute + sums.push / sums.weight


def degrees_of_doubt(log_odds: Floats) -> Floats:
    degrees: Floats = ((NUMPY.sigmoid(log_odds) - NO_DOUBT) / (_FULL_DOUBT - NO_DOUBT)).clip(0, 1)
    return degrees


def doubts_in(frame: Frame, log_odds: Floats) -> Floats:
    """How much each post doubts, from 0 to 1. The root's own author never does."""
    standing = np.where(frame.counted, 1, _ECHO * (frame.authors != HASH_RANGE))
    doubts: Floats = degrees_of_doubt(log_odds) * standing * ~(frame.is_root | frame.by_root_author)
    return doubts


class Doubting(NamedTuple):
    amounts: Floats  # by row: what it adds to its event's doubt
    changed: dict[int, tuple[bytes, tuple[tuple[str, float, float], ...]]]  # by run: its doubters and loudest


def admit_doubters(score_states: Sequence[ScoreState], starts: Ints, stops: Ints, scores: Any) -> Doubting:
    """Few posts doubt, so this need not be compiled. `scores` are those of `accumulating`."""
    doubting = Doubting(np.zeros(len(scores.doubts)), {})
    rows = np.flatnonzero(scores.doubts)
    firsts, lasts = rows.searchsorted(starts), rows.searchsorted(stops)
    counted_before = np.r_[0, np.cumsum(scores.pulls["weight"] > 0)] if len(rows) else rows
    for run in np.flatnonzero(lasts > firsts).tolist():
        score, own = score_states[run], rows[firsts[run] : lasts[run]]
        if count_doubters(score.doubters) >= MOST_DOUBTERS:
            continue
        doubters = unpack_doubters(score.doubters)
        authors, packed, loudest = {each.author for each in doubters}, [score.doubters], list(score.loudest)
        heard = score.sums.heard + counted_before[own] - counted_before[starts[run]]
        columns = (own, heard, scores.authors[own], scores.doubts[own], scores.pulls[own])
        for row, before, author, doubt, (hour, weight, value) in zip(
            *(c.tolist() for c in columns), strict=True
        ):
            if author in authors or len(doubters) >= MOST_DOUBTERS:
                continue
            key = post_key(post_id := scores.post_ids[row])
            amount = float(np.float32(doubt * _FULLY_HEARD / max(before - len(doubters), _FULLY_HEARD)))
            doubters.append(Doubter(key if author == HASH_RANGE else author, key, hour, amount))
            authors.add(doubters[-1].author)
            packed.append(doubters[-1].packed())
            loudest.append((post_id, weight, value))
            doubting.amounts[row] = amount
        amount_of = {each.post: each.amount for each in doubters}
        loudest.sort(key=lambda each: -amount_of[post_key(each[0])])
        doubting.changed[run] = b"".join(packed), tuple(loudest[:_LOUDEST])
    return doubting
