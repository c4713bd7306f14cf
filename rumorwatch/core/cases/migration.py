"""Converts what release 0.4.0 stored, state format 3. It kept an alert's status in the event's state.

Convert every claim, then every case, and only then the events' states. Each step can be done again.
"""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from rumorwatch.core.cases.alerts import Original
from rumorwatch.core.cases.claims import Case, Claim, Grounds, Quote, Wording, checksum, decision
from rumorwatch.core.cases.files import CaseFiles
from rumorwatch.core.cases.policy import AlertStatus
from rumorwatch.core.matching.imprints import Imprint, imprints_of
from rumorwatch.core.records.verdicts import Verdict
from rumorwatch.core.state.event_state import EventState, Root, pack_state
from rumorwatch.core.state.store import CaseReader, Note
from rumorwatch.core.state.stored_posts import REMOVED, unpack_post

_STATE_FIELDS, _SCORE_FIELD, _ALERT_FIELD, _SCORE_FIELDS = 8, 3, 4, 9
_FORGOTTEN_REVISION = 1000  # of an alert whose event had expired: beyond any that subscribers have had

_Decision = Literal["confirmed", "dismissed"]


class _OldAlert(msgspec.Struct, array_like=True):
    revision: int = 0
    active: bool = False
    log_odds: float = 0.0
    at: float = 0.0
    quoted: tuple[str, ...] = ()
    outdated: bool = False
    posts: int = 0


class _OldClaim(msgspec.Struct, array_like=True):
    events: int
    listed: list[str]
    imprints: list[tuple[str, bytes, list[str], int]]
    verdict: _Decision | None
    verdict_at: float
    confirmed_by: str | None


class _OldCase(msgspec.Struct, array_like=True):
    claim_id: str | None = None
    verdict: _Decision | None = None
    verdict_at: float = 0.0
    counted: bool = False
    met: Literal["copy", "debunk"] | None = None
    met_event: str = ""
    similarity: float = 0.0


class OldEvent(NamedTuple):
    """An event that has a `case:` note or `quoted_posts`. What it lacks is empty."""

    event_id: str
    case: bytes
    state: bytes
    posts: Mapping[str, bytes]  # those that `quoted_posts` names, and its root


def converted_state(packed: bytes) -> bytes | None:
    """None if it is converted already."""
    state, alert = _read_state(packed)
    return pack_state(state) if alert else None


def quoted_posts(packed: bytes) -> list[str]:
    """The ids of the posts that the event's alert quotes. There are none if it has never alerted."""
    state, alert = _read_state(packed)
    return list(alert.quoted or ([state.root.id] if state.root else [])) if alert and alert.revision else []


def root_id(packed: bytes) -> str | None:
    root = _read_state(packed)[0].root
    return root.id if root else None


def convert_claims(store: CaseReader, old_notes: Mapping[str, bytes]) -> list[Note]:
    """`old_notes` are by claim id."""
    files = CaseFiles(store)
    files.fetch_claims(old_notes)
    for claim_id, packed in old_notes.items():
        if packed and (claim := files.claim(claim_id)) == Claim():
            old = msgspec.msgpack.decode(packed, type=_OldClaim)
            claim.events, claim.listed = old.events, old.listed
            claim.wordings = [Wording(event_id, Imprint(*rest)) for event_id, *rest in old.imprints]  # type: ignore[arg-type]
            if old.verdict and old.confirmed_by:
                claim.confirmations = [Verdict(old.verdict, old.verdict_at, old.confirmed_by)]
            elif old.verdict:
                claim.verdicts = [Verdict(old.verdict, old.verdict_at, claim_id=claim_id)]
            files.reindexed.add(claim_id)
    return files.changes()


def convert_cases(store: CaseReader, events: Iterable[OldEvent]) -> list[Note]:
    files, by_id = CaseFiles(store), {event.event_id: event for event in events}
    done = files.with_cases(list(by_id))
    for event_id, event in by_id.items():
        if event_id not in done:
            _convert_case(files, event)
    return files.changes()


def _convert_case(files: CaseFiles, event: OldEvent) -> None:
    old = msgspec.msgpack.decode(event.case, type=_OldCase) if event.case else _OldCase()
    state, alert = _read_state(event.state) if event.state else (EventState(), None)
    alert = alert or _OldAlert(revision=_FORGOTTEN_REVISION * old.counted)
    if not (old.claim_id or old.verdict or alert.revision):
        return  # a supposed debunk, which now goes by its own score
    event_id, case, score = event.event_id, files.case(event.event_id), state.score
    posts = {id_: unpack_post(event_id, id_, each)[0] for id_, each in event.posts.items() if each != REMOVED}
    case.root = replace(state.root, author_id=None) if state.root else Root(event_id, 0.0, None, language="")
    case.verdicts = [Verdict(old.verdict, old.verdict_at, event_id)] if old.verdict else []
    case.claim_id, case.is_counted, case.posts_when_dismissed = old.claim_id, old.counted, state.posts
    case.copy_of = Original(old.met_event, round(old.similarity, 2)) if old.met == "copy" else None
    if old.claim_id:
        _join(files, event_id, case, old.claim_id, state.posts)
    if root := posts.get(case.root.id):
        case.root_text, case.filed_root = checksum(root.text), Quote.of(root)
        _renew_imprint(files, event_id, case, root.text)
    if alert.revision:
        verdict = files.verdict_on(case)
        is_earned = alert.active and decision(verdict) != "confirmed"
        reach, model = (score.sums.reach, score.model) if score else (0, "")
        case.status = AlertStatus(
            alert.revision, alert.active, is_earned, alert.log_odds, alert.at, alert.posts, reach, model
        )
        case.grounds = Grounds.of(old.claim_id, verdict, None)
        if state.root:
            case.quotes = [
                Quote.of(posts[id_]) if id_ in posts else Quote(id_, 0, None)
                for id_ in quoted_posts(event.state)
            ]


def _join(files: CaseFiles, event_id: str, case: Case, claim_id: str, posts: int) -> None:
    claim = files.claim(claim_id)
    files.add_member(claim_id, event_id)
    case.wordings_in = [claim_id] if any(each.event_id == event_id for each in claim.wordings) else []
    if decision(claim.verdict) == "dismissed":
        case.posts, claim.posts = posts, claim.posts + posts
        claim.size_when_dismissed = claim.members, claim.posts


def _renew_imprint(files: CaseFiles, event_id: str, case: Case, text: str) -> None:
    """Only the text gives an imprint that finds other wordings. It must be the text that was filed."""
    if not (imprint := imprints_of([text])[0]):
        return
    own = [each for each in files.claim(case.claim_id).wordings if each.event_id == event_id]
    unchanged = [each for each in own if each.imprint.signature == imprint.signature]
    files.put_imprint(event_id, own[0].imprint if own and not unchanged else imprint)
    for wording in unchanged:
        wording.imprint = imprint
        files.reindexed.update(case.wordings_in)


def _read_state(packed: bytes) -> tuple[EventState, _OldAlert | None]:
    """With no alert if it is in today's format."""
    fields: list[Any] = msgspec.msgpack.decode(packed)
    if len(fields) != _STATE_FIELDS or not isinstance(fields[_ALERT_FIELD], list):
        return msgspec.convert(fields, EventState), None
    alert = msgspec.convert(fields.pop(_ALERT_FIELD), _OldAlert)
    fields[_SCORE_FIELD] = fields[_SCORE_FIELD] and fields[_SCORE_FIELD][:_SCORE_FIELDS]
    return msgspec.convert(fields, EventState), alert
