"""A text as people see it. Every model and matcher reads through this module."""

import re
from collections.abc import Iterable
from unicodedata import decomposition, is_normalized, normalize

from rumorwatch.core.text.lookalikes import LOOKALIKES, in_own_alphabet
from rumorwatch.core.text.padding import without_padding

MAX_READ_CHARS = 1000  # of one text, by the n-gram models

# Unicode's default ignorable code points and the C1 controls, less those that emoji are built with.
_INVISIBLE = (
    "\x80-\x84\x86-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b\u200c\u200e\u200f"
    "\u202a-\u202e\u2060-\u206f\ufe00-\ufe0d\ufeff\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"
    "\U000e0080-\U000e0fff"
)
_STROKES = "\u0305\u0332-\u0338\u033f\u0347\u035f"  # under, over and through letters
_BLANKS = "\xa0\u1680\u2000-\u200a\u202f\u205f\u2800\u3164\uffa0"
_EMOJI_PARTS = "\u200d\ufe0e\ufe0f\U000e0000-\U000e007f"
_EMOJI = "©®‼⁉™ℹ↔-⭕〰〽㊗㊙\U0001f000-\U0001faff"
_MARKS = "\u0300-\u036f\u0488\u0489\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20e2\u20e4-\u20f0"
_WIDE = "０-９Ａ-Ｚａ-ｚ"
_CJK = "\u3041-\u30ff\u3400-\u9fff\uac00-\ud7a3"
# Letterlike and mathematical alphabets, radicals, ligatures, and Arabic letters in a fixed form.
_STYLED = "\u2102-\u2138\u2145-\u2149\u2f00-\u2fd5\ufb00-\ufb06\ufb50-\ufbff\ufe80-\ufefc"
_STYLED += "\U0001d400-\U0001d7ff"

_PLAIN = {
    code: normalize("NFKC", chr(code))
    for first, last in zip(_STYLED[::3], _STYLED[2::3], strict=True)
    for code in range(ord(first), ord(last) + 1)
    if not "℀" <= first <= "⅏" or decomposition(chr(code)).startswith("<font>")  # not signs such as ™ or ℃
}
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x3000: 0x20}

_ANY_DISGUISE = _INVISIBLE + _BLANKS + _EMOJI_PARTS + _MARKS + _WIDE + _STYLED + LOOKALIKES
# Beyond U+FFFF, `re` tries a class's ranges one by one, so there two wide ones stand in for all.
_SUSPECT = re.compile(
    "[" + re.sub("[^\0-\uffff]-?", "", _ANY_DISGUISE) + "\U0001bca0-\U0001f189\U000e0000-\U000e0fff]"
)
_UNSEEN = re.compile(f"[{_INVISIBLE}{_STROKES}]")
_BLANK = re.compile(f"[{_BLANKS}]")
_STRAY_EMOJI_PART = re.compile(  # the group `needed` is matched if the part belongs to an emoji
    f"[{_EMOJI_PARTS}](?P<needed>"
    f"(?<=[{_EMOJI}][\ufe0e\ufe0f])(?:\u200d(?=[{_EMOJI}]))?|(?<=[{_EMOJI}]\u200d)(?=[{_EMOJI}])"
    "|(?<=\ufe0f)(?=\u20e3)"  # a keycap
    "|(?<=\U0001f3f4.)[\U000e0061-\U000e007a]{4}\U000e007f)?"  # the flag of a region
)
_HAS_MARK = re.compile(f"[{_MARKS}]").search
_HAS_EMOJI_PART = re.compile(f"[{_EMOJI_PARTS}]").search
_HAS_STYLED = re.compile(f"[{_STYLED}]").search
_HAS_LOOKALIKE = re.compile(f"[{LOOKALIKES}]").search
_HAS_CJK = re.compile(f"[{_CJK}]").search
_WIDE_RUN = re.compile("[！-～\u3000]+")
_HAS_WIDE_LETTER = re.compile(f"[{_WIDE}]").search
_STACKED_MARKS = re.compile(f"(?<=[^\\W{_CJK}])[{_MARKS}]+")
_CHUNK = re.compile(r".{1,500}\W{0,8}", re.DOTALL)


def normalised(text: str) -> str:
    """The whole text without its disguises: invisible characters, styled letters and look-alikes.

    A text longer than `MAX_READ_CHARS` also loses its padding. Case, accents, emoji and marks are kept.
    """
    if not text.isascii():
        suspects = _SUSPECT.findall(text)
        text = _undisguised(text, "".join(suspects)) if suspects else _composed(text)
    text = text.strip()
    if len(text) <= MAX_READ_CHARS:
        return text
    return without_padding(text) or text[:MAX_READ_CHARS]


class Readable(list[str]):
    """Texts that `readable_texts` has made, and so need not go over again."""


def readable_texts(texts: Iterable[str]) -> Readable:
    """The start of each text, normalised. For the rest of a long one, see `passages`."""
    if isinstance(texts, Readable):
        return texts
    return Readable(
        [
            text if text.isascii() and len(text) <= MAX_READ_CHARS else normalised(text)[:MAX_READ_CHARS]
            for text in map(str.strip, texts)
        ]
    )


def readable_text(text: str) -> str:
    return readable_texts([text])[0]


def _undisguised(text: str, suspects: str) -> str:
    """Most texts need one step at most, and `suspects` is quicker to search for which."""
    if unseen := _UNSEEN.findall(suspects):
        text = text.replace(unseen[0], "") if len(set(unseen)) == 1 else _UNSEEN.sub("", text)
    if _BLANK.search(suspects):
        text = _BLANK.sub(" ", text)
    if _HAS_EMOJI_PART(suspects):
        text = _STRAY_EMOJI_PART.sub(_emoji_only, text)
    if is_styled := _HAS_STYLED(suspects):
        text = text.translate(_PLAIN)
    if _HAS_WIDE_LETTER(suspects):
        text = _WIDE_RUN.sub(_narrowed, text) if _HAS_CJK(text) else text.translate(_NARROW)
    if _HAS_LOOKALIKE(text if is_styled else suspects):
        text = in_own_alphabet(text)
    return _STACKED_MARKS.sub("", _composed(text)) if _HAS_MARK(suspects) else _composed(text)


def _emoji_only(part: re.Match[str]) -> str:
    return "" if part.lastgroup is None else part[0]


def _narrowed(run: re.Match[str]) -> str:
    """Wide marks by themselves are how Chinese and Japanese are written."""
    return run[0].translate(_NARROW) if _HAS_WIDE_LETTER(run[0]) else run[0]


def _composed(text: str) -> str:
    """Accents spelt one way. In chunks, since sorting a long run of them takes quadratic time."""
    if len(text) <= MAX_READ_CHARS or is_normalized("NFC", text):
        return normalize("NFC", text)
    return "".join(normalize("NFC", chunk) for chunk in _CHUNK.findall(text))
