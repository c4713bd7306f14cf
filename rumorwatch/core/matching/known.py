"""The claims that fact-checkers have rated, as one worker holds them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from rumorwatch.core.matching.pairs import Pair, Relation
from rumorwatch.core.matching.reading import language_in
from rumorwatch.core.matching.retrieval import Hit, SketchIndex
from rumorwatch.core.matching.screening import are_alike, doubt_of, may_be_asserted, may_be_translation
from rumorwatch.core.matching.second_look import Look, reading_of
from rumorwatch.core.matching.sketches import Sketch, sketches_of, sketches_of_posts
from rumorwatch.core.matching.words import passages_of, with_handles_spelt

KNOWN = "known:"  # the prefix of their notes' keys

_LOOKED_AT, _LOOKED_AT_IN_A_SEARCH = 3, 30  # claims, for one text
_FAR_BEHIND = 0.1  # in closeness: a claim so far behind the best is not worth the transformer's time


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


def statement_of(claim: KnownClaim) -> str:
    return passages_of(claim.claim)[0]


def wording_of(claim: KnownClaim) -> str:
    """A title helps to tell what the claim is about. Its stance is not read, since it often denies it."""
    return f"{statement_of(claim)} {passages_of(claim.title or '')[0]}"


def sketches_of_claims(claims: Sequence[KnownClaim]) -> list[Sketch]:
    return sketches_of(list(map(wording_of, claims))).apart()


def look_at(passage: str, claim: KnownClaim, hit: Hit, crowd: int = 1) -> Look:
    """`crowd` is the number of claims among which it was found."""
    gate_odds = float(hit.overlap.odds())
    return Look(passage, statement_of(claim), wording_of(claim), gate_odds, doubt_of(gate_odds, crowd))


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
        cut = [passages_of(with_handles_spelt(text)) for text in texts]
        sketches = sketches_of_posts([each for passages in cut for each in passages])
        hits = iter(self._index.search(sketches, _LOOKED_AT, may_be_asserted))
        return [
            self._match([(hit, each) for each in passages for hit in next(hits)], passages)
            for passages in cut
        ]

    def search(self, text: str, most: int = 5) -> list[Finding]:
        """The claims that are most like the text, however little that is."""
        passages, looked_at = passages_of(with_handles_spelt(text)), max(most, _LOOKED_AT_IN_A_SEARCH)
        hits = zip(passages, self._index.search(sketches_of_posts(passages), looked_at), strict=True)
        looks = self._looks([(hit, passage) for passage, row in hits for hit in row], looked_at)
        findings = [self._finding(claim, look, passages) for claim, look in _likeliest_first(looks)[:most]]
        return sorted(findings, key=lambda each: -each.similarity)

    def _match(self, found: Sequence[tuple[Hit, str]], passages: Sequence[str]) -> KnownClaimMatch | None:
        if not (found := [each for each in found if self._is_worth_a_look(*each)]):
            return None
        # A true claim, however close, must not crowd out a false one.
        closest = max((hit.closeness for hit, _ in found if not self._claim(hit).is_true), default=0)
        looks = self._looks(
            [each for each in found if each[0].closeness >= closest - _FAR_BEHIND], _LOOKED_AT
        )
        # The others could only change which claim is named, unless one of them is true.
        is_settled = looks and looks[0][1].is_sure and not any(claim.is_true for claim, _ in looks)
        if is_settled and (match := _asserted([self._finding(*looks[0], passages)])):
            return match
        # Lazily, since the first is usually the match and the others need then not be read word by word.
        return _asserted(
            self._finding(claim, look, passages)
            for claim, look in _likeliest_first(looks)
            if not look.is_hopeless
        )

    def _claim(self, hit: Hit) -> KnownClaim:
        return _CLAIM.decode(self._claims[hit.key])

    def _is_worth_a_look(self, hit: Hit, passage: str) -> bool:
        languages = map(language_in, [statement_of(self._claim(hit))])  # detected only if needed
        return bool(are_alike(hit.overlap, len(self))) or may_be_translation(passage, languages)

    def _looks(self, found: Sequence[tuple[Hit, str]], most: int) -> list[tuple[KnownClaim, Look]]:
        """At the closest claims, each with its closest passage. The closest comes first."""
        looks: dict[str, tuple[KnownClaim, Look]] = {}
        for hit, passage in sorted(found, key=lambda each: (-each[0].closeness, each[0].key)):
            if len(looks) < most and hit.key not in looks:
                claim = self._claim(hit)
                looks[hit.key] = claim, look_at(passage, claim, hit, len(self))
        return list(looks.values())

    def _finding(self, claim: KnownClaim, look: Look, passages: Sequence[str]) -> Finding:
        is_similar = look.similarity >= least_similarity(len(self))
        return Finding(claim, look.relation(passages) if is_similar else "other", look.similarity)


def _likeliest_first(looks: Iterable[tuple[KnownClaim, Look]]) -> list[tuple[KnownClaim, Look]]:
    return sorted(looks, key=lambda each: (-each[1].first_odds, each[0].id))


def _asserted(findings: Iterable[Finding]) -> KnownClaimMatch | None:
    """A closer claim that is true, or denied, rules out those like it. It cannot shield an unrelated hoax."""
    harmless: list[KnownClaim] = []
    for claim, relation, similarity in findings:
        if relation == "denies" or (relation == "same" and claim.is_true):
            harmless.append(claim)
        elif relation == "same" and not any(_shields(each, claim) for each in harmless):
            fields = claim.id, claim.claim, claim.title, claim.rating, claim.url, claim.date
            return KnownClaimMatch(*fields, round(similarity, 3))
    return None


def _shields(harmless: KnownClaim, claim: KnownClaim) -> bool:
    if harmless.is_true and harmless.claim == claim.claim:
        return False  # where checkers disagree on one claim, a person should see it
    return Pair(*(reading_of(statement_of(x), wording_of(x)) for x in (harmless, claim))).similarity >= 0.3
