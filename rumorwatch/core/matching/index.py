"""Finds the claims that may be like a root. It gives hints only: `compare` has the last word."""

from collections import defaultdict
from collections.abc import Sequence

from rumorwatch.core.matching.imprints import Imprint, bands_of, signature_in, signatures_of


class ClaimIndex:
    def __init__(self) -> None:
        self._bands: dict[str, set[int]] = {}  # by claim
        self._claims: defaultdict[int, set[str]] = defaultdict(set)  # by band

    def __bool__(self) -> bool:
        return bool(self._bands)

    def put(self, claim_id: str, imprints: Sequence[Imprint]) -> None:
        """In place of those that the claim had. With none, the claim leaves the index."""
        for band in self._bands.pop(claim_id, ()):
            self._claims[band].discard(claim_id)
        if bands := {band for imprint in imprints for band in _bands(imprint)}:
            self._bands[claim_id] = bands
            for band in bands:
                self._claims[band].add(claim_id)

    def candidates(self, imprint: Imprint) -> list[str]:
        return sorted({claim_id for band in _bands(imprint) for claim_id in self._claims.get(band, ())})

    def screen(self, texts: Sequence[str]) -> list[bool]:
        """Whether each text is worth an imprint. Every new root comes this way."""
        return [any(map(self._claims.get, row)) for row in bands_of(signatures_of(texts)[0]).tolist()]


def _bands(imprint: Imprint) -> list[int]:
    bands: list[int] = bands_of(signature_in(imprint)[None])[0].tolist()
    return bands
