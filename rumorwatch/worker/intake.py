"""From a batch's Kafka records to the entries that the engine takes."""

from collections.abc import Sequence
from typing import Any

from rumorwatch.core.errors import BadPost
from rumorwatch.core.posts import Entry, decode_post

Rejection = tuple[Any, BadPost]  # a Kafka record, and why it is a dead letter


class Intake:
    def __init__(self, records: Sequence[Any]) -> None:
        self.entries: list[Entry] = []
        self._records = []  # of each entry
        self._undecoded: list[Rejection] = []
        for record in records:
            try:
                self.entries.append(decode_post(record.value))
                self._records.append(record)
            except BadPost as error:
                self._undecoded.append((record, error.with_traceback(None)))

    def rejections(self, refused: Sequence[tuple[Entry, BadPost]]) -> list[Rejection]:
        """The records that could not be decoded, and those whose entries the engine refused."""
        record_of = dict(zip(map(id, self.entries), self._records, strict=True)) if refused else {}
        return self._undecoded + [(record_of[id(entry)], error) for entry, error in refused]
