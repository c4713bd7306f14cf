"""Whether two roots make the same claim: MinHash of their n-grams, and a look for words that dispute it.

Signatures are stored, so they must never change. tests/formats holds some to that.
"""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from rensa import RMinHash

from rumorwatch.core.claims import Imprint
from rumorwatch.core.ngrams import hash_ngrams
from rumorwatch.core.posts import readable_text

SAME_CLAIM = 0.4  # the share of their n-grams that two texts have in common
BANDS = 32
_HASHES, _BAND_HASHES, _SEED = 128, 3, 1
_LEAST_NGRAMS = 12  # four words or so: "so sad" and a link is no claim

_DISPUTE = re.compile(
    r"\b(?:fake|hoax|false|untrue|debunk|misinformation|disinformation|misleading|fact.?check|"
    r"baseless|unfounded|fabricated|doctored|not true|isn't true|no evidence|no truth|never happened|"
    r"did ?n[o']t happen|den(?:y|ies|ied)\b|correction)|"
    r"辟谣|闢謠|谣言|謠言|造谣|传谣|谣传|误传|不实|不属实|假消息|假新闻|(?<!真的)(?<!还是)假的|虚假|澄清|否认|"
    r"子虚乌有|并未|并非(?!谣|謠|假|虚)|并没有"
)
_DENIAL = re.compile(r"(?:\b(?:not|no|isn't|isnt)(?: an?| just an?)? |不是|非)$")  # as in "not a hoax"
_NEGATION = re.compile(r"\b(?:not|no|never)\b|(?<!ca)n't\b")

Relation = Literal["same", "disputes", "other"]


def signatures_of(texts: Sequence[str]) -> tuple[NDArray[np.uint16], list[bool]]:
    """A row for each text, and whether the text is long enough to make a claim."""
    buckets, offsets = hash_ngrams(texts)
    digests = RMinHash.digest_matrix_from_flat_token_hashes(
        buckets.astype(np.uint64), offsets.astype(np.uint64), _HASHES, _SEED
    )
    return np.array(digests.to_rows(), np.uint32).astype(np.uint16), (
        np.diff(offsets) >= _LEAST_NGRAMS
    ).tolist()


def bands_of(signatures: NDArray[np.uint16]) -> NDArray[np.uint64]:
    """`BANDS` numbers for each row. Similar texts are likely to share one, and others are not."""
    parts = signatures[:, : BANDS * _BAND_HASHES].reshape(len(signatures), BANDS, -1).astype(np.uint64)
    shifts = np.arange(_BAND_HASHES, dtype=np.uint64) * np.uint64(16)
    bands: NDArray[np.uint64] = (parts << shifts).sum(axis=2) + (
        np.arange(BANDS, dtype=np.uint64) << np.uint64(48)
    )
    return bands


def imprint_of(event_id: str, text: str, signature: NDArray[np.uint16]) -> Imprint:
    words = readable_text(text).lower().replace("’", "'")
    disputes, negations = set(), len(_NEGATION.findall(words))
    for found in _DISPUTE.finditer(words):
        denial = _DENIAL.search(words, max(found.start() - 16, 0), found.start())
        negations -= len(_NEGATION.findall(found[0] + " " + (denial[0] if denial else "")))
        if not denial:
            disputes.add(found[0])
    return Imprint(event_id, signature.astype("<u2").tobytes(), sorted(disputes), negations)


def signature_in(imprint: Imprint) -> NDArray[np.uint16]:
    return np.frombuffer(imprint.signature, "<u2")


def compare(new: Imprint, known: Imprint) -> tuple[Relation, float]:
    similarity = int(np.count_nonzero(signature_in(new) == signature_in(known))) / _HASHES
    if similarity < SAME_CLAIM:
        return "other", similarity
    if set(new.disputes) - set(known.disputes):
        return "disputes", similarity
    opposed = new.negations != known.negations or (known.disputes and not new.disputes)
    return "other" if opposed else "same", similarity
