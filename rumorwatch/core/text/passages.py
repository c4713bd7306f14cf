"""Cuts a long text into passages, so that a claim is found wherever it stands among filler."""

import re
from bisect import bisect_left, bisect_right

from rumorwatch.core.records.posts import MAX_TEXT_CHARS
from rumorwatch.core.text.normalising import normalised
from rumorwatch.core.text.padding import without_padding

PASSAGE_CHARS = 400
_LEAST_CHARS = 12

_SENTENCE_END = re.compile(r"[.!?…؟][\"'”’»)]? |[\n。！？।]")


def passages(text: str, size: int = PASSAGE_CHARS) -> list[str]:
    """Distinct pieces of the normalised text, of at most `size` characters, in order. Never none.

    A text that fits is its own one passage. Otherwise each starts about halfway through the one before, at a
    sentence if it can, so that a claim is whole in one of them. The last ones grow shorter, as padding mostly
    comes first. They cover `MAX_TEXT_CHARS`, all that a post can have, in about 3 * len(text) characters
    at most.
    """
    text = normalised(text[:MAX_TEXT_CHARS])
    if len(text) > size:
        text = without_padding(text) or text[:size]
    if len(text) <= size:
        return [text]
    ends = [found.end() for found in _SENTENCE_END.finditer(text)]
    cut, start = [], 0
    while start + size < len(text):
        stop = _boundary(text, ends, start + size * 3 // 4, start + size)
        cut.append(text[start:stop])
        start = _boundary(text, ends, start + size // 3, start + size * 3 // 5)
    while len(text) - start >= _LEAST_CHARS:
        cut.append(text[start:])
        later = ends[bisect_right(ends, start) : bisect_right(ends, len(text) - _LEAST_CHARS)]
        if not later:
            break
        start = later[len(later) // 2]
    return list(dict.fromkeys(filter(None, map(str.strip, cut))))


def _boundary(text: str, ends: list[int], earliest: int, latest: int) -> int:
    """The last end of a sentence in the span, or else of a word, or else the span's own."""
    if sentences := ends[bisect_left(ends, earliest) : bisect_right(ends, latest)]:
        return sentences[-1]
    return text.rfind(" ", earliest, latest) + 1 or latest
