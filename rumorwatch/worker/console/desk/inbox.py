"""Takes the topics' records into the file together with their positions, and hands out the outbox."""

import logging
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import msgspec

from rumorwatch.core.cases.alerts import Alert
from rumorwatch.core.records.posts import MAX_EPOCH_S
from rumorwatch.core.records.verdicts import VerdictRecord, decode_verdict
from rumorwatch.settings.topics import Topics
from rumorwatch.worker.console.desk.database import Database
from rumorwatch.worker.console.desk.filing import file_alerts, file_erasures
from rumorwatch.worker.console.desk.history import Deed, record_deed
from rumorwatch.worker.console.view.events import epoch_of
from rumorwatch.worker.kafka.client import Record, name_of
from rumorwatch.worker.records import Output

log = logging.getLogger(__name__)

_SENT_AT_ONCE = 500
_decode_alert = msgspec.json.Decoder(Alert).decode


def read_positions(database: Database) -> dict[str, int]:
    with database.reading() as connection:
        return dict(connection.execute("SELECT partition, next FROM positions").fetchall())


def take_records(database: Database, topics: Topics, records: Sequence[Record]) -> None:
    """One that cannot be read is logged and passed over."""
    erasures, alerts, deeds = [], [], []
    for record in records:
        published_at = max(record.timestamp, 1) / 1000
        try:
            if record.topic == topics.alerts:
                alerts.append((_alert_of(record.value or b""), published_at))
            elif record.topic == topics.verdicts:
                deeds.append((_deed_of(record.value or b"", published_at), published_at))
            elif record.key:
                erasures.append(record.key.decode())
        except (ValueError, OverflowError, RecursionError, msgspec.DecodeError) as error:
            place = name_of(record.topic, record.partition), record.offset
            log.warning("passed over the record of %s at offset %d: %s", *place, type(error).__name__)
    with database.writing() as connection:
        if erasures:
            file_erasures(connection, erasures)
        file_alerts(connection, alerts)
        for alert, published_at in alerts:
            _note_reopening(connection, alert, published_at)
        for deed, published_at in deeds:
            record_deed(connection, deed, published_at)
        positions = {name_of(each.topic, each.partition): each.offset + 1 for each in records}
        connection.executemany("REPLACE INTO positions VALUES (?, ?)", positions.items())


@contextmanager
def unsent_verdicts(database: Database, topic: str) -> Iterator[list[Output]]:
    """The oldest in the outbox. They leave it unless the block raises."""
    with database.reading() as connection:
        rows = connection.execute("SELECT * FROM outbox ORDER BY id LIMIT ?", [_SENT_AT_ONCE]).fetchall()
    yield [Output(topic, row["key"], row["value"]) for row in rows]
    if rows:
        with database.writing() as connection:
            connection.execute("DELETE FROM outbox WHERE id <= ?", [rows[-1]["id"]])


def _alert_of(value: bytes) -> Alert:
    """Raises `ValueError` for what could not be stored or shown, which would hold up every later record."""
    alert = _decode_alert(value)
    times = [alert.at, alert.root.created_at, *(post.created_at for post in alert.evidence)]
    times += [alert.verdict.at] if alert.verdict else []
    if not all(0 <= epoch_of(time) <= MAX_EPOCH_S for time in times):
        raise ValueError("a time is out of range")
    if not all(0 <= count < 2**40 for count in (alert.revision, alert.posts, alert.growth)):
        raise ValueError("a count is out of range")
    if not (0 <= alert.reach < 2**63 and 0 <= alert.confidence <= 1):
        raise ValueError("the reach or the confidence is out of range")
    return alert


def _deed_of(value: bytes, published_at: float) -> Deed:
    review = decode_verdict(value, published_at)  # it checks the record, but drops who asked for a regrouping
    record = msgspec.json.decode(value, type=VerdictRecord)
    action, event_id = record.verdict or record.regroup, getattr(review, "event_id", None)
    target = record.into if action == "merge" else None
    return Deed(
        str(action), review.at, record.reviewer or None, record.claim_id, event_id, target, record.note
    )


def _note_reopening(connection: sqlite3.Connection, alert: Alert, published_at: float) -> None:
    """Workers end a dismissal by themselves when a case grows or changes, and only the alert says so."""
    if (verdict := alert.verdict) and verdict.reopened:
        deed = Deed("reopened", epoch_of(verdict.at), None, alert.claim_id, note=verdict.note)
        record_deed(connection, deed, published_at)
