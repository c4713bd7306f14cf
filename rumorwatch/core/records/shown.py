"""A post's text is all that it shows: its own words, then its link card, picture descriptions and quote."""

from collections.abc import Iterable
from itertools import islice

from rumorwatch.core.records.posts import MAX_TEXT_CHARS

_MAX_PARTS, _MAX_PART_CHARS = 12, 1000


def with_shown(text: str, parts: Iterable[str | None]) -> str:
    """Adds each part on a line of its own, unless the text has it already, as it often has a headline."""
    for part in islice(filter(None, parts), _MAX_PARTS):
        part = part.strip()[:_MAX_PART_CHARS]
        if part not in text and len(text) + len(part) < MAX_TEXT_CHARS:
            text = f"{text}\n{part}" if text.strip() else part
    return text
