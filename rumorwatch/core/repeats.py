"""Recognises a repeated author or text, and an author who is related to the thread, in one compiled pass.

A tally keeps three lists of 4-byte keys, the oldest first: authors, texts and mentioned authors.
"""

from collections.abc import Iterable, Sequence
from itertools import chain
from zlib import crc32

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rumorwatch.core.posts import Post
from rumorwatch.core.state import HASH_RANGE, Tally

RECENT_POSTS = 64  # how far back a repeated author or text is recognised
_KEY_BYTES = 4
_AUTHORS, _TEXTS, _MENTIONED = range(3)

Keys = NDArray[np.uint32]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]


def recognise(
    tallies: Sequence[Tally], posts: Sequence[Post], ends: Ints, texts: Keys
) -> tuple[Flags, Flags, Ints]:
    """Which posts are no repeat, which have a related author, and each author's hash. Moves the lists on.

    `ends` says where each tally's posts stop.
    """
    author_ids = [post.author_id or "" for post in posts]
    authors, has_author = _keys(author_ids), np.fromiter(map(bool, author_ids), bool, len(posts))
    mentions, follows = [post.mentions for post in posts], [post.follows for post in posts]
    lists = [each for t in tallies for each in (t.recent_authors, t.recent_texts, t.recent_mentions)]
    counted, related, kept, stops = _recognise(
        np.frombuffer(b"".join(lists), np.uint32),
        _ends(lists) // _KEY_BYTES,
        ends,
        (authors, texts, _keys(chain.from_iterable(mentions)), _keys(chain.from_iterable(follows))),
        (_ends(mentions), _ends(follows)),
        has_author,
    )
    packed, at = kept.tobytes(), 0
    for tally, (first, second, third) in zip(
        tallies, (stops * _KEY_BYTES).reshape(-1, 3).tolist(), strict=True
    ):
        tally.recent_authors, tally.recent_texts = packed[at:first], packed[first:second]
        tally.recent_mentions, at = packed[second:third], third
    hashes = (authors * np.uint32(0x9E3779B1)).astype(np.int64)
    return counted, related, np.where(has_author, hashes, HASH_RANGE)


def forget_author(tally: Tally, author_id: str) -> None:
    """Their counted post is gone, so their next one is no repeat."""
    known = np.frombuffer(tally.recent_authors, np.uint32)
    tally.recent_authors = known[known != _keys([author_id])[0]].tobytes()


def _keys(author_ids: Iterable[str]) -> Keys:
    """Stored with the most significant byte first."""
    return np.fromiter(map(crc32, map(str.encode, author_ids)), ">u4").view(np.uint32)


def _ends(parts: Sequence[Sequence[object]]) -> Ints:
    return np.cumsum(np.fromiter(map(len, parts), np.int64, len(parts)))


@njit(cache=True, inline="always")
def _find(lists: Keys, sizes: Ints, which: int, key: int) -> int:
    for at in range(sizes[which] - 1, -1, -1):
        if lists[which, at] == key:
            return at
    return -1


@njit(cache=True, inline="always")
def _make_newest(lists: Keys, sizes: Ints, which: int, key: int, old_place: int) -> None:
    """With no old place, the oldest key gives way if the list is full."""
    if old_place < 0 and sizes[which] < RECENT_POSTS:
        sizes[which] += 1
    else:
        for at in range(max(old_place, 0), sizes[which] - 1):
            lists[which, at] = lists[which, at + 1]
    lists[which, sizes[which] - 1] = key


@njit(cache=True)
def _recognise(
    stored: Keys,
    stored_ends: Ints,
    run_ends: Ints,
    keys: tuple[Keys, Keys, Keys, Keys],
    list_ends: tuple[Ints, Ints],
    has_author: Flags,
) -> tuple[Flags, Flags, Keys, Ints]:
    """A repeat adds nothing to the lists but renews its first copy, so a flood never outlasts that."""
    (authors, texts, mentions, follows), (mention_ends, follow_ends) = keys, list_ends
    counted, related = np.empty(len(texts), np.bool_), np.empty(len(texts), np.bool_)
    kept, stops = (
        np.empty(len(stored) + 2 * len(texts) + len(mentions), np.uint32),
        np.empty_like(stored_ends),
    )
    lists, sizes = np.empty((3, RECENT_POSTS), np.uint32), np.empty(3, np.int64)
    read = written = first = 0
    for run, end in enumerate(run_ends):
        for which in range(3):
            stop = stored_ends[3 * run + which]
            sizes[which] = min(stop - read, RECENT_POSTS)
            for at in range(sizes[which]):
                lists[which, at] = stored[read + at]
            read = stop
        for post in range(first, end):
            posted_at = _find(lists, sizes, _AUTHORS, authors[post]) if has_author[post] else -1
            said_at = _find(lists, sizes, _TEXTS, texts[post])
            counted[post] = posted_at < 0 and said_at < 0
            related[post] = posted_at >= 0 or (
                has_author[post] and _find(lists, sizes, _MENTIONED, authors[post]) >= 0
            )
            for at in range(follow_ends[post - 1] if post else 0, follow_ends[post]):
                related[post] |= _find(lists, sizes, _AUTHORS, follows[at]) >= 0
            if posted_at >= 0 or (counted[post] and has_author[post]):
                _make_newest(lists, sizes, _AUTHORS, authors[post], posted_at)
            if said_at >= 0 or counted[post]:
                _make_newest(lists, sizes, _TEXTS, texts[post], said_at)
            for at in range(mention_ends[post - 1] if post else 0, mention_ends[post]):
                if _find(lists, sizes, _MENTIONED, mentions[at]) < 0:
                    _make_newest(lists, sizes, _MENTIONED, mentions[at], -1)
        first = end
        for which in range(3):
            for at in range(sizes[which]):
                kept[written + at] = lists[which, at]
            written = stops[3 * run + which] = written + sizes[which]
    return counted, related, kept[:written], stops
