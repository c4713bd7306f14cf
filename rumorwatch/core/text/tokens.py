"""Splits text into hashed tokens, for compiled code: words, Chinese characters, emoji and marks.

Character classes are fixed ranges, not Unicode tables, so that a text has the same tokens under every Python
version. Stored models depend on these hashes: any change here needs a new encoder kind.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rumorwatch.core.compiling import kernel
from rumorwatch.core.records.columns import Ints, lengths_of
from rumorwatch.core.text.normalising import readable_texts

_STEM_CHARS = 4
_SPACE, _LETTER, _DIGIT, _IDEOGRAPH, _SYMBOL = range(5)
# Stand-in tokens, numbered beyond the last code point.
EDGE, LINK, MENTION, NUMBER, SHOUT, _STEM = range(0x110000, 0x110006)

Chars = NDArray[np.int32]


def spell_out(texts: Sequence[str]) -> tuple[Chars, Ints]:
    """The code points of what is readable of each text, and where each text's stop."""
    readable = readable_texts(texts)
    chars = np.frombuffer("".join(readable).encode("utf-32-le", "surrogatepass"), np.int32)
    return chars, lengths_of(readable).cumsum()


@kernel(inline="always")
def is_space(char: int) -> bool:
    return _kind(_fold(char)) == _SPACE


@kernel(inline="always")
def is_ideograph(char: int) -> bool:
    return 0x3400 <= char <= 0x9FFF


@kernel
def _fold(char: int) -> int:
    if 0xFF01 <= char <= 0xFF5E:  # full-width ASCII
        char -= 0xFEE0
    if 0x41 <= char <= 0x5A or (0xC0 <= char <= 0xDE and char != 0xD7) or 0x410 <= char <= 0x42F:
        return char + 0x20
    return 0x27 if char == 0x2019 else char


@kernel
def _kind(folded: int) -> int:
    if 0x61 <= folded <= 0x7A or 0xC0 <= folded < 0x2000:
        return _LETTER
    if 0x30 <= folded <= 0x39:
        return _DIGIT
    if is_ideograph(folded):
        return _IDEOGRAPH
    if folded <= 0x20 or 0x2000 <= folded <= 0x200F or folded in (0xA0, 0x3000, 0xFE0F, 0xFEFF):
        return _SPACE
    return _SYMBOL


@kernel
def mix(state: int, value: int) -> int:
    mixed = np.uint64(state * 0x2F0B4C47 + value + 1)  # the remainder of an unsigned number is quicker
    return int(np.int64(mixed % np.uint64(0xFFFFFFFB)))


@kernel(inline="always")
def _starts_link(chars: Chars, at: int, end: int) -> bool:
    """Whether "http:" or "https:" stands at `at`."""
    if at + 6 > end or chars[at] != 0x68 or chars[at + 1] != 0x74 or chars[at + 2] != 0x74:
        return False
    return bool(chars[at + 3] == 0x70 and chars[at + 4 + (chars[at + 4] == 0x73)] == 0x3A)


@kernel(inline="always")
def next_token(chars: Chars, at: int, end: int) -> tuple[int, int, int, bool]:
    """The token at `at`, where it stops, its stem or host (0 if none) and whether it is in capitals."""
    first = _fold(chars[at])
    kind = _kind(first)
    stop = at + 1
    if _starts_link(chars, at, end):
        host, slashes = LINK, 0
        while stop < end and 0x20 < chars[stop] < 0x7F:
            slashes += chars[stop] == 0x2F
            if slashes == 2:
                host = mix(host, _fold(chars[stop]))
            stop += 1
        return LINK, stop, host, False
    if first == 0x40:
        while stop < end and (_LETTER <= _kind(_fold(chars[stop])) <= _IDEOGRAPH or chars[stop] in (45, 95)):
            stop += 1
        return MENTION, stop, 0, False
    if kind == _DIGIT:
        while stop < end and _kind(_fold(chars[stop])) == _DIGIT:
            stop += 1
        return NUMBER, stop, 0, False
    if kind != _LETTER:
        return first, stop, 0, False

    word, letters, stem, capitals = first, 1, 0, first != chars[at]
    while stop < end:
        char = _fold(chars[stop])
        inner_apostrophe = char == 0x27 and stop + 1 < end and _kind(_fold(chars[stop + 1])) == _LETTER
        if not inner_apostrophe:  # skipped, so that "dont" and "don't" are one word
            if _kind(char) != _LETTER or _starts_link(chars, stop, end):
                break
            word = mix(word, char)
            capitals = capitals and char != chars[stop]
            letters += 1
            if letters == _STEM_CHARS:
                stem = mix(_STEM, word)
        stop += 1
    return word, stop, stem, capitals and letters > 2
