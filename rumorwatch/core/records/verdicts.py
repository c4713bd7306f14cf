"""What a reviewer decides, and its JSON form on the verdicts topic."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from rumorwatch.core.errors import BadPost
from rumorwatch.core.records.json_input import decode_json
from rumorwatch.core.records.posts import Id, Time, checked_id, epoch_s

Decision = Literal["confirmed", "dismissed", "undone"]

MAX_REVIEWER_CHARS, MAX_NOTE_CHARS = 256, 2000


class Verdict(msgspec.Struct, omit_defaults=True, frozen=True, gc=False):
    verdict: Decision
    at: float
    event_id: str | None = None  # one of these two
    claim_id: str | None = None
    reviewer: str | None = None
    note: str | None = None
    reopened: bool = False  # a worker undid a dismissal, and no reviewer


class Split(msgspec.Struct, frozen=True, gc=False):
    """Gives an event a claim of its own."""

    at: float
    event_id: str


class Merge(msgspec.Struct, frozen=True, gc=False):
    """Moves all of a claim's events into another claim."""

    at: float
    claim_id: str
    into: str


Review = Verdict | Split | Merge

_ClaimId = Annotated[str, Meta(pattern="^[0-9a-f]{24}$")]


class VerdictRecord(msgspec.Struct, gc=False):
    """A `verdict` on `event_id` or `claim_id`; or a `regroup`, to split off an event or merge two claims."""

    verdict: Decision | None = None
    event_id: Id | None = None
    claim_id: _ClaimId | None = None
    at: Time | None = None
    reviewer: Annotated[str, Meta(max_length=MAX_REVIEWER_CHARS)] | None = None
    note: Annotated[str, Meta(max_length=MAX_NOTE_CHARS)] | None = None
    regroup: Literal["split", "merge"] | None = None
    into: _ClaimId | None = None


_decode_record = msgspec.json.Decoder(VerdictRecord).decode


def decode_verdict(value: bytes | None, sent_at: float | None) -> Review:
    """`sent_at` stands in for a missing `at`. Raises `BadPost`, and nothing else, on any bad input."""
    record = decode_json(_decode_record, value)
    if (record.verdict is None) == (record.regroup is None):
        raise BadPost("invalid_field", "the record needs `verdict` or `regroup`, and not both")
    if (record.event_id is None) == (record.claim_id is None):
        raise BadPost("invalid_field", "a verdict needs `event_id` or `claim_id`, and not both")
    if (at := sent_at if record.at is None else epoch_s(record.at, "at")) is None:
        raise BadPost("invalid_field", "the verdict lacks `at`")
    event_id = None if record.event_id is None else checked_id(record.event_id, "event_id")
    if record.verdict:
        return Verdict(
            record.verdict, at, event_id, record.claim_id, record.reviewer or None, record.note or None
        )
    if record.regroup == "split" and event_id:
        return Split(at, event_id)
    if record.regroup == "merge" and record.claim_id and record.into:
        return Merge(at, record.claim_id, record.into)
    raise BadPost("invalid_field", "a split needs `event_id`, and a merge needs `claim_id` and `into`")
