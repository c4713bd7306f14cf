"""A reviewer's verdict, and its JSON form on the verdicts topic."""

from datetime import datetime
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from rumorwatch.core.errors import BadPost
from rumorwatch.core.records.json_input import decode_json
from rumorwatch.core.records.posts import Id, checked_id, epoch_s

Decision = Literal["confirmed", "dismissed"]


class Verdict(msgspec.Struct, omit_defaults=True, gc=False):
    verdict: Decision
    at: float
    event_id: str | None = None  # one of these two
    claim_id: str | None = None


class VerdictRecord(msgspec.Struct, gc=False):
    """A verdict on one event or one claim: give `event_id` or `claim_id`."""

    verdict: Decision
    event_id: Id | None = None
    claim_id: Annotated[str, Meta(pattern="^[0-9a-f]{24}$")] | None = None
    at: Annotated[datetime, Meta(tz=True)] | float | None = None


_decode_record = msgspec.json.Decoder(VerdictRecord).decode


def decode_verdict(value: bytes | None, sent_at: float | None) -> Verdict:
    """`sent_at` stands in for a missing `at`. Raises `BadPost`, and nothing else, on any bad input."""
    record = decode_json(_decode_record, value)
    if (record.event_id is None) == (record.claim_id is None):
        raise BadPost("invalid_field", "a verdict needs `event_id` or `claim_id`, and not both")
    if (at := sent_at if record.at is None else epoch_s(record.at, "at")) is None:
        raise BadPost("invalid_field", "the verdict lacks `at`")
    event_id = None if record.event_id is None else checked_id(record.event_id, "event_id")
    return Verdict(record.verdict, at, event_id, record.claim_id)
