"""Which language an event is in, judged by its root."""

import re
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
import pycld2
from numba import njit

from rumorwatch.core.records.columns import Ints
from rumorwatch.core.records.posts import Post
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

UNDETERMINED = "und"

_ENGLISH_ONLY = (
    "the and with that this have has from you your are were been they their what who after about says "
    "said not now will would there it its of to by his she being just when how"
)
_WORD = re.compile(r"[^\W\d_]+")
_UNSURE, _ENGLISH, _CHINESE = range(3)
_CODES = {_ENGLISH: "en", _CHINESE: "zh"}


def language_of(post: Post, detected: Mapping[str, str] = {}) -> str:
    """An ISO 639 code such as "en", or "und". What the producer declares wins over the text.

    `detected` is from `languages_of`, for a caller with many posts.
    """
    return (post.language and _declared(post.language)) or detected.get(post.text) or _detect([post.text])[0]


def languages_of(posts: Sequence[Post]) -> dict[str, str]:
    """By text, for the posts that declare none."""
    texts = [post.text for post in posts if not (post.language and _declared(post.language))]
    return dict(zip(texts, _detect(texts), strict=True)) if texts else {}


def _declared(language: str) -> str | None:
    code = language.lower().replace("_", "-").partition("-")[0]
    # Platforms use three-letter codes such as "und" and "qme" to say that they could not tell.
    return code if len(code) == 2 else None


def _detect(texts: Sequence[str]) -> list[str]:
    """Two quick tests settle most texts, at a fifth of the detector's cost."""
    verdicts, lines = _sift(*spell_out(texts), _english_tokens())
    left = iter(lines.tobytes().decode("utf-32-le", "surrogatepass").split("\n"))
    return [_CODES.get(verdict) or _ask_detector(next(left)) for verdict in verdicts.tolist()]


@cache
def _english_tokens() -> Ints:
    return _first_tokens(*spell_out(_ENGLISH_ONLY.split()))


def _ask_detector(words: str) -> str:
    words = words.strip() if words.isascii() else " ".join(_WORD.findall(words))
    if not words:
        return UNDETERMINED
    reliable, _, guesses = pycld2.detect(words, isPlainText=True)
    code: str = guesses[0][1].partition("-")[0]
    if reliable and code not in ("un", "xx"):
        return code
    # Too short to tell. Unaccented Latin letters are taken for English, so that a terse post is scored.
    return "en" if words.isascii() else UNDETERMINED


@njit(cache=True)
def _first_tokens(chars: Chars, stops: Ints) -> Ints:
    tokens = np.empty_like(stops)
    for text, stop in enumerate(stops):
        tokens[text] = next_token(chars, stops[text - 1] if text else 0, stop)[0]
    return tokens


@njit(cache=True)
def _sift(chars: Chars, stops: Ints, english: Ints) -> tuple[Ints, Chars]:
    """A verdict on each text, and a line of words for each unsure one."""
    verdicts, lines = np.empty(len(stops), np.int64), np.empty(2 * len(chars) + len(stops), np.int32)
    start = written = 0
    for text, stop in enumerate(stops):
        verdicts[text], line_stop = _CHINESE, written
        if not _is_chinese(chars[start:stop]):
            verdicts[text], line_stop = _read_words(chars[start:stop], english, lines, written)
        if verdicts[text] == _UNSURE:
            lines[line_stop], written = ord("\n"), line_stop + 1
        start = stop
    return verdicts, lines[:written]


@njit(cache=True)
def _read_words(chars: Chars, english: Ints, line: Chars, written: int) -> tuple[int, int]:
    """Copies the words, less links, names and hashtags, until two are English. Returns where they stop."""
    at = first = 0
    while at < len(chars):
        end = at + 1
        if chars[at] == ord("#"):
            while end < len(chars) and _continues_hashtag(chars[end]):
                end += 1
        elif not is_space(chars[at]):
            token, end, _, _ = next_token(chars, at, len(chars))
            if token in english and token != (first := first or token):
                return _ENGLISH, written
            if token not in (LINK, MENTION, NUMBER) and _may_be_letter(chars[at]):
                for char in chars[at:end]:
                    line[written] = char if _may_be_letter(char) else ord(" ")
                    written += 1
                if end < len(chars) and not _may_be_letter(chars[end]):
                    line[written] = ord(" ")
                    written += 1
        at = end
    return _UNSURE, written


@njit(cache=True)
def _continues_hashtag(char: int) -> bool:
    return _may_be_letter(char) or ord("0") <= char <= ord("9") or char in (ord("_"), ord("'"))


@njit(cache=True)
def _may_be_letter(char: int) -> bool:
    return ord("a") <= char | 0x20 <= ord("z") or (char > 0x7F and not is_space(char))


@njit(cache=True)
def _is_chinese(chars: Chars) -> bool:
    han = spaces = kana_or_hangul = 0
    for char in chars:
        han += is_ideograph(char)
        spaces += char == ord(" ")
        kana_or_hangul += (0x3041 <= char <= 0x3096) | (0x30A1 <= char <= 0x30FA) | (0xAC00 <= char <= 0xD7A3)
    return 2 * han > spaces and 5 * kana_or_hangul < han
