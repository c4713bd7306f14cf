"""Stands in for Kafka, Redis and a worker. The records that it makes take the same way into the file."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import msgspec

from rumorwatch.core.cases.alerts import Alert
from rumorwatch.core.records.posts import Entry
from rumorwatch.core.records.verdicts import Review, decode_verdict
from rumorwatch.core.session import Session
from rumorwatch.core.state.store import CaseReader, EventReader
from rumorwatch.settings.topics import Topics
from rumorwatch.worker.console.desk.database import Database
from rumorwatch.worker.console.desk.inbox import take_records, unsent_verdicts
from rumorwatch.worker.console.models import Models
from rumorwatch.worker.console.services import Workers
from rumorwatch.worker.console.view.events import epoch_of
from rumorwatch.worker.kafka.client import Record
from rumorwatch.worker.known_claims.keeping import Write

TOPICS = Topics.of("demo")


class MemoryServices:
    is_demo, is_catching_up, problem = True, False, None

    def __init__(self, database: Database, models: Models) -> None:
        self._database, self._models, self._lock = database, models, threading.RLock()
        with models.catalogue() as catalogue:
            self.session = Session(catalogue)

    @contextmanager
    def events(self) -> Iterator[EventReader]:
        with self._lock:
            yield self.session.store

    @contextmanager
    def cases(self) -> Iterator[CaseReader]:
        with self._lock:
            yield self.session.case_store

    @contextmanager
    def writing_cases(self) -> Iterator[tuple[CaseReader, Write]]:
        with self._lock:
            yield self.session.case_store, self.session.case_store.write

    def workers(self) -> Workers:
        return Workers("keeping_up", "The demo scores its made-up posts in this process.", 0)

    def feed(self, entries: Iterable[Entry] = ()) -> list[Alert]:
        """Does what a worker would with the verdicts in the outbox, and then with these entries."""
        with unsent_verdicts(self._database, TOPICS.verdicts) as outputs:
            stream: list[Entry | Review] = [*(decode_verdict(each.value, None) for each in outputs), *entries]
            if not stream:
                return []
            with self._lock, self._models.catalogue():
                alerts = [alert for outcome in self.session.feed(stream) for alert in outcome.alerts]
            take_records(self._database, TOPICS, [record_of(alert) for alert in alerts])
        return alerts


def record_of(alert: Alert) -> Record:
    """As if a worker had published it the moment that its post was written."""
    published_at = min(epoch_of(alert.at), time.time())
    return Record(TOPICS.alerts, 0, 0, int(1000 * published_at), None, msgspec.json.encode(alert))
