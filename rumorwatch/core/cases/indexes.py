"""What each worker keeps in memory to match roots with, and how it follows the cases store."""

from collections.abc import Sequence

from rumorwatch.core.cases.claims import Claim, decision
from rumorwatch.core.cases.files import CLAIM, unpack_claim
from rumorwatch.core.matching.index import ClaimIndex
from rumorwatch.core.matching.known import KNOWN, KnownClaims
from rumorwatch.core.state.store import CaseReader

_PAGE = 2000
_MOST_CLAIMS = 100_000  # that an event can join. Confirmed ones have no limit


class Indexes:
    def __init__(self, store: CaseReader) -> None:
        self._store, self._cursor = store, b""
        self._unsure: set[str] = set()  # the keys of claims put here by a batch that may not have been stored
        self._clear()

    def refresh(self) -> None:
        keys, cursor, starts_over = self._store.changed_since(self._cursor)
        if starts_over:
            self._clear()
        keys = list(dict.fromkeys([*keys, *sorted(self._unsure)]))
        for start in range(0, len(keys), _PAGE):
            self._take(keys[start : start + _PAGE])
        self._cursor, self._unsure = cursor, set()

    def unseen_claims(self) -> dict[str, Claim]:
        """Those that other workers have stored since the last `refresh`."""
        keys = [key for key in self._store.changed_since(self._cursor)[0] if key.startswith(CLAIM)]
        notes = zip(keys, self._store.read_notes(keys) if keys else (), strict=True)
        return {key.removeprefix(CLAIM): unpack_claim(packed) for key, packed in notes}

    def put(self, claim_id: str, claim: Claim) -> None:
        """At once, so that the next event of the batch can find it."""
        self._unsure.add(CLAIM + claim_id)
        self._index(claim_id, claim)

    def _clear(self) -> None:
        self.claims, self.confirmed, self.known = ClaimIndex(_MOST_CLAIMS), ClaimIndex(), KnownClaims()

    def _take(self, keys: Sequence[str]) -> None:
        notes = dict(zip(keys, self._store.read_notes(keys), strict=True))
        if known := {key: packed for key, packed in notes.items() if key.startswith(KNOWN)}:
            self.known.update(known)
        for key, packed in notes.items():
            if key.startswith(CLAIM):
                self._index(key.removeprefix(CLAIM), unpack_claim(packed))

    def _index(self, claim_id: str, claim: Claim) -> None:
        imprints = [wording.imprint for wording in claim.wordings]
        self.claims.put(claim_id, imprints)
        self.confirmed.put(claim_id, imprints if decision(claim.verdict) == "confirmed" else [])
