"""Groups alerted events into claims, and makes verdicts stick to them and to later copies."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from rumorwatch.core.cases.alerts import Alert, Original, alert_id_of
from rumorwatch.core.cases.claim_index import ClaimIndex
from rumorwatch.core.cases.claims import (
    CASE,
    CLAIM,
    Case,
    Claim,
    Imprint,
    pack,
    ruling,
    unpack_case,
    unpack_claim,
)
from rumorwatch.core.cases.similarity import Relation, compare, imprint_of, signatures_of
from rumorwatch.core.records.verdicts import Decision, Verdict
from rumorwatch.core.state.event_state import unpack_state
from rumorwatch.core.state.notes import Notes
from rumorwatch.core.state.store import EventReader, Life
from rumorwatch.core.state.stored_posts import REMOVED, unpack_post

LISTED_EVENTS = 20
_MOST_IMPRINTS = 8
_NOTHING_NEW = 0.8  # a root this like one of its claim's adds no imprint


@dataclass
class _Root:
    text: str
    signature: NDArray[np.uint16] | None  # None: too short to make a claim
    judged_keys: list[str] | None = None  # if they were worked out in bulk
    open_keys: list[str] | None = None
    _imprint: Imprint | None = None

    def imprint_for(self, event_id: str) -> Imprint:
        assert self.signature is not None
        self._imprint = self._imprint or imprint_of("", self.text, self.signature)
        return replace(self._imprint, event_id=event_id)


class _Match(NamedTuple):
    is_same: bool  # or else it disputes the claim
    similarity: float
    claim_id: str
    event_id: str


class Casebook:
    """For one batch. Until a first verdict is stored, only alerts cost anything."""

    def __init__(self, store: EventReader, notes: Notes) -> None:
        self._store, self._notes, self._index = store, notes, ClaimIndex(notes)
        self._roots: dict[str, _Root] = {}  # by text

    @property
    def has_verdicts(self) -> bool:
        return self._index.has_verdicts

    def take_verdict(self, verdict: Verdict) -> None:
        """Of two verdicts on one thing the later stands, whichever arrives first."""
        self._index.open_sieve()
        if verdict.claim_id:
            self._judge_claim(verdict.claim_id, verdict.verdict, verdict.at)
        elif verdict.event_id and verdict.at >= (case := self._case(verdict.event_id)).verdict_at:
            case.verdict, case.verdict_at = verdict.verdict, verdict.at
            self._put_case(verdict.event_id, case)
            if verdict.verdict == "confirmed":
                if (text := self._stored_root(verdict.event_id)) is not None:
                    self._confirm_claim_of(verdict.event_id, case, text)
                elif case.claim_id:  # its root has expired or been deleted, but its claim has the imprints
                    self._judge_claim(case.claim_id, "confirmed", verdict.at, verdict.event_id)
            elif case.claim_id and (claim := self._claim(case.claim_id)).confirmed_by == verdict.event_id:
                claim.verdict, claim.confirmed_by = None, None  # the reviewer has taken it back
                self._put_claim(case.claim_id, claim)

    def prepare(self, event_ids: Iterable[str], new_roots: Sequence[str]) -> None:
        """Read in bulk what `ruling_on` and `meet_root` will need."""
        case_keys = [CASE + event_id for event_id in event_ids]
        keys = case_keys.copy()
        if new_roots:
            roots, signatures = self._sign(new_roots)
            for root, own in zip(roots, self._index.judged_keys(signatures), strict=True):
                root.judged_keys = own
                keys += own
        self._notes.fetch(keys)
        cases = map(unpack_case, filter(None, self._notes.get_all(case_keys)))
        self._notes.fetch(CLAIM + case.claim_id for case in cases if case.claim_id)

    def ruling_on(self, event_id: str) -> Decision | None:
        if not self._notes.get(CASE + event_id):
            return None
        case = self._case(event_id)
        return ruling(case, self._claim(case.claim_id) if case.claim_id else Claim())

    def meet_root(self, event_id: str, text: str) -> Decision | None:
        """Hold a root against the judged claims, unless its event has a claim. Returns the event's ruling."""
        case = self._case(event_id)
        if case.verdict == "confirmed" and not case.claim_id:  # the verdict came before the root
            self._confirm_claim_of(event_id, case, text)
        elif not case.claim_id:
            met_before = case.met
            self._meet_judged(event_id, case, self._root(text))
            if case.met or met_before:
                self._put_case(event_id, case)
        return self.ruling_on(event_id)

    def meet_stored_root(self, event_id: str, root_id: str, packed: bytes | None) -> Decision | None:
        """Before a first alert, since a verdict may have come after the root. `packed` is it, if at hand."""
        text = unpack_post(event_id, root_id, packed)[0].text if packed else self._stored_root(event_id)
        return self.meet_root(event_id, text or "")

    def file(self, alerts: Sequence[Alert]) -> None:
        """Give these alerts their claims, in order."""
        self._prepare_filing(alerts)
        for alert in alerts:
            event_id, case = alert.event_id, self._case(alert.event_id)
            if alert.type == "retracted" and not case.counted:  # such as an erased event's last word
                alert.claim_id = case.claim_id or alert.alert_id
                continue
            alert.claim_id = case.claim_id or self._group(event_id, case, self._root(alert.root.text))
            claim = self._claim(alert.claim_id)
            if not case.counted:
                case.counted, claim.events = True, claim.events + 1
                claim.listed += [event_id] * (len(claim.listed) <= LISTED_EVENTS)
            self._put_claim(alert.claim_id, claim)
            self._put_case(event_id, case)
            alert.claim_events = max(claim.events, 1)
            alert.related = [other for other in claim.listed if other != event_id][:LISTED_EVENTS]
            if alert.reason == "confirmed" and case.met == "copy" and not case.verdict:
                alert.reason, alert.copy_of = "copy", Original(case.met_event, round(case.similarity, 2))

    def finish(self) -> None:
        self._index.finish()

    def _prepare_filing(self, alerts: Sequence[Alert]) -> None:
        """Three reads for the lot, where each alert would take several."""
        self._notes.fetch(CASE + alert.event_id for alert in alerts)
        cases = [self._case(alert.event_id) for alert in alerts]
        claim_ids = [case.claim_id or alert.alert_id for alert, case in zip(alerts, cases, strict=True)]
        unfiled = [alert.root.text for alert, case in zip(alerts, cases, strict=True) if not case.claim_id]
        if unfiled:
            roots, signatures = self._sign(unfiled)
            keys = self._index.open_keys(signatures)
            for root, own in zip(roots, keys, strict=True):
                root.open_keys = own
            claim_ids += self._index.claim_ids([key for own in keys for key in own])
        self._notes.fetch(CLAIM + claim_id for claim_id in claim_ids)

    def _meet_judged(self, event_id: str, case: Case, root: _Root) -> None:
        case.met = None
        if root.signature is None:
            return
        keys = (
            self._index.judged_keys(root.signature[None])[0] if root.judged_keys is None else root.judged_keys
        )
        if keys and (match := self._best_match(event_id, root, self._index.claim_ids(keys), judged=True)):
            case.met_event, case.similarity = match.event_id, match.similarity
            case.met, case.claim_id = ("copy", match.claim_id) if match.is_same else ("debunk", None)

    def _group(self, event_id: str, case: Case, root: _Root) -> str:
        """Put the event in the open claim that is most like it, or in a new one."""
        case.claim_id = own_id = alert_id_of(event_id)
        if root.signature is not None:
            keys, match = root.open_keys or self._index.open_keys(root.signature[None])[0], None
            if not self._notes.get(CLAIM + own_id):  # else its verdict came first, as in a rebuild
                match = self._best_match(event_id, root, self._index.claim_ids(keys), judged=False)
            case.claim_id = match.claim_id if match else own_id
            claim = self._claim(case.claim_id)
            if not match or (match.similarity < _NOTHING_NEW and len(claim.imprints) < _MOST_IMPRINTS):
                claim.imprints.append(root.imprint_for(event_id))
                self._put_claim(case.claim_id, claim)
                if claim.verdict:
                    self._index.add_judged(case.claim_id, claim.imprints)
                self._index.add_open(case.claim_id, keys)
        return case.claim_id

    def _confirm_claim_of(self, event_id: str, case: Case, text: str) -> None:
        root = self._root(text)
        if not case.claim_id:
            self._meet_judged(event_id, case, root)
        claim_id = case.claim_id or self._group(event_id, case, root)
        case.met = None
        self._put_case(event_id, case)
        claim = self._claim(claim_id)
        if root.signature is not None:  # copies of this very root must be found, whatever else it holds
            imprint = root.imprint_for(event_id)
            if all(compare(imprint, known)[1] < _NOTHING_NEW for known in claim.imprints):
                claim.imprints = [*claim.imprints[-4 * _MOST_IMPRINTS :], imprint]
                self._put_claim(claim_id, claim)
        self._judge_claim(claim_id, "confirmed", case.verdict_at, event_id)

    def _judge_claim(self, claim_id: str, verdict: Decision, at: float, by_event: str | None = None) -> None:
        claim = self._claim(claim_id)
        if at >= claim.verdict_at and not (by_event and claim.verdict == verdict):
            claim.verdict, claim.verdict_at, claim.confirmed_by = verdict, at, by_event
        self._put_claim(claim_id, claim)
        self._index.add_judged(claim_id, claim.imprints)
        self._roots.clear()  # their keys were found with the sieve as it was

    def _best_match(self, event_id: str, root: _Root, claim_ids: list[str], judged: bool) -> _Match | None:
        if not claim_ids or root.signature is None:
            return None
        imprint, matches = root.imprint_for(event_id), []
        self._notes.fetch(CLAIM + claim_id for claim_id in claim_ids)
        for claim_id in claim_ids:
            claim = self._claim(claim_id)
            wanted: list[Relation] = ["same", "disputes"] if claim.verdict == "confirmed" else ["same"]
            known: list[Imprint] = claim.imprints if judged == (claim.verdict is not None) else []
            for other in known:
                relation, similarity = compare(imprint, other)
                if relation in wanted:
                    matches.append(_Match(relation == "same", similarity, claim_id, other.event_id))
        return max(matches, default=None)

    def _root(self, text: str) -> _Root:
        return self._roots.get(text) or self._sign([text])[0][0]

    def _sign(self, texts: Sequence[str]) -> tuple[list[_Root], NDArray[np.uint16]]:
        signatures, usable = signatures_of(texts)
        roots = [
            self._roots.setdefault(text, _Root(text, signature if is_usable else None))
            for text, signature, is_usable in zip(texts, signatures, usable, strict=True)
        ]
        return roots, signatures

    def _stored_root(self, event_id: str) -> str | None:
        [stored] = self._store.read({event_id: ()})
        if not (stored and (root := unpack_state(stored.state).root)):
            return None
        [stored] = self._store.read({event_id: [root.id]})
        packed = stored and stored.posts.get(root.id)
        return unpack_post(event_id, root.id, packed)[0].text if packed and packed != REMOVED else None

    def _case(self, event_id: str) -> Case:
        return unpack_case(self._notes.get(CASE + event_id))

    def _claim(self, claim_id: str) -> Claim:
        return unpack_claim(self._notes.get(CLAIM + claim_id))

    def _put_case(self, event_id: str, case: Case) -> None:
        self._notes.put(CASE + event_id, pack(case), Life.LASTING if case.verdict else Life.CASE)

    def _put_claim(self, claim_id: str, claim: Claim) -> None:
        self._notes.put(CLAIM + claim_id, pack(claim), Life.LASTING if claim.verdict else Life.CASE)
