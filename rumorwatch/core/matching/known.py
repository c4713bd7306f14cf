"""The claims that fact-checkers have rated, as one worker holds them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

from rumorwatch.core.matching.pairs import Pair, Relation
from rumorwatch.core.matching.reading import Reading, language_in, read
from rumorwatch.core.matching.retrieval import Hit, SketchIndex
from rumorwatch.core.matching.sketches import Sketch, sketches_of, sketches_of_posts
from rumorwatch.core.matching.words import lowered, passages_of, with_handles_spelt

KNOWN = "known:"  # the prefix of their notes' keys

_LOOKED_AT, _LOOKED_AT_IN_A_SEARCH = 3, 20  # claims, for one text
_FAR_BEHIND = 0.2  # in closeness: a claim so far behind the best is not worth the transformer's time


class KnownClaim(msgspec.Struct, array_like=True, frozen=True, gc=False):
    id: str
    claim: str
    title: str | None = None
    rating: str | None = None
    url: str | None = None
    date: str | None = None
    is_true: bool = False


class KnownClaimMatch(msgspec.Struct, frozen=True, gc=False):
    """A fact-checked claim that a root asserts."""

    id: str
    claim: str
    title: str | None
    rating: str | None
    url: str | None
    date: str | None
    similarity: float


class Finding(NamedTuple):
    claim: KnownClaim
    relation: Relation
    similarity: float


_NOTE = msgspec.msgpack.Decoder(tuple[KnownClaim, Sketch])
_CLAIM = msgspec.msgpack.Decoder(KnownClaim)


def notes_of(claims: Sequence[KnownClaim]) -> dict[str, bytes]:
    """By key. A note holds the claim's sketch, so that a worker starts quickly."""
    pairs = zip(claims, sketches_of_claims(claims), strict=True)
    return {KNOWN + pair[0].id: msgspec.msgpack.encode(pair) for pair in pairs}


def least_similarity(claims: int) -> float:
    """For a match. The more claims there are, the likelier that a post resembles one by chance."""
    return float(np.interp(np.log10(claims + 1), [3, 4.15, 5.5], [0.6, 0.62, 0.8]))


def claim_in(note: bytes) -> KnownClaim:
    return _NOTE.decode(note)[0]


def sketches_of_claims(claims: Sequence[KnownClaim]) -> list[Sketch]:
    """A title helps to find its claim. It is not read closely, since it often denies it."""
    return sketches_of([f"{passages_of(x.claim)[0]} {passages_of(x.title or '')[0]}" for x in claims]).apart()


def reading_of(claim: KnownClaim) -> Reading:
    return replace(read(passages_of(claim.claim)[0]), sketch=sketches_of_claims([claim])[0])


class KnownClaims:
    def __init__(self) -> None:
        self._claims: dict[str, bytes] = {}  # packed, which takes half the memory
        self._index = SketchIndex()

    def __len__(self) -> int:
        return len(self._claims)

    def update(self, notes: Mapping[str, bytes]) -> None:
        """Some notes by key. An empty one has been removed."""
        for key, note in notes.items():
            if self._claims.pop(claim_id := key.removeprefix(KNOWN), None):
                self._index.remove(claim_id)
            if note:
                claim, sketch = _NOTE.decode(note)
                self._claims[claim_id] = msgspec.msgpack.encode(claim)
                self._index.add(claim_id, [sketch])

    def match(self, texts: Sequence[str]) -> list[KnownClaimMatch | None]:
        """For each text, the claim that it asserts, unless that is rated true."""
        return list(map(_asserted, self._findings(texts, _LOOKED_AT, screened=True)))

    def search(self, text: str, most: int = 5) -> list[Finding]:
        """The claims that are most like the text, however little that is."""
        return next(self._findings([text], max(most, _LOOKED_AT_IN_A_SEARCH), screened=False))[:most]

    def _findings(self, texts: Sequence[str], most: int, screened: bool) -> Iterator[list[Finding]]:
        cut, least = [passages_of(with_handles_spelt(text)) for text in texts], least_similarity(len(self))
        # A translation may be far off by its sketch. Among few claims, more of them can be afforded a look.
        slack = float(np.interp(np.log10(len(self) + 1), [1, 3.5], [0.14, 0]))
        sketches = sketches_of_posts([x for each in cut for x in each])
        hits = iter(self._index.search(sketches, most, screened, slack))
        for passages in cut:
            found = [
                (hit, each) for each in passages for hit in next(hits) if self._is_worth_a_look(hit, each)
            ]
            found.sort(key=lambda pair: -pair[0].closeness)
            places: dict[str, str] = {}  # the passage that comes closest to each claim
            for hit, passage in found:
                if len(places) < most and not (
                    screened and hit.closeness < found[0][0].closeness - _FAR_BEHIND
                ):
                    places.setdefault(hit.key, passage)
            findings = [
                _look(_CLAIM.decode(self._claims[key]), at, passages, least) for key, at in places.items()
            ]
            # Where checkers disagree on one claim, a person should see it.
            yield sorted(findings, key=lambda x: (-x.similarity, x.claim.is_true, x.claim.id))

    def _is_worth_a_look(self, hit: Hit, passage: str) -> bool:
        if not hit.is_faint:
            return True
        return language_in(lowered(passage)) != language_in(
            lowered(_CLAIM.decode(self._claims[hit.key]).claim)
        )


def _look(claim: KnownClaim, passage: str, passages: Sequence[str], least: float) -> Finding:
    known = reading_of(claim)
    pair = Pair(read(passage), known)
    if pair.similarity < least:
        return Finding(claim, "other", pair.similarity)
    # A long debunk gives its verdict at one end.
    ends = (Pair(read(each), known) for each in {passages[0], passages[-1]} - {passage})
    if pair.denies() or any(each.calls_false() for each in ends):
        return Finding(claim, "denies", pair.similarity)
    return Finding(claim, "variant" if pair.replaces() or pair.renames() else "same", pair.similarity)


def _asserted(findings: Sequence[Finding]) -> KnownClaimMatch | None:
    """A closer claim that is true, or denied, rules out those like it. It cannot shield an unrelated hoax."""
    harmless: list[KnownClaim] = []
    for claim, relation, similarity in findings:
        if relation == "denies" or (relation == "same" and claim.is_true):
            harmless.append(claim)
        elif relation == "same" and not any(_are_alike(each, claim) for each in harmless):
            fields = claim.id, claim.claim, claim.title, claim.rating, claim.url, claim.date
            return KnownClaimMatch(*fields, round(similarity, 3))
    return None


def _are_alike(one: KnownClaim, other: KnownClaim) -> bool:
    return Pair(reading_of(one), reading_of(other)).similarity >= 0.3
