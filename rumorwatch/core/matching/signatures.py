"""MinHash signatures of n-grams, which find near-verbatim copies. An erased root leaves only this.

Signatures are stored, so they must never change. tests/formats holds some to that.
"""

import re
from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from rensa import RMinHash

from rumorwatch.core.text.ngrams import hash_ngrams
from rumorwatch.core.text.normalising import readable_text

BANDS = 32
_HASHES, _BAND_HASHES, _SEED = 128, 3, 1
_LEAST_NGRAMS = 12  # four words or so: "so sad" and a link is no claim

# Version 0.4 stored which of these a root had. They decide nothing where a reading is at hand.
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


def disputes_and_negations(text: str) -> tuple[list[str], int]:
    words = readable_text(text).lower().replace("’", "'")
    disputes, negations = set(), len(_NEGATION.findall(words))
    for found in _DISPUTE.finditer(words):
        denial = _DENIAL.search(words, max(found.start() - 16, 0), found.start())
        negations -= len(_NEGATION.findall(found[0] + " " + (denial[0] if denial else "")))
        if not denial:
            disputes.add(found[0])
    return sorted(disputes), negations
