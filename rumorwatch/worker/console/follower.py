"""Keeps the console's file up with the alerts, verdicts and erasures topics, and sends its outbox."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import closing

from rumorwatch.core.errors import UserError
from rumorwatch.settings.console import ConsoleSettings
from rumorwatch.settings.topics import topics_of
from rumorwatch.worker.console.desk.database import Database
from rumorwatch.worker.console.desk.inbox import read_positions, take_records, unsent_verdicts
from rumorwatch.worker.console.desk.pruning import PRUNE_EVERY_S, prune
from rumorwatch.worker.console.desk.spread import SPREAD_EVERY_S, update_spread
from rumorwatch.worker.console.services import Services
from rumorwatch.worker.kafka.broker import Publisher
from rumorwatch.worker.kafka.client import WAIT_SLICE_S, Consumer, GaveUp, LostPlace
from rumorwatch.worker.kafka.connection import kafka_of
from rumorwatch.worker.kafka.errors import explaining_kafka_errors

log = logging.getLogger(__name__)

_RECORDS_AT_ONCE = 200  # a reviewer's action waits for one such batch at most
_CHECK_EVERY_S = 5
_RETRY_S = 2
_PAUSE_S = 0.01  # between two pages of pruning, so that other writers get their turn


class Follower:
    """Its threads go on through outages. `problems` says what each is waiting for."""

    def __init__(self, database: Database, settings: ConsoleSettings, services: Services) -> None:
        self.problems: dict[str, str] = {}
        self.is_catching_up = True
        self._database, self._kafka, self._topics = database, kafka_of(settings), topics_of(settings)
        self._services, self._keep_unreviewed_s = services, settings.keep_unreviewed
        self._stopping = threading.Event()
        self._threads = [
            threading.Thread(target=self._keep_trying, args=[work], daemon=True)
            for work in (self._read, self._send, self._wipe, self._spread, self._prune)
        ]
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        self._stopping.set()
        deadline = time.monotonic() + 3  # what they have not finished by then is done again at the next start
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))

    def _keep_trying(self, work: Callable[[Callable[[], object]], None]) -> None:
        name = work.__name__
        while not self._stopping.is_set():
            try:
                with explaining_kafka_errors(self._kafka):
                    work(lambda: self.problems.pop(name, None))
            except GaveUp:
                return
            except Exception as error:  # a thread that died would leave a queue that only looks quiet
                is_expected = isinstance(error, UserError | sqlite3.OperationalError)
                problem = str(error) if isinstance(error, UserError) else f"the console is held up ({error})"
                if self.problems.get(name) != problem and not self._stopping.is_set():
                    log.warning(problem, exc_info=not is_expected)
                self.problems[name] = problem
            self._stopping.wait(_RETRY_S)

    def _read(self, on_success: Callable[[], object]) -> None:
        with closing(self._kafka.consumer()) as consumer:
            partitions, ends = self._extent(consumer)
            on_success()
            # Erasures come first, so that old records never bring erased text back, even for a moment.
            erasures = {
                name: end for name, end in ends.items() if name.startswith(f"{self._topics.erasures}:")
            }
            positions = self._resume(consumer, erasures)
            while not self._stopping.is_set() and _is_behind(positions, erasures):
                positions |= self._take_batch(consumer)
            positions, checked_at = self._resume(consumer, ends), time.monotonic()
            self.is_catching_up = _is_behind(positions, ends)
            while not self._stopping.is_set():
                try:
                    positions |= self._take_batch(consumer)
                except LostPlace:
                    return
                self.is_catching_up = self.is_catching_up and _is_behind(positions, ends)
                if time.monotonic() - checked_at > _CHECK_EVERY_S:  # polls alone do not notice an outage
                    if self._extent(consumer)[0] != partitions:
                        return
                    checked_at = time.monotonic()

    def _extent(self, consumer: Consumer) -> tuple[list[str], dict[str, int]]:
        partitions = []
        for topic in (self._topics.alerts, self._topics.verdicts, self._topics.erasures):
            if not (own := consumer.partitions_of(topic)):
                raise UserError(
                    f"there is no topic {topic} yet; start `rumorwatch run`, or check --namespace"
                )
            partitions += own
        return partitions, consumer.ends(partitions)

    def _resume(self, consumer: Consumer, ends: Mapping[str, int]) -> dict[str, int]:
        """From the start of a partition whose stored place is gone, as when its topic was made anew."""
        stored = read_positions(self._database)
        positions = {
            name: stored[name] if start <= stored.get(name, -1) <= ends[name] else start
            for name, start in consumer.starts(ends).items()
        }
        consumer.read_from(positions)
        return positions

    def _take_batch(self, consumer: Consumer) -> dict[str, int]:
        records, positions = consumer.poll(WAIT_SLICE_S, _RECORDS_AT_ONCE)
        if records:
            take_records(self._database, self._topics, records)
        return positions

    def _send(self, on_success: Callable[[], object]) -> None:
        with closing(Publisher(self._kafka)) as publisher:
            while not self._stopping.wait(0.1):
                with unsent_verdicts(self._database, self._topics.verdicts) as outputs:
                    if outputs:
                        publisher.publish(outputs, lambda: not self._stopping.is_set())
                on_success()

    def _wipe(self, on_success: Callable[[], object]) -> None:
        while not self._stopping.wait(0.5):
            self._database.wipe_when_due()
            on_success()

    def _spread(self, on_success: Callable[[], object]) -> None:
        while not self._stopping.is_set():
            with self._services.events() as events:
                update_spread(self._database, events)
            on_success()
            self._stopping.wait(SPREAD_EVERY_S)

    def _prune(self, on_success: Callable[[], object]) -> None:
        if self.is_catching_up:  # an unread verdict or record may be about a case that looks idle
            return
        for _ in prune(self._database, self._keep_unreviewed_s):
            if self._stopping.wait(_PAUSE_S):
                return
        on_success()
        self._stopping.wait(PRUNE_EVERY_S)


def _is_behind(positions: Mapping[str, int], ends: Mapping[str, int]) -> bool:
    return any(positions[name] < end for name, end in ends.items())
