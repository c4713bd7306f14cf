"""Finds the claims that may be like a root. It gives hints only: `compare` has the last word."""

from collections.abc import Sequence
from itertools import islice, starmap

import numpy as np
from numpy.typing import NDArray

from rumorwatch.core.matching.imprints import Imprint, signature_in
from rumorwatch.core.matching.retrieval import Hit, SketchIndex
from rumorwatch.core.matching.screening import are_alike, may_be_copies, may_be_translation
from rumorwatch.core.matching.signatures import bands_of, signatures_of
from rumorwatch.core.matching.sketches import SIZE, Sketch, Sketches, sketches_of_posts
from rumorwatch.core.matching.words import passages_of

_MOST_CANDIDATES, _MOST_ROWS = 6, 24
_LEAST_CLOSENESS = 0.35  # the gate is for posts that allude to a claim, and a copy must come closer


class ClaimIndex:
    """Past `most` claims, it lets go of those that have been unchanged for longest."""

    def __init__(self, most: int | None = None) -> None:
        self._most = most
        self._held: dict[str, int] = {}  # a hash of each claim's imprints, oldest first
        self._languages: dict[str, tuple[str, ...]] = {}
        self._read = SketchIndex()
        self._bare = SketchIndex(least_by_terms=0.01)  # with a signature's bands for its terms

    def __bool__(self) -> bool:
        return bool(self._held)

    def put(self, claim_id: str, imprints: Sequence[Imprint]) -> None:
        """In place of those that the claim had. With none, the claim leaves the index."""
        sketches = [
            x.sketch for each in imprints for x in dict.fromkeys(each.readings[:1] + each.readings[-1:])
        ]
        signatures = [each.signature for each in imprints if not each.readings]
        if self._held.get(claim_id) == (digest := hash((*sketches, *signatures))):
            return
        self._remove(claim_id)
        if imprints:
            self._held[claim_id] = digest
        if sketches:
            self._read.add(claim_id, sketches)
            self._languages[claim_id] = tuple({x.language for each in imprints for x in each.readings})
        if signatures:
            self._bare.add(
                claim_id, _banded(np.frombuffer(b"".join(signatures), "<u2").reshape(len(signatures), -1))
            )
        if self._most and len(self._held) > self._most:
            for oldest in list(islice(self._held, 1 + self._most // 100)):
                self._remove(oldest)

    def candidates(self, imprint: Imprint) -> list[str]:
        found = self._sharing_a_band(signature_in(imprint)[None])[0] if self._bare else []
        if self._read and imprint.readings:
            rows = self._read.search(
                Sketches.of([x.sketch for x in imprint.readings]), _MOST_ROWS, may_be_copies
            )
            hits = sorted((hit for row in rows for hit in row), key=lambda hit: -hit.closeness)
            found += list(dict.fromkeys(hit.key for hit in hits))[:_MOST_CANDIDATES]
        return sorted(set(found))

    def screen(self, texts: Sequence[str]) -> list[bool]:
        """Whether each text is worth an imprint. Every new root comes this way."""
        passed = [False] * len(texts)
        if self._bare and texts:
            passed = list(map(bool, self._sharing_a_band(signatures_of(texts)[0])))
        if self._read:
            cut = list(map(passages_of, texts))
            rows = iter(
                self._read.search(sketches_of_posts([x for each in cut for x in each]), 4, may_be_copies)
            )
            for at, passages in enumerate(cut):
                found = [(hit, each) for each in passages for hit in next(rows)]
                passed[at] = passed[at] or any(starmap(self._is_worth_reading, found))
        return passed

    def _is_worth_reading(self, hit: Hit, passage: str) -> bool:
        is_alike = hit.closeness >= _LEAST_CLOSENESS and are_alike(hit.overlap, len(self._languages))
        return bool(is_alike) or may_be_translation(passage, self._languages[hit.key])

    def _remove(self, claim_id: str) -> None:
        if self._held.pop(claim_id, None) is not None:
            self._languages.pop(claim_id, None)
            self._read.remove(claim_id)
            self._bare.remove(claim_id)

    def _sharing_a_band(self, signatures: NDArray[np.uint16]) -> list[list[str]]:
        rows = self._bare.search(Sketches.of(_banded(signatures)), _MOST_CANDIDATES)
        return [[hit.key for hit in row if hit.closeness > 0] for row in rows]


def _banded(signatures: NDArray[np.uint16]) -> list[Sketch]:
    terms = (bands_of(signatures) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)).astype("<u4")
    return [Sketch(row.tobytes(), bytes(SIZE)) for row in terms]
