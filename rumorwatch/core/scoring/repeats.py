"""Recognises a repeated author or text, and an author who is related to the thread, in one compiled pass.

A score state's `recent` has three lists of 4-byte keys: authors, texts and mentioned authors. Each is its
length, then its keys, the oldest first.
"""

import zlib
from array import array
from collections.abc import Sequence
from itertools import chain

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from rumorwatch.core.compiling import kernel
from rumorwatch.core.records.columns import Flags, Ints, PostColumns, joined, lengths_of, parted
from rumorwatch.core.state.score_state import HASH_RANGE, ScoreState

RECENT_POSTS = 64  # how far back a repeated author or text is recognised
_LISTS = 3
_AUTHORS, _TEXTS, _MENTIONED = range(_LISTS)

Keys = NDArray[np.uint32]


def recognise(
    score_states: Sequence[ScoreState], posts: PostColumns, stops: Ints, texts: Keys
) -> tuple[Flags, Flags, Ints, list[bytes]]:
    """Which posts are no repeat, which have a related author, each author's hash, and each new `recent`.

    `stops` says where each score state's posts stop.
    """
    author_ids = [each or "" for each in posts.author_id]
    authors, has_author = _keys(author_ids), lengths_of(author_ids) > 0
    (mentions, mention_stops), (follows, follow_stops) = map(_listed_keys, (posts.mentions, posts.follows))
    counted, related, kept, kept_stops = _recognise(
        *joined([score.recent for score in score_states], np.uint32),
        stops,
        (authors, texts, mentions, follows),
        (mention_stops, follow_stops),
        has_author,
    )
    hashes = (authors * np.uint32(0x9E3779B1)).astype(np.int64)
    return counted, related, np.where(has_author, hashes, HASH_RANGE), parted(kept, kept_stops)


def without_author(score: ScoreState, author_id: str) -> ScoreState:
    """Their counted post is gone, so their next one is no repeat."""
    count, *keys = array("I", score.recent)
    if (key := int(_keys([author_id])[0])) in keys[:count]:
        keys.remove(key)
        return replace(score, recent=array("I", [count - 1, *keys]).tobytes())
    return score


def _listed_keys(lists: Sequence[tuple[str, ...]]) -> tuple[Keys, Ints]:
    if not any(lists):
        return _keys([]), np.zeros(len(lists), np.int64)
    return _keys([*chain.from_iterable(lists)]), lengths_of(lists).cumsum()


def _keys(author_ids: Sequence[str]) -> Keys:
    """The CRC-32 of each, with the most significant byte first."""
    return np.fromiter(map(zlib.crc32, map(str.encode, author_ids)), np.uint32, len(author_ids)).byteswap()


@kernel(inline="always")
def _find(lists: Keys, sizes: Ints, which: int, key: int) -> int:
    """A list has no key twice. With no early return, several keys are compared at once."""
    found = 0
    for at in range(sizes[which]):
        found += (at + 1) * (lists[which, at] == key)
    return found - 1


@kernel(inline="always")
def _make_newest(lists: Keys, sizes: Ints, which: int, key: int, old_place: int) -> None:
    """With no old place, the oldest key gives way if the list is full."""
    if old_place < 0 and sizes[which] < RECENT_POSTS:
        sizes[which] += 1
    else:
        later = lists[which, max(old_place, 0) : sizes[which]]
        for at in range(len(later) - 1):
            later[at] = later[at + 1]
    lists[which, sizes[which] - 1] = key


@kernel
def _recognise(
    stored: Keys,
    stored_stops: Ints,
    run_stops: Ints,
    keys: tuple[Keys, Keys, Keys, Keys],
    list_stops: tuple[Ints, Ints],
    has_author: Flags,
) -> tuple[Flags, Flags, Keys, Ints]:
    """A repeat adds nothing to the lists but renews its first copy, so a flood never outlasts that."""
    (authors, texts, mentions, follows), (mention_stops, follow_stops) = keys, list_stops
    counted, related = np.empty(len(texts), np.bool_), np.empty(len(texts), np.bool_)
    kept = np.empty(len(stored) + _LISTS * len(run_stops) + 2 * len(texts) + len(mentions), np.uint32)
    kept_stops = np.empty_like(stored_stops)
    lists, sizes = np.empty((_LISTS, RECENT_POSTS), np.uint32), np.empty(_LISTS, np.int64)
    read = written = first = 0
    for run, stop in enumerate(run_stops):
        for which in range(_LISTS):
            left = stored_stops[run] - read
            sizes[which] = min(np.int64(stored[read]), left - 1, RECENT_POSTS) if left > 0 else 0
            for at in range(sizes[which]):
                lists[which, at] = stored[read + 1 + at]
            read += 1 + sizes[which]
        for post in range(first, stop):
            posted_at = _find(lists, sizes, _AUTHORS, authors[post]) if has_author[post] else -1
            said_at = _find(lists, sizes, _TEXTS, texts[post])
            counted[post] = posted_at < 0 and said_at < 0
            related[post] = posted_at >= 0 or (
                has_author[post] and _find(lists, sizes, _MENTIONED, authors[post]) >= 0
            )
            for at in range(follow_stops[post - 1] if post else 0, follow_stops[post]):
                related[post] |= _find(lists, sizes, _AUTHORS, follows[at]) >= 0
            if posted_at >= 0 or (counted[post] and has_author[post]):
                _make_newest(lists, sizes, _AUTHORS, authors[post], posted_at)
            if said_at >= 0 or counted[post]:
                _make_newest(lists, sizes, _TEXTS, texts[post], said_at)
            for at in range(mention_stops[post - 1] if post else 0, mention_stops[post]):
                if _find(lists, sizes, _MENTIONED, mentions[at]) < 0:
                    _make_newest(lists, sizes, _MENTIONED, mentions[at], -1)
        for which in range(_LISTS):
            kept[written] = sizes[which]
            for at in range(sizes[which]):
                kept[written + 1 + at] = lists[which, at]
            written += 1 + sizes[which]
        first, read, kept_stops[run] = stop, stored_stops[run], written
    return counted, related, kept, kept_stops
