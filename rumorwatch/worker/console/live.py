"""The console's services on real Kafka and Redis."""

import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager

from rumorwatch.core.state.store import CaseReader
from rumorwatch.settings.console import ConsoleSettings
from rumorwatch.settings.topics import topics_of
from rumorwatch.worker.console.desk.database import Database
from rumorwatch.worker.console.follower import Follower
from rumorwatch.worker.console.services import Workers
from rumorwatch.worker.journal import reading_cases, writing_cases
from rumorwatch.worker.kafka.admin import describe
from rumorwatch.worker.kafka.broker import TopicReader
from rumorwatch.worker.kafka.connection import kafka_of
from rumorwatch.worker.kafka.errors import explaining_kafka_errors
from rumorwatch.worker.known_claims.keeping import Write
from rumorwatch.worker.redis.link import RedisLink, explaining_redis_errors
from rumorwatch.worker.redis.store import RedisStore

_BEHIND_S = 60
_WORKERS_FRESH_S = 5  # every open overview asks, and Kafka need not hear from each


class LiveServices:
    is_demo = False

    def __init__(self, database: Database, settings: ConsoleSettings) -> None:
        self._settings, self._kafka, self._topics = settings, kafka_of(settings), topics_of(settings)
        self._follower = Follower(database, settings, self)
        self._asking = threading.Lock()
        self._workers: tuple[float, Workers] | None = None

    @property
    def problem(self) -> str | None:
        return min(self._follower.problems.copy().values(), default=None)

    @property
    def is_catching_up(self) -> bool:
        return self._follower.is_catching_up

    @contextmanager
    def events(self) -> Iterator[RedisStore]:
        """On a new connection each time, so that nothing stale outlives a failover."""
        url = self._settings.redis
        with explaining_redis_errors(url), closing(RedisLink(url, self._settings.namespace)) as link:
            yield RedisStore(link)

    def cases(self) -> AbstractContextManager[CaseReader]:
        return reading_cases(self._settings)

    @contextmanager
    def writing_cases(self) -> Iterator[tuple[CaseReader, Write]]:
        with writing_cases(self._settings) as journal:
            yield journal.cases, journal.write

    def workers(self) -> Workers:
        with self._asking, explaining_kafka_errors(self._kafka):
            if not self._workers or time.monotonic() - self._workers[0] > _WORKERS_FRESH_S:
                workers = self._ask_about_workers()
                self._workers = time.monotonic(), workers
            return self._workers[1]

    def close(self) -> None:
        self._follower.close()

    def _ask_about_workers(self) -> Workers:
        group = describe(self._kafka, [self._topics.posts], self._settings.namespace)
        with closing(TopicReader(self._kafka, self._topics.posts)) as reader:
            starts, ends = reader.starts(), reader.ends()
            places = {name: min(max(group.committed.get(name, 0), starts[name]), ends[name]) for name in ends}
            next_records = reader.read(places, {name: min(at + 1, ends[name]) for name, at in places.items()})
            oldest_ms = min((record.timestamp for record in next_records), default=None)
        waiting = sum(ends.values()) - sum(places.values())
        wait_s = None if oldest_ms is None else max(time.time() - oldest_ms / 1000, 0)
        if not group.has_members:
            return Workers("stopped", "No worker is running. Start `rumorwatch run`.", waiting, wait_s)
        if wait_s and wait_s > _BEHIND_S:
            detail = "Posts are waiting for over a minute. `rumorwatch doctor` looks for the cause."
            return Workers("behind", detail, waiting, wait_s)
        return Workers("keeping_up", "No post has been waiting for more than a minute.", waiting, wait_s)
