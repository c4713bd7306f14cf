"""Turns a batch of texts into hashed n-grams, in one compiled pass.

Character classes are fixed ranges, not Unicode tables, so that a text has the same n-grams under every
Python version. Stored models depend on these hashes: any change here needs a new encoder kind.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rumorwatch.core.posts import readable_text

BUCKETS = 1 << 22

_STEM_CHARS = 4
_GRAMS_PER_CHAR = 2  # at most: a one-character token and its pair with the token before
_SEEN_SLOTS = 4096  # a power of two, well above the n-grams of one text
_SPACE, _LETTER, _DIGIT, _IDEOGRAPH, _SYMBOL = range(5)
# Stand-in tokens, numbered beyond the last code point.
_EDGE, _LINK, _MENTION, _NUMBER, _SHOUT, _STEM = range(0x110000, 0x110006)


class Ngrams(NamedTuple):
    """Text `i` has the distinct buckets `buckets[offsets[i]:offsets[i + 1]]`; never none."""

    buckets: NDArray[np.int32]
    offsets: NDArray[np.int32]


def hash_ngrams(texts: Sequence[str], link_hosts: bool = False) -> Ngrams:
    """Tokens, pairs of tokens and word stems. A token is a word, one Chinese character, an emoji or a mark.

    Links, mentions and numbers each become one stand-in token, so no name, id or date is a feature. With
    `link_hosts`, the host that a link names is an n-gram too.
    """
    clipped = list(map(readable_text, texts))
    ends = np.cumsum(np.fromiter(map(len, clipped), np.int64, len(clipped)))
    chars = np.frombuffer("".join(clipped).encode("utf-32-le", "surrogatepass"), np.int32)
    return Ngrams(*_hash_batch(chars, ends, link_hosts))


@njit(cache=True)
def _fold(char: int) -> int:
    if 0xFF01 <= char <= 0xFF5E:  # full-width ASCII
        char -= 0xFEE0
    if 0x41 <= char <= 0x5A or (0xC0 <= char <= 0xDE and char != 0xD7) or 0x410 <= char <= 0x42F:
        return char + 0x20
    return 0x27 if char == 0x2019 else char


@njit(cache=True)
def _kind(folded: int) -> int:
    if 0x61 <= folded <= 0x7A or 0xC0 <= folded < 0x2000:
        return _LETTER
    if 0x30 <= folded <= 0x39:
        return _DIGIT
    if 0x3400 <= folded <= 0x9FFF:
        return _IDEOGRAPH
    if folded <= 0x20 or 0x2000 <= folded <= 0x200F or folded in (0xA0, 0x3000, 0xFE0F, 0xFEFF):
        return _SPACE
    return _SYMBOL


@njit(cache=True)
def _mix(state: int, value: int) -> int:
    return int(
        np.int64(np.uint64(state * 0x2F0B4C47 + value + 1) % np.uint64(0xFFFFFFFB))
    )  # unsigned is quicker


@njit(cache=True, inline="always")
def _starts_link(chars: NDArray[np.int32], at: int, end: int) -> bool:
    """Whether "http:" or "https:" stands at `at`."""
    if at + 6 > end or chars[at] != 0x68 or chars[at + 1] != 0x74 or chars[at + 2] != 0x74:
        return False
    return bool(chars[at + 3] == 0x70 and chars[at + 4 + (chars[at + 4] == 0x73)] == 0x3A)


@njit(cache=True, inline="always")
def _next_token(chars: NDArray[np.int32], at: int, end: int) -> tuple[int, int, int, bool]:
    """The token at `at`, where it stops, its stem or host (0 if none) and whether it is in capitals."""
    first = _fold(chars[at])
    kind = _kind(first)
    stop = at + 1
    if _starts_link(chars, at, end):
        host, slashes = _LINK, 0
        while stop < end and 0x20 < chars[stop] < 0x7F:
            slashes += chars[stop] == 0x2F
            if slashes == 2:
                host = _mix(host, _fold(chars[stop]))
            stop += 1
        return _LINK, stop, host, False
    if first == 0x40:
        while stop < end and (_LETTER <= _kind(_fold(chars[stop])) <= _IDEOGRAPH or chars[stop] in (45, 95)):
            stop += 1
        return _MENTION, stop, 0, False
    if kind == _DIGIT:
        while stop < end and _kind(_fold(chars[stop])) == _DIGIT:
            stop += 1
        return _NUMBER, stop, 0, False
    if kind != _LETTER:
        return first, stop, 0, False

    word, letters, stem, capitals = first, 1, 0, first != chars[at]
    while stop < end:
        char = _fold(chars[stop])
        inner_apostrophe = char == 0x27 and stop + 1 < end and _kind(_fold(chars[stop + 1])) == _LETTER
        if not inner_apostrophe:  # skipped, so that "dont" and "don't" are one word
            if _kind(char) != _LETTER or _starts_link(chars, stop, end):
                break
            word = _mix(word, char)
            capitals = capitals and char != chars[stop]
            letters += 1
            if letters == _STEM_CHARS:
                stem = _mix(_STEM, word)
        stop += 1
    return word, stop, stem, capitals and letters > 2


@njit(cache=True, inline="always")
def _add(gram: int, text: int, seen: NDArray[np.int64], buckets: NDArray[np.int32], count: int) -> int:
    """Append the n-gram's bucket unless this text has it already. Returns the new count."""
    bucket = (gram * 0x5BD1E995 >> 20) & (BUCKETS - 1)
    entry = text * BUCKETS + bucket
    slot = bucket & (_SEEN_SLOTS - 1)
    while seen[slot] >= text * BUCKETS:  # smaller entries belong to earlier texts: the slot is free
        if seen[slot] == entry:
            return count
        slot = (slot + 1) & (_SEEN_SLOTS - 1)
    seen[slot] = entry
    buckets[count] = bucket
    return count + 1


@njit(cache=True, nogil=True)
def _hash_batch(
    chars: NDArray[np.int32], ends: NDArray[np.int64], link_hosts: bool
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    buckets = np.empty(_GRAMS_PER_CHAR * len(chars) + len(ends), np.int32)
    offsets = np.zeros(len(ends) + 1, np.int32)
    seen = np.full(_SEEN_SLOTS, -1, np.int64)
    at = count = 0
    for text, end in enumerate(ends):
        previous = _EDGE
        while at < end:
            if _kind(_fold(chars[at])) == _SPACE:
                at += 1
                continue
            token, at, stem, shouted = _next_token(chars, at, end)
            if token == _LINK and not link_hosts:
                stem = 0
            pair = _mix(_mix(_EDGE, previous), token)
            for gram in (token, pair, stem, _SHOUT * shouted):
                if gram:
                    count = _add(gram, text, seen, buckets, count)
            previous = token
        count = _add(_mix(_mix(_EDGE, previous), _EDGE), text, seen, buckets, count)
        offsets[text + 1] = count
    return buckets[:count], offsets
