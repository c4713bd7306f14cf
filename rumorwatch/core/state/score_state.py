"""All that one model has derived from an event's posts. It can be rebuilt from them.

The numbers stay packed, so that `accumulating` can take a whole batch of score states as arrays.
"""

import math
import struct
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from rumorwatch.core.records.posts import STANCES, Post
from rumorwatch.core.state.stored_posts import Labelled, unpack_pull

EVIDENCE_POSTS = 5
LAST_HOUR = 30 * 24  # later posts share the timeline's last bin
HASH_RANGE = 2**32  # of authors
# Subtracting a weight that dwarfs the root's would leave mostly rounding error in the sums.
_MOST_ROOT_WEIGHTS = 1e6


class Sums(NamedTuple):
    """A push is a weight times its value."""

    bias: float
    root_term: float = 0.0
    root_weight: float = 0.0
    root_push: float = 0.0
    weight: float = 0.0
    push: float = 0.0
    peak_log_odds: float = -math.inf
    posts: int = 0
    reach: int = 0
    author_bound: int = HASH_RANGE  # a score state's `authors` has the hashes that are under it
    stance_counts: Sequence[int] = (0,) * len(STANCES)
    # The weight and then the value of each of a score state's `strongest`.
    influences: Sequence[float] = (0.0,) * 2 * EVIDENCE_POSTS

    def packed(self) -> bytes:
        return _SUMS.pack(*self[:-2], *self.stance_counts, *self.influences)


# These layouts are part of the stored format. Each is for numpy, and then for one record at a time.
_SUMS_CODES = [*"ddddddd", *"qqq", f"{len(STANCES)}I", f"{2 * EVIDENCE_POSTS}f"]
SUMS = np.dtype([(name, "<" + code) for name, code in zip(Sums._fields, _SUMS_CODES, strict=True)])
_SUMS = struct.Struct("<" + "".join(_SUMS_CODES))
BIN = np.dtype([("hour", "<H"), ("posts", "<I"), ("weight", "<d"), ("push", "<d")])
_BIN = struct.Struct("<" + "".join(BIN[name].char for name in BIN.names or ()))


class Influence(NamedTuple):
    post_id: str
    weight: float
    push: float


def log_odds_of(sums: Any) -> Any:
    """AIM's formula, of `Sums` or of a record array of SUMS. No other place works it out."""
    return sums.bias + sums.root_term + sums.push / sums.weight


class ScoreState(msgspec.Struct, array_like=True, frozen=True, gc=False):
    model: str
    packed_sums: bytes
    has_stance: bool = False
    strongest: tuple[str, ...] = ()  # the ids of the replies with the largest pushes, the largest first
    bins: bytes = b""  # in order, for the hours that have posts
    authors: bytes = b""  # a sample of their hashes, which thins as it fills
    vectors: bytes = b""  # see `neighbours`
    root_memory: bytes = b""
    recent: bytes = b""  # see `repeats`

    @property
    def sums(self) -> Sums:
        numbers, counts_at = _SUMS.unpack(self.packed_sums), len(Sums._fields) - 2
        influences_at = counts_at + len(STANCES)
        return Sums._make((*numbers[:counts_at], numbers[counts_at:influences_at], numbers[influences_at:]))

    @property
    def log_odds(self) -> float:
        return float(log_odds_of(self.sums))

    @property
    def peak_log_odds(self) -> float:
        return self.sums.peak_log_odds

    @property
    def stance_counts(self) -> list[int]:
        return list(self.sums.stance_counts) if self.has_stance else []

    @property
    def influences(self) -> list[Influence]:
        numbers = self.sums.influences
        pulls = zip(self.strongest, numbers[::2], numbers[1::2], strict=False)
        return [Influence(post_id, weight, weight * value) for post_id, weight, value in pulls]

    @property
    def distinct_authors(self) -> int:
        sums = self.sums
        return min(len(self.authors) // 4 * HASH_RANGE // sums.author_bound, sums.posts)

    def posts_in_hour_before(self, age_h: float) -> int:
        """Those of the earlier of the two bins are taken to be evenly spread."""
        hour, part = divmod(min(age_h, LAST_HOUR), 1)
        posts = {each[0]: each[1] for each in _BIN.iter_unpack(self.bins)}
        return round(float(posts.get(hour, 0) + posts.get(hour - 1, 0) * (1 - part)))

    def timeline(self) -> Iterator[tuple[int, Sums]]:
        """For each hour that has posts: the hour, and the sums at its end."""
        sums, posts, weight, push = self.sums, 0, 0.0, 0.0
        for hour, bin_posts, bin_weight, bin_push in _BIN.iter_unpack(self.bins):
            posts, weight, push = posts + bin_posts, weight + bin_weight, push + bin_push
            yield hour, sums._replace(posts=posts, weight=weight, push=push)

    def without(self, post: Post, label: Labelled) -> "ScoreState | None":
        """As if this reply had not been added. None if that cannot be done, and it must be rebuilt."""
        if not label.pull:
            return None
        hour, weight, value = unpack_pull(label.pull)
        sums, strongest = self.sums, self.strongest
        if weight > _MOST_ROOT_WEIGHTS * sums.root_weight:
            return None
        stance_counts, influences = list(sums.stance_counts), list(sums.influences)
        if self.has_stance and label.stance is not None:
            stance_counts[label.stance] -= 1
        if post.id in strongest:
            at = strongest.index(post.id)
            strongest = strongest[:at] + strongest[at + 1 :]
            influences[2 * at :] = [*influences[2 * at + 2 :], 0, 0]
        sums = sums._replace(
            weight=sums.weight - weight,
            push=sums.push - weight * value,
            posts=sums.posts - 1,
            reach=max(sums.reach - 1 - (post.author_followers or 0), sums.posts - 1),
            stance_counts=stance_counts,
            influences=influences,
        )
        bins = self._bins_with(hour, -1, -weight, -weight * value)
        return replace(self, packed_sums=sums.packed(), strongest=strongest, bins=bins)

    def with_root_of(self, lone: "ScoreState") -> "ScoreState":
        """With the root of an event that has no replies. These replies keep their weights and values."""
        sums, root = self.sums, lone.sums
        weight, push = root.root_weight - sums.root_weight, root.root_push - sums.root_push
        sums = sums._replace(
            root_term=root.root_term,
            root_weight=root.root_weight,
            root_push=root.root_push,
            weight=sums.weight + weight,
            push=sums.push + push,
        )
        return replace(
            self,
            packed_sums=sums._replace(peak_log_odds=max(sums.peak_log_odds, log_odds_of(sums))).packed(),
            bins=self._bins_with(0, 0, weight, push),
            vectors=lone.vectors + self.vectors[len(lone.vectors) :],
            root_memory=lone.root_memory,
        )

    def _bins_with(self, hour: int, posts: int, weight: float, push: float) -> bytes:
        """With these amounts added to an hour that has posts."""
        bins, starts = self.bins, range(0, len(self.bins), _BIN.size)
        at = starts[bisect_left(starts, hour, key=lambda start: _BIN.unpack_from(bins, start)[0])]
        _, bin_posts, bin_weight, bin_push = _BIN.unpack_from(bins, at)
        posts += bin_posts
        changed = _BIN.pack(hour, posts, bin_weight + weight, bin_push + push) if posts else b""
        return bins[:at] + changed + bins[at + _BIN.size :]


def sums_of(score_states: Sequence[ScoreState]) -> NDArray[Any]:
    """Records of SUMS, which may be changed."""
    return np.frombuffer(bytearray().join([score.packed_sums for score in score_states]), SUMS)
