"""Whether two roots make the same claim: MinHash of their n-grams, and a look for words that dispute it.

Signatures are stored, so they must never change. tests/formats holds some to that.
"""

import re
from collections.abc import Sequence
from itertools import chain
from typing import Literal

import msgspec
import numpy as np
from numpy.typing import NDArray
from rensa import RMinHash

from rumorwatch.core.text.ngrams import hash_ngrams
from rumorwatch.core.text.normalising import readable_text

SAME_CLAIM = 0.4  # the share of their n-grams that two texts have in common
BANDS = 32
_HASHES, _BAND_HASHES, _SEED = 128, 3, 1
_LOW_BITS = int.from_bytes(b"\x7f\xff" * _HASHES)
_LEAST_NGRAMS = 12  # four words or so: "so sad" and a link is no claim

_ENGLISH_DISPUTES = (
    r"fake|hoax|false|untrue|debunk|misinformation|disinformation|misleading|fact.?check|baseless|unfounded|"
    r"fabricated|doctored|not true|isn't true|no evidence|no truth|never happened|did ?n[o']t happen|"
    r"deny\b|denies\b|denied\b|correction"
)
_CHINESE_DISPUTES = (
    r"辟谣|闢謠|谣言|謠言|造谣|传谣|谣传|误传|不实|不属实|假消息|假新闻|假(?<!真的假)(?<!还是假)的|虚假|澄清|否认|"
    r"子虚乌有|并未|并非(?!谣|謠|假|虚)|并没有"
)
# Each starts with a letter and only then looks behind, which lets the search skip ahead to those letters.
_DISPUTE = re.compile(
    "|".join([*(rf"{each[0]}(?<!\w.){each[1:]}" for each in _ENGLISH_DISPUTES.split("|")), _CHINESE_DISPUTES])
)
_DENIAL = re.compile(r"(?:\b(?:not|no|isn't|isnt)(?: an?| just an?)? |不是|非)$")  # as in "not a hoax"
_NEGATION = re.compile(r"n(?<!\w.)(?:ot|o|ever)\b|n(?<!can)'t\b")

Relation = Literal["same", "variant", "denies", "other"]


class Imprint(msgspec.Struct, array_like=True, gc=False):
    """What is kept of a root to compare others with. The text cannot be had back from it."""

    signature: bytes
    disputes: list[str]
    negations: int


def imprints_of(texts: Sequence[str]) -> list[Imprint | None]:
    """None for a text that is too short to make a claim."""
    signatures, usable = signatures_of(texts)
    return [
        _imprint_of(text, signature) if is_usable else None
        for text, signature, is_usable in zip(texts, signatures, usable, strict=True)
    ]


def bare(imprint: Imprint) -> Imprint:
    """What stays of it once its root is erased."""
    return Imprint(imprint.signature, imprint.disputes, imprint.negations)


def signatures_of(texts: Sequence[str]) -> tuple[NDArray[np.uint16], list[bool]]:
    """A row for each text, and whether the text is long enough to make a claim."""
    buckets, offsets = hash_ngrams(texts)
    digests = RMinHash.digest_matrix_from_flat_token_hashes(
        buckets.astype(np.uint64), offsets.astype(np.uint64), _HASHES, _SEED
    )
    signatures = np.fromiter(chain.from_iterable(digests.to_rows()), np.int64).astype(np.uint16)
    return signatures.reshape(-1, _HASHES), (np.diff(offsets) >= _LEAST_NGRAMS).tolist()


def bands_of(signatures: NDArray[np.uint16]) -> NDArray[np.uint64]:
    """`BANDS` numbers for each row. Similar texts are likely to share one, and others are not."""
    parts = signatures[:, : BANDS * _BAND_HASHES].reshape(len(signatures), BANDS, -1).astype(np.uint64)
    shifts = np.arange(_BAND_HASHES, dtype=np.uint64) * np.uint64(16)
    bands: NDArray[np.uint64] = (parts << shifts).sum(axis=2) + (
        np.arange(BANDS, dtype=np.uint64) << np.uint64(48)
    )
    return bands


def _imprint_of(text: str, signature: NDArray[np.uint16]) -> Imprint:
    words = readable_text(text).lower().replace("’", "'")
    disputes, negations = set(), len(_NEGATION.findall(words))
    for found in _DISPUTE.finditer(words):
        denial = _DENIAL.search(words, max(found.start() - 16, 0), found.start())
        negations -= len(_NEGATION.findall(found[0] + " " + (denial[0] if denial else "")))
        if not denial:
            disputes.add(found[0])
    return Imprint(signature.astype("<u2").tobytes(), sorted(disputes), negations)


def signature_in(imprint: Imprint) -> NDArray[np.uint16]:
    return np.frombuffer(imprint.signature, "<u2")


def compare(new: Imprint, known: Imprint) -> tuple[Relation, float]:
    # Adding `_LOW_BITS` carries into the top bit of each 16-bit hash in which the two differ lower down.
    unlike = int.from_bytes(new.signature) ^ int.from_bytes(known.signature)
    similarity = 1 - (((unlike & _LOW_BITS) + _LOW_BITS | unlike) & ~_LOW_BITS).bit_count() / _HASHES
    if similarity < SAME_CLAIM:
        return "other", similarity
    if set(new.disputes) - set(known.disputes):
        return "denies", similarity
    opposed = new.negations != known.negations or (known.disputes and not new.disputes)
    return "other" if opposed else "same", similarity
