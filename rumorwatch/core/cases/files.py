"""The cases and claims that one batch works on: read once, changed in place, and written if they differ."""

from collections.abc import Iterable, Iterator, Sequence

import msgspec

from rumorwatch.core.cases.alerts import alert_id_of
from rumorwatch.core.cases.claims import Case, Claim, verdict_on
from rumorwatch.core.matching.imprints import Imprint
from rumorwatch.core.records.verdicts import Verdict
from rumorwatch.core.state.notes import Notes
from rumorwatch.core.state.store import CaseReader, Life, Note

# The prefixes of the notes' keys.
CASE, CLAIM, IMPRINT, MEMBERS = "case:", "claim:", "imprint:", "members:"
_PAGE_MEMBERS = 200

pack = msgspec.msgpack.Encoder().encode
_decode_case, _decode_claim = msgspec.msgpack.Decoder(Case).decode, msgspec.msgpack.Decoder(Claim).decode
_decode_imprint = msgspec.msgpack.Decoder(Imprint).decode
_decode_ids = msgspec.msgpack.Decoder(list[str]).decode
_NO_CASE, _NO_CLAIM = pack(Case()), pack(Claim())


def unpack_case(packed: bytes) -> Case:
    return _decode_case(packed) if packed else Case()


def unpack_claim(packed: bytes) -> Claim:
    return _decode_claim(packed) if packed else Claim()


def unpack_ids(packed: bytes) -> list[str]:
    return _decode_ids(packed) if packed else []


class CaseFiles:
    """A case or a claim that is not stored is blank, and a blank one is not stored."""

    def __init__(self, store: CaseReader) -> None:
        self.notes = Notes(store)
        self.reindexed: set[str] = set()  # claims whose wordings or verdict have changed
        self._cases: dict[str, Case] = {}
        self._claims: dict[str, Claim] = {}

    def with_cases(self, event_ids: Sequence[str]) -> set[str]:
        """Those of the events that have one. It reads them all, and their claims, in bulk."""
        packed = self.notes.get_all([CASE + event_id for event_id in event_ids])
        found = {event_id for event_id, stored in zip(event_ids, packed, strict=True) if stored}
        found |= self._cases.keys() & event_ids
        self.fetch_claims(filter(None, [self.case(event_id).claim_id for event_id in found]))
        return found

    def fetch_for_grouping(self, event_ids: Iterable[str]) -> None:
        """In bulk, the notes that any of these events needs if it comes to join or start a claim."""
        unfiled = [event_id for event_id in event_ids if not self.case(event_id).claim_id]
        self.notes.fetch(key for each in unfiled for key in (IMPRINT + each, CLAIM + alert_id_of(each)))

    def fetch_claims(self, claim_ids: Iterable[str]) -> None:
        self.notes.fetch(CLAIM + claim_id for claim_id in claim_ids)

    def case(self, event_id: str) -> Case:
        if (case := self._cases.get(event_id)) is None:
            case = self._cases[event_id] = unpack_case(self.notes.get(CASE + event_id))
        return case

    def drop_case(self, event_id: str) -> None:
        self._cases[event_id] = Case()
        self.put_imprint(event_id, None)

    def claim(self, claim_id: str | None) -> Claim:
        if claim_id is None:
            return Claim()
        if (claim := self._claims.get(claim_id)) is None:
            claim = self._claims[claim_id] = unpack_claim(self.notes.get(CLAIM + claim_id))
        return claim

    def current_id(self, claim_id: str) -> str:
        """That of the claim which it has been merged into, if any."""
        while merged_into := self.claim(claim_id).merged_into:
            claim_id = merged_into
        return claim_id

    def verdict_on(self, case: Case) -> Verdict | None:
        return verdict_on(case, self.claim(case.claim_id))

    def imprint(self, event_id: str) -> Imprint | None:
        """Of the root's text as it was when the event joined its claim."""
        packed = self.notes.get(IMPRINT + event_id)
        return _decode_imprint(packed) if packed else None

    def put_imprint(self, event_id: str, imprint: Imprint | None) -> None:
        if imprint or self.notes.get(IMPRINT + event_id):
            self.notes.put(IMPRINT + event_id, pack(imprint) if imprint else b"", Life.CASE)

    def members(self, claim_id: str) -> list[str]:
        return [event_id for _, page in self._pages(claim_id) for event_id in page]

    def add_member(self, claim_id: str, event_id: str) -> None:
        claim = self.claim(claim_id)
        key = f"{MEMBERS}{claim_id}:{claim.joined // _PAGE_MEMBERS}"
        page = unpack_ids(self.notes.get(key)) if claim.joined % _PAGE_MEMBERS else []
        claim.members, claim.joined = claim.members + 1, claim.joined + 1
        self.notes.put(key, pack([*page, event_id]), _life_of(claim))

    def remove_member(self, claim_id: str, event_id: str) -> None:
        claim = self.claim(claim_id)
        for key, page in self._pages(claim_id):
            if event_id in page:
                page.remove(event_id)
                claim.members -= 1
                self.notes.put(key, pack(page), _life_of(claim))

    def renew_members(self, claim_id: str) -> None:
        """Once a claim has a verdict, its members must last as long as it does."""
        for key, page in self._pages(claim_id):
            self.notes.put(key, pack(page), _life_of(self.claim(claim_id)))

    def changes(self) -> list[Note]:
        for event_id, case in self._cases.items():
            # Revisions must never go back, so a case that has alerted outlasts its event.
            is_lasting = case.status.revision or (case.verdicts and case.root)
            self._put(CASE + event_id, pack(case), _NO_CASE, Life.LASTING if is_lasting else Life.CASE)
        for claim_id, claim in self._claims.items():
            self._put(CLAIM + claim_id, pack(claim), _NO_CLAIM, _life_of(claim), claim_id in self.reindexed)
        return self.notes.changes()

    def _put(self, key: str, packed: bytes, blank: bytes, life: Life, indexed: bool = False) -> None:
        if packed != (self.notes.get(key) or blank):
            self.notes.put(key, b"" if packed == blank else packed, life, indexed)

    def _pages(self, claim_id: str) -> Iterator[tuple[str, list[str]]]:
        keys = [
            f"{MEMBERS}{claim_id}:{page}" for page in range(-(-self.claim(claim_id).joined // _PAGE_MEMBERS))
        ]
        for key, packed in zip(keys, list(self.notes.get_all(keys)), strict=True):
            if packed:
                yield key, unpack_ids(packed)


def _life_of(claim: Claim) -> Life:
    return (
        Life.LASTING
        if (claim.joined or claim.wordings) and (claim.verdict or claim.merged_into)
        else Life.CASE
    )
