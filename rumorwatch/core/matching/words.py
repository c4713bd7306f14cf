"""A text as the matcher reads it: passages of plain words, and the terms that it is looked up by."""

import html
import re
from functools import lru_cache
from unicodedata import normalize
from zlib import crc32

from rumorwatch.core.text.normalising import normalised
from rumorwatch.core.text.passages import PASSAGE_CHARS, passages

_STEM_CHARS = 5

HAN = "\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f"  # with kana and Thai, which have no spaces either
_WORD = r"{0}+(?:'{0}+|(?<=\d)[,.:/]\d+)*"
# Python's \w leaves out the vowel signs of India's scripts.
WORD = re.compile(_WORD.format(rf"(?:[^\W_{HAN}]++|[\u0900-\u0963\u0966-\u0dff])"))
_ASCII_WORD = re.compile(_WORD.format("[a-z0-9]"))  # quicker
_HAN_PAIR = re.compile(rf"(?=([{HAN}]{{2}}))")
_NOISE = re.compile(
    r"https?://[!-~]*|pic\.twitter\.com/\w+|www\.[!-~]+|@[\w.-]{1,40}|\[[\u4e00-\u9fff]{1,4}\]|\bRT\b|\{%|%\}"
)
_ENTITY = re.compile(r"&#?\w{1,8};")
_ADDRESSEES = re.compile(r"^(?:RT )?(?:@[\w.-]+:? ){2,}|^RT @\w+:?")
_HANDLE = re.compile(r"(?<![(\w/])@(?=[A-Za-z]\w*\b(?![.@]\w))", re.ASCII)
_HASHTAG = re.compile(r"#\w*")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z\d])|(?<=[A-Z])(?=[A-Z][a-z])|[#_]")
_PICTURES = re.compile("[\u2190-\u2bff\U0001f000-\U0001faff\ufe0f\ud800-\udfff]+")
_HAN_RUN = re.compile(f"[{HAN}]{{8}}")
_ACCENTS = re.compile("[\u0300-\u036f\u064b-\u0652]")


def plain_text(text: str) -> str:
    """Without links, mentions and emoji, and with hashtags spelt out. Letter case is kept."""
    text = normalised(text)
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if not text.isascii():
        text = _PICTURES.sub(" ", normalize("NFKC", text)).replace("’", "'")
    return _HASHTAG.sub(lambda tag: _CAMEL_HUMP.sub(" ", tag[0]), _NOISE.sub(" ", text))


def with_handles_spelt(text: str) -> str:
    """A post may name a claim's subject only as @ChelseaClinton. Those that it replies to are left out."""
    return _HANDLE.sub("#", _ADDRESSEES.sub("", text)) if "@" in text else text


def passages_of(text: str) -> list[str]:
    """A long post is several, so that padding cannot drown its claim."""
    text = plain_text(text)
    size = PASSAGE_CHARS if text.isascii() or not _HAN_RUN.search(text) else PASSAGE_CHARS // 2
    return [" ".join(each.split()) for each in ([text] if len(text) <= size else passages(text, size))]


def lowered(text: str) -> str:
    """Of the same length, which `lower` alone would not keep."""
    return text.replace("İ", "i").lower()


def unaccented(text: str) -> str:
    return text if text.isascii() else normalize("NFC", _ACCENTS.sub("", normalize("NFD", text)))


@lru_cache(50_000)
def term_of(word: str) -> int:
    """The hash of an unaccented word's stem. Cutting words short suits any language."""
    if word[0].isdigit():
        return crc32(word.replace(",", "").replace(".", "").encode())
    word = word.removesuffix("'s")
    return crc32((word[:-1] if len(word) > 3 and word[-1] == "s" else word)[:_STEM_CHARS].encode())


def terms_of(passage: str) -> list[int]:
    """Of a passage in lower case: its words' stems or, in a script with no spaces, pairs of characters."""
    if passage.isascii():
        return list(map(term_of, _ASCII_WORD.findall(passage)))
    words, pairs = WORD.findall(unaccented(passage)), _HAN_PAIR.findall(passage)
    return [*map(term_of, words), *map(crc32, map(str.encode, pairs))]
