"""The records that a worker publishes."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from rumorwatch.core.alerts import SCHEMA
from rumorwatch.core.errors import BadPost, BadPostReason
from rumorwatch.core.json_input import MAX_RECORD_BYTES
from rumorwatch.core.posts import Stance
from rumorwatch.worker.options import Topics

if TYPE_CHECKING:  # the engine loads torch, which the commands that only read do without
    from rumorwatch.core.engine import Outcome

# These keep each record under Kafka's default limit of 1 MB.
_LABELS_PER_RECORD = 500
_KEY_BYTES = 4096
_DETAIL_CHARS = 500

_encode = msgspec.json.Encoder().encode


class Output(NamedTuple):
    topic: str
    key: bytes | None
    value: bytes


class ReplyLabel(msgspec.Struct, gc=False):
    id: str
    stance: Stance


class ReplyLabels(msgspec.Struct, gc=False):
    """Stances of some replies of one event."""

    schema: int
    event_id: str
    model: str
    labels: list[ReplyLabel]


class DeadLetter(msgspec.Struct, kw_only=True):
    """A record that could not be used, and why."""

    schema: int = SCHEMA
    reason: BadPostReason
    detail: str
    topic: str
    partition: int
    offset: int
    key: bytes | None  # base64 in JSON, like `value`
    value: bytes | None
    truncated: bool


class Erasure(msgspec.Struct, kw_only=True):
    """The kind of an erased thing and a digest of its id. The record's key is the same text."""

    schema: int = SCHEMA
    erasure: str


def erasure_record(topic: str, erasure: str) -> Output:
    return Output(topic, erasure.encode(), _encode(Erasure(erasure=erasure)))


def outcome_outputs(outcome: "Outcome", topics: Topics) -> Iterator[Output]:
    for alert in outcome.alerts:
        yield Output(topics.alerts, alert.event_id.encode(), _encode(alert))
    for event_id, labels in outcome.labels.items():
        replies = [ReplyLabel(label.id, label.stance) for label in labels if not label.is_root]
        if not replies:
            continue
        tally = outcome.states[event_id].tally
        for start in range(0, len(replies), _LABELS_PER_RECORD):
            chunk = replies[start : start + _LABELS_PER_RECORD]
            record = ReplyLabels(SCHEMA, event_id, tally.model if tally else "", chunk)
            yield Output(topics.stances, event_id.encode(), _encode(record))


def dead_letter(record: Any, error: BadPost, topics: Topics) -> Output:
    """`record` is the Kafka record that could not be used."""
    key, value = record.key and record.key[:_KEY_BYTES], record.value and record.value[:MAX_RECORD_BYTES]
    letter = DeadLetter(
        reason=error.reason,
        detail=str(error)[:_DETAIL_CHARS],
        topic=record.topic,
        partition=record.partition,
        offset=record.offset,
        key=key,
        value=value,
        truncated=(key, value) != (record.key, record.value),
    )
    return Output(topics.dead_letters, key, _encode(letter))
