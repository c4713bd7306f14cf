"""A close reading of a text by the transformer: what it means, and the part that each of its words plays."""

import re
from collections.abc import Iterator, Sequence
from enum import IntFlag
from functools import lru_cache
from typing import NamedTuple

import msgspec
import numpy as np
import pycld2
from numpy.typing import NDArray

from rumorwatch.core.matching import encoder
from rumorwatch.core.matching.encoder import Floats, in_bytes
from rumorwatch.core.matching.pieces import pieces_and_spans
from rumorwatch.core.matching.sketches import Sketch, sketches_of
from rumorwatch.core.matching.words import HAN, WORD, lowered, term_of, unaccented

MEANING_SIZE, SENSE_SIZE = 384, 96
# `before` and `after` are short hashes of its neighbours, which show that one word stands in another's place.
WORD_TYPE = np.dtype(
    [
        ("term", "<u4"),
        ("before", "<u2"),
        ("after", "<u2"),
        ("rarity", "<f2"),
        ("roles", "u1"),
        ("sense", "i1", SENSE_SIZE),
    ]
)

_MOST_WORDS = 48  # of a passage
_EMPTY = 3.2  # the rarity below which a word, such as "the" or "will", says nothing alone
_DENIES = -1.5  # log odds: the tagger is too shy of wordings that it has not seen
_HAN = re.compile(f"[{HAN}]")
_NEGATOR = re.compile(
    r"\b(?:not|no|never|cannot|without|\w+n't|(?:do|does|did|is|was|wo|ca)nt|nunca|sin|jam[aá]i?s|não|nao|sem|"
    r"ne|n(?='\w)|sans|nicht|nie|niemals|kein\w*|ohne|non|не|нет|لا|لم|لن|ليس)\b|नहीं|"
    r"没有|沒有|不是|不会|不能|不可以|无法|并非|未(?!来|成年)|[没沒不](?![少幸仅断错知要管但过久得停用了])"
)
_FALSE_FRIENDS = {"en": ("sin", "non", "sem", "ne"), "pt": ("no",), "gl": ("no",)}
_LATE_NEGATOR = re.compile("ません|ない|なかっ")
_FILLER = re.compile(r"actual|really|even$|ever$|fact$|pas$|plus$|true$|going|being|been|any")
_CLAUSE_END = re.compile(r"[.,:;!?。、]| - ")
_OPENING = re.compile(r"[.!?:\"“¿¡(-] ?$")
_MONTH = r"(?:(?:janu|febr|april|august|sept|o[ck]to|novem|de[cz]em)[a-z]*|jan|feb|march|may|june|july|dec)"
_TIME = re.compile(
    rf"\b(?:19|20)\d\d\b|\b{_MONTH}\.? \d\d?\b|\b(?:mon|tues|wednes|thurs|fri|satur|sun)day\b|"
    rf"(?<!\d)\d{{1,4}}(?=[年月日号点]|[/:]\d| ?[ap]\.?m\b|(?:st|nd|rd|th)\b|\.? (?:de )?{_MONTH}\b)|"
    r"(?<=[周期])[一二三四五六日]"
)


class Role(IntFlag):
    NAME = 1  # of a person, place or body
    TIME = 2
    NEGATED = 4
    DENIAL = 8  # calls a claim false
    NUMBER = 16


class Reading(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """Of one passage."""

    sketch: Sketch
    language: str
    meaning: bytes  # MEANING_SIZE x int8
    words: bytes  # of WORD_TYPE


class Word(NamedTuple):
    start: int
    stop: int
    text: str

    @property
    def term(self) -> int:
        return term_of(unaccented(self.text) or self.text)


@lru_cache(2048)
def read(passage: str) -> Reading:
    """Takes milliseconds, unless the passage was read lately."""
    language = language_in(passage)
    return Reading(sketches_of([passage]).apart()[0], language, *_meaning_and_words(passage, language))


def count_words(reading: Reading, role: Role | None = None) -> int:
    roles = np.frombuffer(reading.words, WORD_TYPE)["roles"]
    return len(roles) if role is None else int(np.count_nonzero(roles & role.value))


def without(role: Role, text: str, readings: Sequence[Reading]) -> str:
    """The text that was read, less the words that have this role in its readings."""
    words = np.frombuffer(b"".join(each.words for each in readings), WORD_TYPE)
    terms, text = set(words["term"][words["roles"] & role.value > 0].tolist()), lowered(text)
    chars = list(text := text.encode(errors="replace").decode())
    for word in _words_in(text, pieces_and_spans(text)[1]):
        if word.term in terms:
            chars[word.start : word.stop] = " " * len(word.text)
    return "".join(chars)


def language_in(passage: str) -> str:
    words = WORD.findall(lowered(passage))
    if len(_HAN.findall(passage)) > len(words):
        return "ja" if re.search("[\u3040-\u30ff]", passage) else "zh"
    code: str = pycld2.detect(" ".join(words), isPlainText=True, bestEffort=True)[2][0][1]
    return code


def is_english(passage: str) -> bool:
    return language_in(passage) == "en"


def _meaning_and_words(cased: str, language: str) -> tuple[bytes, bytes]:
    passage = lowered(cased)
    ids, all_spans = pieces_and_spans(passage)
    ids = ids[: encoder.MAX_PIECES]
    middle, last = encoder.encode(ids)
    spans = np.array(all_spans[: len(ids)], int).reshape(-1, 2)
    words = sorted(word for word in _words_in(passage, spans.tolist()) if word.start < spans[-1, 1])
    found = np.zeros(len(words), WORD_TYPE)
    if words:
        starts, stops = (np.array(each)[:, None] for each in list(zip(*words, strict=True))[:2])
        covers = (spans[:, 0] < stops) & (spans[:, 1] > starts)  # which pieces make up each word
        shares = (covers / covers.sum(axis=1, keepdims=True).clip(1)).astype(np.float32)
        tags, senses = encoder.network("tagger").run(None, {"states": np.hstack([middle, last])[None]})
        found["term"] = [word.term for word in words]
        found["before"][1:], found["after"][:-1] = found["term"][:-1], found["term"][1:]
        found["sense"] = in_bytes(shares @ senses[0, 1:-1])
        of_pieces = (covers * encoder.tables()["piece_rarities"][ids]).max(axis=1)
        is_han = [bool(_HAN.match(word.text)) for word in words]
        found["rarity"] = np.where(is_han, of_pieces, encoder.rarities_of(found["term"]))
        names, denials = tags[0, 1:-1].T
        odds = np.stack([shares @ names, np.where(covers, denials, -np.inf).max(axis=1)], axis=1)
        odds[:, 0] += 0 if language == "de" else _by_capitals(cased, words)  # German gives all nouns one
        found["roles"] = _roles(passage, language, words, found["rarity"], odds)
        found = found[(found["rarity"] > _EMPTY) | (found["roles"] > 0)]
    weightiest = np.argsort(-(found["rarity"] + 20 * (found["roles"] > 0)), kind="stable")[:_MOST_WORDS]
    kept = found[weightiest]
    distinct = np.unique(kept["term"].astype(np.int64) << 8 | kept["roles"], return_index=True)[1]
    return in_bytes(last.mean(axis=0)).tobytes(), kept[distinct].tobytes()


def _words_in(passage: str, spans: Sequence[Sequence[int]]) -> Iterator[Word]:
    """In a script with no spaces, each piece is taken for a word."""
    yield from (Word(*found.span(), found[0]) for found in WORD.finditer(passage))
    # The mark that opens a run shares its start with the run's first piece.
    for start, stop in {span[0]: span[1] for span in spans}.items():
        if found := _HAN.search(passage, start, stop):
            yield Word(found.start(), stop, passage[found.start() : stop])


def _by_capitals(cased: str, words: list[Word]) -> Floats:
    """What its letter case adds to the log odds that each word is a name. The encoder never sees it."""
    firsts = [cased[word.start] for word in words]
    odds = np.array([3.0 if first.isupper() else -2.0 * first.islower() for first in firsts], np.float32)
    for at, word in enumerate(words):
        opens = not at or _OPENING.search(cased, max(word.start - 3, 0), word.start)
        if odds[at] > 0 and (opens or cased[word.start : word.stop].isupper()):
            odds[at] = 0
    capitals, small = np.count_nonzero(odds > 0), np.count_nonzero(odds < 0)
    odds[odds < 0] *= 1.75 if capitals else 1  # this writer does give names a capital
    return odds if capitals <= small and (capitals or firsts[0].isupper()) else odds * 0


def _roles(
    passage: str, language: str, words: list[Word], rarities: Floats, tags: Floats
) -> NDArray[np.uint8]:
    roles = (tags[:, 0] > 0) * Role.NAME.value | (tags[:, 1] > _DENIES) * Role.DENIAL.value
    roles[[word.text[0].isdigit() for word in words]] = Role.NUMBER
    for at, word in enumerate(words):  # the tag spills onto the little words around a denial
        if rarities[at] <= _EMPTY and word.text.isascii() and not _NEGATOR.match(word.text):
            roles[at] &= ~Role.DENIAL.value
    for found in _TIME.finditer(passage):
        for at, word in enumerate(words):
            if word.start < found.end() and word.stop > found.start():
                roles[at] = Role.TIME
    telling = [at for at, word in enumerate(words) if rarities[at] > _EMPTY and not _FILLER.match(word.text)]
    for found in (*_NEGATOR.finditer(passage), *_LATE_NEGATOR.finditer(passage)):
        if found[0] in _FALSE_FRIENDS.get(language, ()):
            continue
        after = [at for at in telling if words[at].stop > found.end() and found.re is _NEGATOR]
        before = [at for at in telling if words[at].stop <= found.start()]
        if after and not _CLAUSE_END.search(passage, found.end(), words[after[0]].start):
            roles[after[0]] |= Role.NEGATED
        elif before and not _CLAUSE_END.search(passage, words[before[-1]].stop, found.start()):
            roles[before[-1]] |= Role.NEGATED
    return roles.astype(np.uint8)
