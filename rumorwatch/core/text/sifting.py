"""Quick tests that tell English and Chinese from the rest, and pick out the words that a detector needs."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from rumorwatch.core.compiling import kernel
from rumorwatch.core.records.columns import Ints
from rumorwatch.core.text.tokens import (
    LINK,
    MENTION,
    NUMBER,
    Chars,
    is_ideograph,
    is_space,
    next_token,
    spell_out,
)

_ENGLISH_ONLY = (
    "the and with that this have has from you your are were been they their what who after about says "
    "said not now will would there it its of to by his she being just when how"
)
_WORDS_PER_ENGLISH = 10  # with fewer of those, the text may only be quoting English
_UNSURE, _ENGLISH, _CHINESE = range(3)
_CODES = (None, "en", "zh")


def sift(texts: Sequence[str]) -> tuple[list[str | None], list[str]]:
    """For each text its language, if that is plain, and its words without links, names and hashtags."""
    verdicts, lines = _sift(*spell_out(texts), _english_tokens())
    words = lines.tobytes().decode("utf-32-le", "replace").split("\n")[:-1]
    return [_CODES[verdict] for verdict in verdicts.tolist()], words


@cache
def _english_tokens() -> Ints:
    return _first_tokens(*spell_out(_ENGLISH_ONLY.split()))


@kernel
def _first_tokens(chars: Chars, stops: Ints) -> Ints:
    tokens = np.empty_like(stops)
    for text, stop in enumerate(stops):
        tokens[text] = next_token(chars, stops[text - 1] if text else 0, stop)[0]
    return tokens


@kernel
def _sift(chars: Chars, stops: Ints, english: Ints) -> tuple[Ints, Chars]:
    verdicts, lines = np.empty(len(stops), np.int64), np.empty(2 * len(chars) + len(stops), np.int32)
    start = written = 0
    for text, stop in enumerate(stops):
        is_english, written = _read_words(chars[start:stop], english, lines, written)
        verdicts[text] = _CHINESE if _is_chinese(chars[start:stop]) else _ENGLISH if is_english else _UNSURE
        lines[written], written, start = ord("\n"), written + 1, stop
    return verdicts, lines[:written]


@kernel
def _read_words(chars: Chars, english: Ints, line: Chars, written: int) -> tuple[bool, int]:
    """Copies the words. Returns whether they are plainly English, and where they stop."""
    at = first = words = hits = foreign = 0
    varied = False
    while at < len(chars):
        end = at + 1
        if chars[at] == ord("#"):
            while end < len(chars) and _continues_hashtag(chars[end]):
                end += 1
        elif not is_space(chars[at]):
            token, end, _, _ = next_token(chars, at, len(chars))
            if token not in (LINK, MENTION, NUMBER) and _may_be_letter(chars[at]):
                words += 1
                foreign += chars[at] >= 0x370
                if _is_among(token, english):
                    hits += 1
                    varied |= token != (first := first or token)
                for place in range(at, end):
                    line[written] = chars[place]
                    written += 1
                if end < len(chars) and not _may_be_letter(chars[end]):
                    line[written] = ord(" ")
                    written += 1
        at = end
    return varied and _WORDS_PER_ENGLISH * hits >= words and 3 * foreign < words, written


@kernel(inline="always")
def _is_among(token: int, tokens: Ints) -> bool:
    """With no early return, several are compared at once."""
    found = 0
    for at in range(len(tokens)):
        found += tokens[at] == token
    return found > 0


@kernel
def _continues_hashtag(char: int) -> bool:
    """Chinese has no space to end one, and its tags are often all of the claim."""
    is_letter = _may_be_letter(char) and not is_ideograph(char) and not 0x3041 <= char <= 0x30FF
    return is_letter or ord("0") <= char <= ord("9") or char in (ord("_"), ord("'"))


@kernel
def _may_be_letter(char: int) -> bool:
    return ord("a") <= char | 0x20 <= ord("z") or 0xC0 <= char < 0x2000 or 0x3041 <= char <= 0xD7A3


@kernel
def _is_chinese(chars: Chars) -> bool:
    han = spaces = kana_or_hangul = 0
    for at, char in enumerate(chars):
        han += is_ideograph(char)
        spaces += char == ord(" ") and chars[at - 1] != char
        kana_or_hangul += (0x3041 <= char <= 0x3096) | (0x30A1 <= char <= 0x30FA) | (0xAC00 <= char <= 0xD7A3)
    return 2 * han > spaces and 5 * kana_or_hangul < han
