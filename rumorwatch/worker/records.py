"""The records that a worker publishes."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import msgspec

from rumorwatch.core.cases.alerts import SCHEMA, Alert
from rumorwatch.core.errors import BadPost, BadPostReason
from rumorwatch.core.records.json_input import MAX_RECORD_BYTES
from rumorwatch.core.records.labels import Labels, of_replies
from rumorwatch.core.records.posts import Stance
from rumorwatch.settings.topics import Topics

# These keep each record under Kafka's default limit of 1 MB.
_LABELS_PER_RECORD = 500
_KEY_BYTES = 4096
_DETAIL_CHARS = 500

_encode = msgspec.json.Encoder().encode


class Output(msgspec.Struct, array_like=True, gc=False):
    topic: str
    key: bytes | None
    value: bytes | None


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


def alert_record(alert: Alert, topics: Topics) -> Output:
    return Output(topics.alerts, alert.event_id.encode(), _encode(alert))


def label_records(labels: Iterable[Labels], topics: Topics) -> list[tuple[str, Output]]:
    """Of the replies. Each comes after the id of its event."""
    outputs = []
    for model, event_ids, post_ids, stances, _ in of_replies(labels):
        replies, stop = list(map(ReplyLabel, post_ids, stances)), 0
        for event_id, count in Counter(event_ids).items():
            start, stop = stop, stop + count
            for at in range(start, stop, _LABELS_PER_RECORD):
                page = replies[at : min(at + _LABELS_PER_RECORD, stop)]
                record = _encode(ReplyLabels(SCHEMA, event_id, model, page))
                outputs.append((event_id, Output(topics.stances, event_id.encode(), record)))
    return outputs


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
