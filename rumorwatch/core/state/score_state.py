"""All that one model has derived from an event's posts. It can be rebuilt from them.

The numbers stay packed, so that `accumulating` can take a whole batch of score states as arrays.
"""

import math
import struct
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from rumorwatch.core.records.posts import STANCES, Post
from rumorwatch.core.state.doubters import count_doubters, post_key, unpack_doubters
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
    # The rest serve models with a reader. State format 3 lacks them, and is read as if they were zero.
    doubt: float = 0.0  # the sum of the doubters' amounts
    peak_evidence: float = 0.0
    peak_hour: int = 0  # of that evidence
    heard: int = 0  # the posts that were no repeat
    passed_screen: int = 0

    def packed(self) -> bytes:
        return _SUMS.pack(*self[:_COUNTS_AT], *self.stance_counts, *self.influences, *self[_COUNTS_AT + 2 :])


# These layouts are part of the stored format. Each is for numpy, and then for one record at a time.
_SUMS_CODES = [*"ddddddd", *"qqq", f"{len(STANCES)}I", f"{2 * EVIDENCE_POSTS}f", *"ddHIB"]
_COUNTS_AT = Sums._fields.index("stance_counts")
_INFLUENCES = slice(_COUNTS_AT + len(STANCES), _COUNTS_AT + len(STANCES) + 2 * EVIDENCE_POSTS)
SUMS = np.dtype([(name, "<" + code) for name, code in zip(Sums._fields, _SUMS_CODES, strict=True)])
_SUMS = struct.Struct("<" + "".join(_SUMS_CODES))
# What follows is about replies, but for the last byte.
_LONE_BYTES = struct.calcsize("<" + "".join(_SUMS_CODES[:_COUNTS_AT]))
BIN = np.dtype([("hour", "<H"), ("posts", "<I"), ("weight", "<d"), ("push", "<d")])
_BIN = struct.Struct("<" + "".join(BIN[name].char for name in BIN.names or ()))


class Influence(NamedTuple):
    post_id: str
    weight: float
    push: float
    doubt: float


class SumsArray:
    """Records of SUMS whose columns are attributes, as in `Sums`. A recarray takes ten times as long."""

    __slots__ = ("_records",)

    def __init__(self, records: NDArray[Any]) -> None:
        self._records = records

    def __getattr__(self, name: str) -> NDArray[Any]:
        if name not in Sums._fields:
            raise AttributeError(name)
        return self._records[name]

    def __getitem__(self, rows: slice) -> "SumsArray":
        return SumsArray(self._records[rows])


def log_odds_of(sums: Any) -> Any:
    """AIM's formula, of `Sums` or of a `SumsArray`. No other place works it out."""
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
    doubters: bytes = b""
    loudest: tuple[tuple[str, float, float], ...] = ()  # the replies that doubt most: id, weight and value

    @property
    def sums(self) -> Sums:
        numbers = _SUMS.unpack(self.packed_sums.ljust(_SUMS.size, b"\0"))
        counts, influences = numbers[_COUNTS_AT : _INFLUENCES.start], numbers[_INFLUENCES]
        return Sums._make((*numbers[:_COUNTS_AT], counts, influences, *numbers[_INFLUENCES.stop :]))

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
        """The replies that an explanation may quote."""
        numbers = self.sums.influences
        pulls = dict.fromkeys(
            [*zip(self.strongest, numbers[::2], numbers[1::2], strict=False), *self.loudest]
        )
        doubts = {each.post: each.amount for each in unpack_doubters(self.doubters)}
        return [
            Influence(id_, weight, weight * value, doubts.get(post_key(id_), 0))
            for id_, weight, value in pulls
        ]

    @property
    def quotable(self) -> tuple[str, ...]:
        """The ids of the influences."""
        return tuple(dict.fromkeys([*self.strongest, *(each[0] for each in self.loudest)]))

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
        doubt, doubt_by_hour = 0.0, defaultdict[int, float](float)
        for each in unpack_doubters(self.doubters):
            doubt_by_hour[each.hour] += each.amount
        for hour, bin_posts, bin_weight, bin_push in _BIN.iter_unpack(self.bins):
            posts, weight, push = posts + bin_posts, weight + bin_weight, push + bin_push
            doubt += doubt_by_hour[hour]
            peak = sums.peak_evidence * (hour >= sums.peak_hour)
            yield hour, sums._replace(posts=posts, weight=weight, push=push, doubt=doubt, peak_evidence=peak)

    @property
    def is_shrunk(self) -> bool:
        return bool(self.bins) and not self.vectors

    def shrunk(self) -> "ScoreState":
        """Of a lone root: enough to explain it. The root must be scored again before a reply can be added."""
        has_passed_screen = self.packed_sums[-1:] == b"\1"
        sums = self.packed_sums if has_passed_screen else self.packed_sums[:_LONE_BYTES]
        return ScoreState(self.model, sums, self.has_stance, (), self.bins, self.authors)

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
        key = post_key(post.id)
        doubters = [each for each in unpack_doubters(self.doubters) if each.post != key]
        sums = sums._replace(
            doubt=sum(each.amount for each in doubters),
            peak_evidence=sums.peak_evidence * (len(doubters) == count_doubters(self.doubters)),
            heard=max(sums.heard - (weight > 0), 0),
            weight=sums.weight - weight,
            push=sums.push - weight * value,
            posts=sums.posts - 1,
            reach=max(sums.reach - 1 - (post.author_followers or 0), sums.posts - 1),
            stance_counts=stance_counts,
            influences=influences,
        )
        return replace(
            self,
            packed_sums=sums.packed(),
            strongest=strongest,
            bins=self._bins_with(hour, -1, -weight, -weight * value),
            doubters=b"".join(each.packed() for each in doubters),
            loudest=tuple(each for each in self.loudest if post_key(each[0]) != key),
        )

    def with_root_of(self, lone: "ScoreState") -> "ScoreState":
        """With the root of an event that has no replies. These replies keep their weights and values."""
        sums, root = self.sums, lone.sums
        weight, push = root.root_weight - sums.root_weight, root.root_push - sums.root_push
        sums = sums._replace(
            root_term=root.root_term,
            passed_screen=root.passed_screen,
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
    size = _SUMS.size
    return np.frombuffer(
        bytearray().join([score.packed_sums.ljust(size, b"\0") for score in score_states]), SUMS
    )
