"""Turns a batch of texts into hashed n-grams, in one compiled pass.

Stored models depend on these hashes: any change here needs a new encoder kind.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rumorwatch.core.compiling import kernel
from rumorwatch.core.records.columns import Ints
from rumorwatch.core.text.tokens import EDGE, LINK, SHOUT, Chars, is_space, mix, next_token, spell_out

BUCKETS = 1 << 22

_GRAMS_PER_CHAR = 2  # at most: a one-character token and its pair with the token before
_SEEN_SLOTS = 4096  # a power of two, well above the n-grams of one text


class Ngrams(NamedTuple):
    """Text `i` has the distinct buckets `buckets[offsets[i]:offsets[i + 1]]`; never none."""

    buckets: NDArray[np.int32]
    offsets: NDArray[np.int32]


def hash_ngrams(texts: Sequence[str], link_hosts: bool = False) -> Ngrams:
    """Tokens, pairs of tokens and word stems.

    Links, mentions and numbers each become one stand-in token, so no name, id or date is a feature. With
    `link_hosts`, the host that a link names is an n-gram too.
    """
    return Ngrams(*_hash_batch(*spell_out(texts), link_hosts))


@kernel(inline="always")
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


@kernel(nogil=True)
def _hash_batch(chars: Chars, ends: Ints, link_hosts: bool) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    buckets = np.empty(_GRAMS_PER_CHAR * len(chars) + len(ends), np.int32)
    offsets = np.zeros(len(ends) + 1, np.int32)
    seen = np.full(_SEEN_SLOTS, -1, np.int64)
    at = count = 0
    for text, end in enumerate(ends):
        previous = EDGE
        while at < end:
            if is_space(chars[at]):
                at += 1
                continue
            token, at, stem, shouted = next_token(chars, at, end)
            if token == LINK and not link_hosts:
                stem = 0
            pair = mix(mix(EDGE, previous), token)
            for gram in (token, pair, stem, SHOUT * shouted):
                if gram:
                    count = _add(gram, text, seen, buckets, count)
            previous = token
        count = _add(mix(mix(EDGE, previous), EDGE), text, seen, buckets, count)
        offsets[text + 1] = count
    return buckets[:count], offsets
