"""Takes alerts from the topic to one destination, for as long as this process holds that one's lock."""

import logging
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from itertools import islice
from threading import Event

from rumorwatch.core.errors import BadPost
from rumorwatch.worker.delivery.backlog import Backlog, Message
from rumorwatch.worker.delivery.ledger import Ledger
from rumorwatch.worker.delivery.metrics import Tally
from rumorwatch.worker.delivery.notices import Filter, read_notice
from rumorwatch.worker.delivery.pace import Pace
from rumorwatch.worker.delivery.sink import Moot, Sink, Unavailable, Undelivered
from rumorwatch.worker.kafka.broker import Publisher, TopicReader, partition_name
from rumorwatch.worker.kafka.client import GaveUp, KafkaFailure
from rumorwatch.worker.kafka.connection import Kafka
from rumorwatch.worker.kafka.lock import GroupLock
from rumorwatch.worker.monitoring.health import Health

log = logging.getLogger(__name__)

_IDLE_S = 0.2
_LOCK_S = 0.5
_KAFKA_RETRY_S = 1.0
_PATIENCE_S = 5.0
_READ_AHEAD = 1000
_TRIES_IN_PLACE = 3  # so that a short outage keeps the order


@dataclass(frozen=True)
class Route:
    """What all the destinations of one process share."""

    kafka: Kafka
    alerts_topic: str
    ledger_topic: str
    wanted: Filter
    first_offsets: dict[str, int]  # for a destination that has no progress yet
    stopping: Event = field(default_factory=Event)


class Courier:
    def __init__(self, name: str, sink: Sink, route: Route, tally: Tally, health: Health) -> None:
        self.name, self.sink, self.route, self.tally, self.health = name, sink, route, tally, health
        self.pace = Pace(sink.at_once, sink.gap_s)

    def run(self) -> None:
        """Until stopped, outlasting outages. After any failure of Kafka, it picks up from the ledger."""
        while not self.route.stopping.is_set():
            try:
                self._serve()
            except GaveUp:
                return
            except KafkaFailure as failure:
                log.warning("cannot use Kafka", extra={"destination": self.name, "error": str(failure)})
                self.health.report(f"kafka: {failure}")
                self.route.stopping.wait(_KAFKA_RETRY_S)

    def keep_waiting(self) -> bool:
        self.health.report("waiting for Kafka")
        return not self.route.stopping.is_set()

    def _serve(self) -> None:
        route, group = self.route, f"{self.route.ledger_topic}.{self.name}"
        with closing(GroupLock(route.kafka, group, route.ledger_topic, self.keep_waiting)) as lock:
            while not route.stopping.is_set():
                if (term := lock.term()) is None:  # it stands by, while another process delivers
                    self.tally.show_backlog(0, 0)
                    self.health.report(None)
                    route.stopping.wait(_IDLE_S)
                    continue
                with ExitStack() as stack:
                    shift, asked_at = Shift(self, stack), time.monotonic()
                    while not route.stopping.is_set():
                        shift.turn()
                        self.health.report(self.pace.problem)
                        if time.monotonic() - asked_at > _LOCK_S:
                            if lock.term() != term:
                                break
                            asked_at = time.monotonic()


class Shift:
    """The work of one term of the lock."""

    def __init__(self, courier: Courier, stack: ExitStack) -> None:
        route = courier.route
        self._courier, self._sink = courier, courier.sink
        self._tally, self._pace = courier.tally, courier.pace
        self._reader = stack.enter_context(closing(TopicReader(route.kafka, route.alerts_topic)))
        self._publisher = stack.enter_context(closing(Publisher(route.kafka)))
        self._senders = stack.enter_context(ThreadPoolExecutor(self._sink.at_once))
        self._ledger = Ledger(route.ledger_topic, courier.name)
        self._ledger.load(route.kafka)
        self._backlog = Backlog(self._sink, route.wanted, self._ledger)
        self._read = dict(self._ledger.positions or route.first_offsets)
        self._ends, self._looked_at = dict(self._read), 0.0
        self._due: list[Message] = []
        self._save()
        self._say(logging.INFO, "delivering", offsets=self._read, retries=len(self._backlog.aside))

    def turn(self) -> None:
        """One round of new messages and one of retries, so that neither kind starves the other."""
        self._read_on()
        sent = self._may_send() and self._send(self._backlog.next_new(self._pace.at_once))
        if self._may_send():
            sent |= self._send(self._next_retries())
        self._save()
        unread = sum(max(end - self._read.get(name, end), 0) for name, end in self._ends.items())
        self._tally.show_backlog(unread + len(self._backlog.new), len(self._backlog.aside))
        if not sent and not (unread and len(self._backlog.new) < _READ_AHEAD):
            self._courier.route.stopping.wait(_IDLE_S)

    def _read_on(self) -> None:
        if time.monotonic() - self._looked_at >= _IDLE_S:
            self._ends, self._looked_at = self._reader.ends(), time.monotonic()
        if len(self._backlog.new) >= _READ_AHEAD or self._ends.items() <= self._read.items():
            return
        self._mind_the_gaps(self._reader.starts())
        records = list(islice(self._reader.read(self._read, self._ends), _READ_AHEAD))
        for record in records:
            partition = partition_name(record)
            self._read[partition] = record.offset + 1
            try:
                notice = read_notice(record.value)
            except BadPost as error:
                self._tally.count("invalid")
                place = {"partition": partition, "offset": record.offset}
                self._say(logging.WARNING, "a record is no alert", reason=error.reason, **place)
                continue
            if not self._backlog.add(notice, record.value or b"", partition, record.offset):
                self._tally.count("skipped")
        if len(records) < _READ_AHEAD:  # what is left before the ends are no records
            self._read |= self._ends

    def _mind_the_gaps(self, starts: dict[str, int]) -> None:
        for name, end in self._ends.items():
            start = starts.get(name, 0)
            at = self._read.setdefault(name, start)
            if at < start:
                self._tally.count("lost", start - at)
                gap = {"partition": name, "first": at, "last": start - 1}
                self._say(logging.ERROR, "Kafka dropped alerts before they were delivered", **gap)
            elif at > end:
                self._say(logging.ERROR, "the partition was made anew; reading it again", partition=name)
            if not start <= at <= end:
                self._read[name] = start

    def _next_retries(self) -> list[Message]:
        if not self._due:
            self._due = self._backlog.take_due(_READ_AHEAD)
            self._fetch(self._due)
        messages, self._due = self._due[: self._pace.at_once], self._due[self._pace.at_once :]
        return [each for each in messages if self._backlog.aside.get(each.key) is each]

    def _fetch(self, messages: list[Message]) -> None:
        """Reads their alerts again, a stretch at a time, and drops those that Kafka no longer holds."""
        places = {(each.partition, each.offset): each for each in messages}
        starts, ends = (self._reader.starts(), self._reader.ends()) if places else ({}, {})
        held = sorted(
            place for place in places if starts.get(place[0], 0) <= place[1] < ends.get(place[0], 0)
        )
        while held:
            partition, first = held[0]
            near = [offset for name, offset in held if name == partition and offset < first + _READ_AHEAD]
            held = held[len(near) :]
            for record in self._reader.read({partition: first}, {partition: near[-1] + 1}):
                if message := places.get((partition, record.offset)):
                    with suppress(BadPost):
                        if self._backlog.key_of(notice := read_notice(record.value)) == message.key:
                            message.content = notice, record.value or b""
            self._courier.health.note_progress()
        for message in messages:
            if not message.content:
                self._backlog.drop(message)
                self._tally.count("lost")
                self._say(logging.ERROR, "Kafka dropped an alert that was still refused", key=message.key)

    def _may_send(self) -> bool:
        return time.monotonic() >= self._pace.not_before and not self._courier.route.stopping.is_set()

    def _send(self, messages: list[Message]) -> bool:
        """Whether there were any."""
        outcomes = list(zip(messages, self._senders.map(self._attempt, messages), strict=True))
        for message, outcome in outcomes:
            self._settle(message, outcome)
        self._pace.follow([outcome for _, outcome in outcomes if not isinstance(outcome, Moot)])
        return bool(messages)

    def _attempt(self, message: Message) -> Undelivered | Moot | None:
        """Runs on a sender's thread."""
        if not message.content or self._backlog.is_told(message.content[0]):
            return Moot()
        try:
            with self._tally.timing():
                self._sink.send(*message.content)
        except (Undelivered, Moot) as outcome:
            return outcome
        return None

    def _settle(self, message: Message, outcome: Undelivered | Moot | None) -> None:
        if isinstance(outcome, Undelivered):
            message.attempts += 1
            is_outage = isinstance(outcome, Unavailable)
            self._tally.count_failure("unavailable" if is_outage else "refused")
            details = {"key": message.key, "attempts": message.attempts, "error": str(outcome)}
            self._say(logging.WARNING, "not delivered; it will be tried again", **details)
            keeps_its_place = (
                is_outage and message.key in self._backlog.new and message.attempts < _TRIES_IN_PLACE
            )
            if not keeps_its_place:
                self._backlog.set_aside(message, outcome.wait_s)
        elif outcome is None and message.content:
            self._backlog.note_sent(message, message.content[0])
            self._tally.count("delivered")
        else:
            self._backlog.drop(message)
            self._tally.count("skipped")

    def _save(self) -> None:
        until = time.monotonic() + _PATIENCE_S  # even when stopping, or the last messages would go again
        positions = self._backlog.settled(self._read)
        self._ledger.save(
            self._publisher, positions, lambda: time.monotonic() < until or self._courier.keep_waiting()
        )

    def _say(self, level: int, message: str, **fields: object) -> None:
        log.log(level, message, extra={"destination": self._courier.name} | fields)
