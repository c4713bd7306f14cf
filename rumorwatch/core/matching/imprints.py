"""What is kept of a root, and whether two roots make the same claim."""

from collections.abc import Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray

from rumorwatch.core.matching.pairs import Pair, Relation
from rumorwatch.core.matching.reading import Reading, Role, count_words, read, without
from rumorwatch.core.matching.screening import closeness
from rumorwatch.core.matching.signatures import disputes_and_negations, signatures_of
from rumorwatch.core.matching.sketches import cosines_of
from rumorwatch.core.matching.words import passages_of
from rumorwatch.core.text.normalising import readable_text

_RELATED, _SAME_CLAIM = 0.3, 0.8  # similarities of two readings
_SAME_WORDING = 0.4  # the least share of their n-grams that two signatures have in common
_READ_AT_EACH_END = 4  # passages of a long root


class Imprint(msgspec.Struct, array_like=True, gc=False):
    """Hashes, vectors and flags, with no text. One from version 0.4 has only the first three."""

    signature: bytes
    disputes: list[str]
    negations: int
    calls_false: bool | None = None
    readings: list[Reading] = []
    # A bit for each hash of the signature that comes from a name, and from a negated word.
    from_names: bytes = bytes(16)
    from_negated: bytes = bytes(16)


def imprints_of(texts: Sequence[str]) -> list[Imprint | None]:
    """None for a text that is too short to make a claim. Each of the others takes milliseconds."""
    signatures, usable = signatures_of(texts)
    return [
        _imprint_of(text, signature) if is_usable else None
        for text, signature, is_usable in zip(texts, signatures, usable, strict=True)
    ]


def bare(imprint: Imprint) -> Imprint:
    """What stays of it once its root is erased. It still finds near-verbatim copies."""
    return Imprint(imprint.signature, imprint.disputes, imprint.negations, imprint.calls_false)


def signature_in(imprint: Imprint) -> NDArray[np.uint16]:
    return np.frombuffer(imprint.signature, "<u2")


def compare(new: Imprint, known: Imprint) -> tuple[Relation, float]:
    """The similarity is 1 for the same words, and about a half for the same claim in quite other words."""
    shared = signature_in(new) == signature_in(known)
    if not (new.readings and known.readings):
        return _by_signature(new, known, shared), float(shared.mean())
    if new.readings == known.readings:
        return "same", 1.0
    # Both ends of a long root must be there, since either may be filler that other roots have too.
    ends = [known.readings[0], *(each for each in known.readings[1:][-1:] if count_words(each) >= 4)]
    pairs = [Pair(_closest(new.readings, end), end) for end in ends]
    similarity = min(pair.similarity for pair in pairs)
    relation: Relation = "same"
    if similarity < _RELATED or pairs[0].is_denied():
        relation = "other"
    elif any(pair.denies() for pair in pairs) or (
        new.readings[1:] and new.calls_false and not known.calls_false
    ):
        relation = "denies"
    elif any(pair.replaces() or max(pair.swaps(Role.NAME), pair.swaps(Role.TIME)) > 0.3 for pair in pairs):
        relation = "variant"
    elif similarity < _SAME_CLAIM or pairs[0].loses_substance():
        relation = "other"
    return relation, (similarity + float(shared.mean())) / 2


def _closest(readings: Sequence[Reading], known: Reading) -> Reading:
    if len(readings) == 1:
        return readings[0]
    return max(readings, key=lambda each: closeness(*cosines_of(each.sketch, known.sketch)))


def _by_signature(new: Imprint, known: Imprint, shared: NDArray[np.bool_]) -> Relation:
    if shared.mean() < _SAME_WORDING:
        return "other"
    if new.calls_false is not False and set(new.disputes) - set(known.disputes):
        return "denies"
    if new.calls_false and known.calls_false is False:
        return "denies"
    was_denial = known.calls_false or (known.calls_false is None and known.disputes)
    if was_denial and not (new.calls_false or set(new.disputes) & set(known.disputes)):
        return "other"
    in_names, in_negated = (
        np.unpackbits(np.frombuffer(x, np.uint8)) > 0 for x in (new.from_names, new.from_negated)
    )
    negated, renamed = shared[in_negated], np.count_nonzero(in_names & ~shared)
    # A negation of words that were added, as in "they won't report it", leaves the claim as it was.
    is_aside = new.negations > known.negations and len(negated) >= 3 and negated.mean() < 0.35
    if new.negations != known.negations and not is_aside:
        return "other"
    return "variant" if renamed >= max(4, 0.4 * np.count_nonzero(~shared)) else "same"


def _imprint_of(text: str, signature: NDArray[np.uint16]) -> Imprint:
    passages, start = passages_of(text), readable_text(text)
    del passages[_READ_AT_EACH_END:-_READ_AT_EACH_END]
    readings = list(map(read, passages))
    whole, *lesser = signatures_of(
        [without(role, start, readings) for role in (Role(0), Role.NAME, Role.NEGATED)]
    )[0]
    return Imprint(
        signature.astype("<u2").tobytes(),
        *disputes_and_negations(text),
        any(count_words(each, Role.DENIAL) for each in readings),
        readings,
        *(np.packbits(whole != each).tobytes() for each in lesser),
    )
