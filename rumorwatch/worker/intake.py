"""From a batch's Kafka records to what the engine takes."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from rumorwatch.core.errors import Ambiguous, BadPost
from rumorwatch.core.records.columns import lengths_of
from rumorwatch.core.records.json_input import MAX_NESTING, MAX_RECORD_BYTES
from rumorwatch.core.records.posts import Entry, Loose, decode_record, entry_of
from rumorwatch.core.records.verdicts import Verdict, decode_verdict
from rumorwatch.worker.formats import OWN_MARK, Dialect
from rumorwatch.worker.formats.fields import Item

Rejection = tuple[Any, BadPost]  # a Kafka record, and why it is a dead letter


def items_of(value: bytes | None, dialect: Dialect) -> list[Item]:
    """A stream cannot stop to ask, so there an ambiguous record is a bad one."""
    try:
        return dialect.read(value)
    except Ambiguous as error:
        return [BadPost("invalid_field", str(error))]


def key_of(items: Sequence[Item]) -> bytes | None:
    """The Kafka key that best keeps a record with the rest of its event."""
    entry = items[0].entry if isinstance(items[0], Loose) else items[0]
    if isinstance(entry, str | BadPost):
        return None
    return (entry.event_id or entry.parent_id or entry.id).encode()


def _read_own_records(values: Sequence[bytes]) -> list[Entry | None]:
    """The quick way through a batch. None for a record that is not plainly a sound one of rumorwatch's."""
    entries: list[Entry | None] = [None] * len(values)
    data, sizes = b"".join(values), lengths_of(values)
    if OWN_MARK in data:
        openings = np.flatnonzero(np.frombuffer(data, np.uint8) | 0x20 == ord("{"))  # and "["
        brackets = np.diff(openings.searchsorted(sizes.cumsum()), prepend=0)
        for row in np.flatnonzero((sizes <= MAX_RECORD_BYTES) & (brackets <= MAX_NESTING)).tolist():
            try:  # noqa: SIM105
                entries[row] = entry_of(decode_record(values[row]))
            except (ValueError, msgspec.DecodeError):
                pass
    return entries


class Intake:
    def __init__(self, records: Sequence[Any], verdicts_topic: str, dialect: Dialect) -> None:
        self.entries: list[Entry | Loose] = []
        self.verdicts: list[Verdict] = []
        self.skipped: Counter[str] = Counter()
        self._records: list[Any] = []  # of each entry
        self._undecoded: list[Rejection] = []
        values = [record.value or b"" for record in records]
        read = _read_own_records(values) if dialect.takes_own_records else [None] * len(records)
        for record, entry in zip(records, read, strict=True):
            if record.topic == verdicts_topic:
                self._take_verdict(record)
            elif entry is None:
                self._take_items(record, items_of(record.value, dialect))
            else:
                self.entries.append(entry)
                self._records.append(record)

    def rejections(self, refused: Sequence[tuple[Entry, BadPost]]) -> list[Rejection]:
        """The records that could not be decoded, and those whose entries the engine refused. Each once."""
        record_of: dict[int | str, Any] = {}
        for entry, record in zip(self.entries, self._records, strict=True) if refused else ():
            record_of[entry.entry.id if isinstance(entry, Loose) else id(entry)] = record
        found = [(record_of.get(id(entry)) or record_of.get(entry.id), error) for entry, error in refused]
        by_record: dict[int, Rejection] = {}
        for record, error in self._undecoded + found:
            if record is not None:
                by_record.setdefault(id(record), (record, error))
        return list(by_record.values())

    def _take_items(self, record: Any, items: Sequence[Item]) -> None:
        for item in items:
            if isinstance(item, str):
                self.skipped[item] += 1
            elif isinstance(item, BadPost):
                self._undecoded.append((record, item))
            else:
                self.entries.append(item)
                self._records.append(record)

    def _take_verdict(self, record: Any) -> None:
        try:
            self.verdicts.append(decode_verdict(record.value, max(record.timestamp, 0) / 1000))
        except BadPost as error:
            self._undecoded.append((record, error.with_traceback(None)))
