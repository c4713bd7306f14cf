"""Cuts lower-case text into the pieces of words that the multilingual encoder knows."""

import re
from functools import cache

from sentencepiece import SentencePieceProcessor

from rumorwatch.core.matching.encoder import weights_file

_BLANK = re.compile(r"\s")


@cache
def _cutter() -> SentencePieceProcessor:
    """SentencePiece holds these pieces in a seventh of the memory that `tokenizers` takes."""
    return SentencePieceProcessor(model_file=str(weights_file("pieces.model")))


def pieces_of(passage: str) -> list[int]:
    """Its words must be parted by plain spaces."""
    pieces: list[int] = _cutter().encode(passage)
    return pieces


def pieces_and_spans(text: str) -> tuple[list[int], list[tuple[int, int]]]:
    """A span leaves out the space before its piece. A piece that only opens a word has its first letter."""
    text = _BLANK.sub(" ", text)
    found, spans = _cutter().encode(text, return_type="offset_mapping"), []
    for start, stop in found["offsets"]:
        first = stop - len(text[start:stop].lstrip())
        spans.append((first, max(stop, first + 1)))
    return found["ids"], spans
