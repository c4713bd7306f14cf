"""Which messages a destination is owed, and which go next. It does no I/O."""

import heapq
import time
from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass

from rumorwatch.worker.delivery.ledger import Ledger, Retry
from rumorwatch.worker.delivery.notices import Filter, Notice
from rumorwatch.worker.delivery.pace import back_off_s
from rumorwatch.worker.delivery.sink import Sink

_FIRST_RETRY_S, _LAST_RETRY_S = 1.0, 3600.0
_RETRY_AFTER_RESTART_S = 60
_REMEMBERED_RECORDS = 100_000  # a record that a worker sends again follows its original closely


@dataclass(slots=True)
class Message:
    key: str
    partition: str
    offset: int
    attempts: int = 0
    due_at: float = 0.0
    # Dropped while it waits for a retry, and read from Kafka again, so that waiting costs little memory.
    content: tuple[Notice, bytes] | None = None


class Backlog:
    """New messages go in the topic's order. One that fails is set aside, so that it holds up no other."""

    def __init__(self, sink: Sink, wanted: Filter, ledger: Ledger) -> None:
        self.new: OrderedDict[str, Message] = OrderedDict()
        soon = time.time() + _RETRY_AFTER_RESTART_S  # which may well have come with a repair
        self.aside = {
            key: Message(key, each.partition, each.offset, each.attempts, min(each.due_at, soon))
            for key, each in ledger.retries.items()
        }
        self._sink, self._wanted, self._ledger = sink, wanted, ledger
        self._schedule = [(each.due_at, each.offset, key) for key, each in self.aside.items()]  # a heap
        heapq.heapify(self._schedule)
        self._seen: OrderedDict[str, None] = OrderedDict()

    def key_of(self, notice: Notice) -> str:
        """For people, a later record of an alert takes the place of one that is still waiting."""
        return notice.alert_id if self._sink.for_people else f"{notice.alert_id}/{notice.revision}"

    def add(self, notice: Notice, record: bytes, partition: str, offset: int) -> bool:
        """Whether the record makes for one more message."""
        key, identity = self.key_of(notice), f"{notice.alert_id}/{notice.revision}"
        if identity in self._seen:
            return False
        self._seen[identity] = None
        if len(self._seen) > _REMEMBERED_RECORDS:
            self._seen.popitem(last=False)
        earlier = self.new.get(key) or self.aside.get(key)
        if earlier:
            self.drop(earlier)
        if not self._is_owed(notice, was_waiting=earlier is not None):
            return False
        self.new[key] = Message(key, partition, offset, content=(notice, record))
        return earlier is None

    def next_new(self, most: int) -> list[Message]:
        """At most one of each alert, so that its records arrive in order."""
        messages: dict[str, Message] = {}
        for message in self.new.values():
            alert_id = message.content[0].alert_id if message.content else ""
            if len(messages) == most or alert_id in messages:
                break
            messages[alert_id] = message
        return list(messages.values())

    def take_due(self, most: int) -> list[Message]:
        """Of those set aside. Each must then be dropped, or set aside again."""
        due: dict[str, Message] = {}
        while self._schedule and self._schedule[0][0] <= time.time() and len(due) < most:
            due_at, _, key = heapq.heappop(self._schedule)
            if (message := self.aside.get(key)) and message.due_at == due_at:
                due[key] = message
        return list(due.values())

    def is_told(self, notice: Notice) -> bool:
        """Whether people have had a message about its case."""
        return self._sink.for_people and notice.case in self._ledger.told

    def note_sent(self, message: Message, notice: Notice) -> None:
        self.drop(message)
        if self._sink.for_people:
            self._ledger.note_told(notice.case)

    def set_aside(self, message: Message, least_s: float) -> None:
        self.new.pop(message.key, None)
        message.due_at = time.time() + max(
            least_s, back_off_s(message.attempts, _FIRST_RETRY_S, _LAST_RETRY_S)
        )
        message.content = None
        self.aside[message.key] = message
        heapq.heappush(self._schedule, (message.due_at, message.offset, message.key))
        self._ledger.note_retry(
            message.key, Retry(message.partition, message.offset, message.attempts, message.due_at)
        )

    def drop(self, message: Message) -> None:
        self.new.pop(message.key, None)
        self.aside.pop(message.key, None)
        self._ledger.drop_retry(message.key)

    def settled(self, read: Mapping[str, int]) -> dict[str, int]:
        """Where to read each partition again after a restart, given how far it has been read."""
        positions = dict(read)
        for message in self.new.values():
            positions[message.partition] = min(positions[message.partition], message.offset)
        return positions

    def _is_owed(self, notice: Notice, was_waiting: bool) -> bool:
        if self._sink.for_people:
            is_news = notice.type != "retracted" and not self.is_told(notice) and self._sink.takes(notice)
            return is_news and (was_waiting or self._wanted.passes(notice))
        # Whoever has had one record of an alert needs the rest, its retraction and any erasure above all.
        if self._wanted.passes(notice) and not self._wanted.is_open:
            self._ledger.note_told(notice.alert_id)
        return self._wanted.is_open or notice.alert_id in self._ledger.told
