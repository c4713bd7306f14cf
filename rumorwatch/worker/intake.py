"""From a batch's Kafka records to what the two stages take."""

import time
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import compress
from typing import NamedTuple

from rumorwatch.core.cases.desk import Position
from rumorwatch.core.engine.batch import Scored
from rumorwatch.core.errors import BadPost
from rumorwatch.core.records.accounts import DeletedAccount
from rumorwatch.core.records.json_input import MAX_RECORD_BYTES
from rumorwatch.core.records.posts import Deletion, Entry, Loose, Post
from rumorwatch.core.records.verdicts import Review, decode_verdict
from rumorwatch.worker.formats import Dialect
from rumorwatch.worker.formats.envelopes import unwrap
from rumorwatch.worker.items import items_of
from rumorwatch.worker.kafka.broker import partition_name
from rumorwatch.worker.kafka.client import Record


class Rejection(NamedTuple):
    """A record that is to be a dead letter."""

    record: Record
    error: BadPost
    event_id: str = ""  # if the event refused it


class Arrived(NamedTuple):
    arrival: Entry | Loose
    record: Record


class Intake:
    def __init__(
        self, records: Sequence[Record], verdicts_topic: str, dialect: Dialect, held: Sequence[Arrived] = ()
    ) -> None:
        """`held` were taken out of earlier batches, and come first."""
        self.arrivals = [each.arrival for each in held]
        self.reviews: list[Review] = []
        self.deleted_accounts: list[DeletedAccount] = []
        self.skipped: Counter[str] = Counter()
        self._records = [each.record for each in held]  # of each arrival
        self._undecoded: list[Rejection] = []
        self._read_at = time.time()
        for record in records:
            if record.topic == verdicts_topic:
                self._take_review(record)
                continue
            for item in items_of(record.value, dialect):
                if isinstance(item, (Post, Loose, Deletion)):  # a tuple is quicker
                    self.arrivals.append(item)
                    self._records.append(record)
                elif isinstance(item, str):
                    self.skipped[item] += 1
                elif isinstance(item, BadPost):
                    self._undecoded.append(Rejection(record, item))
                else:
                    self.deleted_accounts.append(item)

    def drop(self, is_stored: Callable[[str, Record], bool]) -> int:
        """Leave out the arrivals that name their event, and that it already has. Returns how many."""
        kept = [
            isinstance(each, Loose) or not is_stored(each.event_id, record)
            for each, record in zip(self.arrivals, self._records, strict=True)
        ]
        self._keep(kept)
        return kept.count(False)

    def take_out(self, places: Mapping[str, Collection[int]]) -> dict[str, list[Arrived]]:
        """Each event's arrivals, given their places."""
        taken = {
            event_id: [Arrived(self.arrivals[at], self._records[at]) for at in sorted(own)]
            for event_id, own in places.items()
        }
        gone = set[int]().union(*places.values())
        self._keep([at not in gone for at in range(len(self.arrivals))])
        return taken

    def position_of(self, arrival: int) -> Position:
        record = self._records[arrival]
        return Position(partition_name(record), record.offset, record.timestamp / 1000, self._read_at)

    def rejections(self, scored: Scored) -> list[Rejection]:
        """What could not be decoded, and what the score stage refused: one for each bad item."""
        return self._undecoded + [
            Rejection(self._records[scored.origin_by_id[id(entry)]], error, entry.event_id)
            for entry, error in scored.outcomes.refused
        ]

    def _keep(self, kept: Sequence[bool]) -> None:
        self.arrivals, self._records = [*compress(self.arrivals, kept)], [*compress(self._records, kept)]

    def _take_review(self, record: Record) -> None:
        try:
            value = record.value and unwrap(record.value, MAX_RECORD_BYTES)
            self.reviews.append(decode_verdict(value, max(record.timestamp, 0) / 1000))
        except BadPost as error:
            self._undecoded.append(Rejection(record, error.with_traceback(None)))
