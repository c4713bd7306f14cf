"""What is kept of an event between batches, and its stored form.

The records are MessagePack arrays, so the order of fields is part of the format. Format 2 only added fields
at the ends, with defaults, which is how format 1 opens unchanged.
"""

import math
import struct
from bisect import bisect_left, insort
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.structs import astuple, replace

from rumorwatch.core.posts import STANCES, Post, Stance

STATE_FORMAT = 2
EVIDENCE_POSTS = 5
LAST_HOUR = 30 * 24  # later posts share the timeline's last bin

_BIN = struct.Struct("<HIdd")  # hour, posts, sum of weights, sum of weight * value
PULL_LAYOUT = [("hour", "<H"), ("weight", "<f"), ("value", "<f")]  # what one post added, as it is stored
# Subtracting a weight that dwarfs the root's would leave mostly rounding error in the sums.
_MOST_ROOT_WEIGHTS = 1e6
HASH_RANGE = 2**32  # of authors
_SAMPLED_AUTHORS = 128
_MOST_REACH = 2**62

# A post, its hour, weight, value and stance, and its author's hash or else `HASH_RANGE`.
Pull = tuple[Post, int, float, float, int | None, int]


class Root(msgspec.Struct, array_like=True, gc=False):
    id: str
    created_at: float
    author_id: str | None
    language: str


class Influence(msgspec.Struct, array_like=True, order=True, gc=False):
    rank: float  # minus the size of `push`, so that the strongest sorts first
    post_id: str
    weight: float
    push: float  # weight * value


class Tally(msgspec.Struct, array_like=True, gc=False):
    """All that one model has derived from an event's posts. It can be rebuilt from them."""

    model: str
    bias: float
    root_term: float = 0.0
    root_weight: float = 0.0
    root_push: float = 0.0
    weight: float = 0.0
    push: float = 0.0
    peak_log_odds: float = -math.inf
    bins: bytearray = bytearray()
    influences: list[Influence] = []
    stance_counts: list[int] = []
    vectors: bytes = b""  # float16: the root, then the latest posts
    root_memory: bytes = b""
    recent_authors: bytes = b""
    recent_texts: bytes = b""
    recent_mentions: bytes = b""
    posts: int = 0  # 0 in format 1, which had none of these
    reach: int = 0
    authors: bytes = b""  # the hashes that are under `author_bound`
    author_bound: int = HASH_RANGE

    @property
    def log_odds(self) -> float:
        return self.bias + self.root_term + self.push / self.weight

    def add(self, pulls: Iterator[Pull], quiet: tuple[float, float, float]) -> Post | None:
        """Fold in posts, the root first, until one takes the event out of its quiet range. Returns that one.

        A repeat has no weight. This loop runs for every post, which is why it works on local names.
        """
        low, high, most_posts = quiet
        base, influences, stance_counts = self.bias + self.root_term, self.influences, self.stance_counts
        total_weight, total_push, peak, posts = self.weight, self.push, self.peak_log_odds, self.posts
        least_push = -influences[-1].rank if len(influences) == EVIDENCE_POSTS else -1.0
        open_hour, bin_at, bin_posts, bin_weight, bin_push, followers, news = -1, 0, 0, 0.0, 0.0, 0, None
        before = posts
        for post, hour, weight, value, stance, author in pulls:
            push = weight * value
            if not posts:
                self.root_weight, self.root_push = weight, push
            else:
                if stance is not None:
                    stance_counts[stance] += 1
                if weight and not -least_push <= push <= least_push:
                    insort(influences, Influence(-abs(push), post.id, weight, push))
                    del influences[EVIDENCE_POSTS:]
                    least_push = -influences[-1].rank if len(influences) == EVIDENCE_POSTS else -1.0
            if hour != open_hour:
                if bin_posts:
                    _BIN.pack_into(self.bins, bin_at, open_hour, bin_posts, bin_weight, bin_push)
                bin_at = self._bin_of(hour)
                open_hour, bin_posts, bin_weight, bin_push = _BIN.unpack_from(self.bins, bin_at)
            bin_posts, bin_weight, bin_push = bin_posts + 1, bin_weight + weight, bin_push + push
            posts, total_weight, total_push = posts + 1, total_weight + weight, total_push + push
            followers += post.author_followers or 0
            if author < self.author_bound:
                self._sample_author(author)
            log_odds = base + total_push / total_weight
            if log_odds > peak:
                peak = log_odds
            if not low <= log_odds < high or posts >= most_posts:
                news = post
                break
        if bin_posts:
            _BIN.pack_into(self.bins, bin_at, open_hour, bin_posts, bin_weight, bin_push)
        self.weight, self.push, self.peak_log_odds, self.posts = total_weight, total_push, peak, posts
        self.reach = min(self.reach + followers + posts - before, _MOST_REACH)
        return news

    def _sample_author(self, number: int) -> None:
        """Beyond `_SAMPLED_AUTHORS`, authors are counted from a sample that thins as it fills."""
        if self.authors.find(key := number.to_bytes(4)) < 0:
            self.authors += key
            while len(self.authors) > 4 * _SAMPLED_AUTHORS:
                self.author_bound //= 2
                keys = (self.authors[at : at + 4] for at in range(0, len(self.authors), 4))
                self.authors = b"".join(key for key in keys if int.from_bytes(key) < self.author_bound)

    @property
    def distinct_authors(self) -> int:
        return min(len(self.authors) // 4 * HASH_RANGE // self.author_bound, self.posts)

    def posts_in_hour_before(self, age_h: float) -> int:
        """Those of the earlier of the two bins are taken to be evenly spread."""
        hour, part = divmod(min(age_h, LAST_HOUR), 1)
        posts = {each[0]: each[1] for each in _BIN.iter_unpack(self.bins) if hour - 1 <= each[0] <= hour}
        return round(float(posts.get(hour, 0) + posts.get(hour - 1, 0) * (1 - part)))

    def subtract(self, post: Post, label: "Labelled") -> bool:
        """Undo `add` for a reply. False if that cannot be done, and the tally must be rebuilt."""
        self.influences = [each for each in self.influences if each.post_id != post.id]
        if not (label.pull and self.posts):  # stored in format 1
            return False
        hour, weight, value = unpack_pull(label.pull)
        if weight > _MOST_ROOT_WEIGHTS * self.root_weight:
            return False
        self.posts -= 1
        self.reach = max(self.reach - 1 - (post.author_followers or 0), self.posts)
        self.weight -= weight
        self.push -= weight * value
        at = self._bin_of(hour)
        _, posts, bin_weight, bin_push = _BIN.unpack_from(self.bins, at)
        rest = (
            _BIN.pack(hour, posts - 1, bin_weight - weight, bin_push - weight * value) if posts > 1 else b""
        )
        self.bins[at : at + _BIN.size] = rest
        if self.stance_counts and label.stance is not None:
            self.stance_counts[label.stance] -= 1
        return True

    def _bin_of(self, hour: int) -> int:
        """Where that hour's bin starts. It is added, empty, if there is none."""
        bins = self.bins
        at = len(bins) - _BIN.size
        found = bins[at] | bins[at + 1] << 8 if bins else -1
        if hour < found:  # a late post
            starts = range(0, len(bins), _BIN.size)
            at = starts[bisect_left(starts, hour, key=lambda start: _BIN.unpack_from(bins, start)[0])]
            found = _BIN.unpack_from(bins, at)[0]
        elif hour > found:
            at = len(bins)
        if hour != found:
            bins[at:at] = _BIN.pack(hour, 0, 0.0, 0.0)
        return at

    def timeline(self) -> Iterator[tuple[int, int, float]]:
        """For each hour that has posts: the hour, the posts so far and the log-odds at its end."""
        posts, weight, push = 0, 0.0, 0.0
        for hour, bin_posts, bin_weight, bin_push in _BIN.iter_unpack(self.bins):
            posts, weight, push = posts + bin_posts, weight + bin_weight, push + bin_push
            yield hour, posts, self.bias + self.root_term + push / weight

    def snapshot(self) -> "Tally":
        return replace(
            self, bins=self.bins.copy(), influences=[*self.influences], stance_counts=[*self.stance_counts]
        )


class AlertStatus(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """What subscribers were last told."""

    revision: int = 0
    active: bool = False
    log_odds: float = 0.0
    at: float = 0.0
    quoted: tuple[str, ...] = ()  # post ids; format 1 did not keep them
    outdated: bool = False  # one of those has since been edited or removed
    posts: int = 0


NEVER_ALERTED = AlertStatus()


class EventState(msgspec.Struct, array_like=True, gc=False):
    posts: int = 0
    root: Root | None = None
    roots_seen: int = 0
    tally: Tally | None = None  # None without a root, or without a model for its language
    alert: AlertStatus = NEVER_ALERTED
    removed: int = 0  # deleted or erased posts, each of which leaves a marker
    stale: bool = False  # the tally must be rebuilt from the stored posts
    dangling: dict[int, int] | None = None  # see `cycles`

    @property
    def is_unsettled(self) -> bool:
        """Only an erasure leaves a stored event so: it removes posts, but has no model and sends nothing."""
        return self.stale or self.alert.outdated


class Labelled(msgspec.Struct, array_like=True, gc=False):
    """A stored post, with its own fields left packed."""

    stance: int | None  # an index into STANCES
    memory: bytes
    fields: msgspec.Raw
    pull: bytes = b""

    @property
    def has_weight(self) -> bool:
        return bool(self.pull and unpack_pull(self.pull)[1])


_encode = msgspec.msgpack.Encoder().encode
_decode_fields = msgspec.msgpack.Decoder(list[Any]).decode

pack_state = _encode
unpack_pull = struct.Struct("<" + "".join(code[1] for _, code in PULL_LAYOUT)).unpack
unpack_state = msgspec.msgpack.Decoder(EventState).decode
unpack_label = msgspec.msgpack.Decoder(Labelled).decode

REMOVED = _encode((None, b"", ()))  # stands in for a deleted or erased post, so that it cannot come back


def pack_post(post: Post, stance: int | None = None, memory: bytes = b"", pull: bytes = b"") -> bytes:
    """The ids of the post and its event are left out: the store files it under them."""
    return _encode((stance, memory, astuple(post)[2:], pull))


def unpack_post(event_id: str, post_id: str, packed: bytes) -> tuple[Post, Stance | None]:
    label = unpack_label(packed)
    values: list[Any] = [tuple(v) if isinstance(v, list) else v for v in _decode_fields(label.fields)]
    return Post(post_id, event_id, *values), None if label.stance is None else STANCES[label.stance]
