"""The input topics, read as a member of the consumer group. Redis, not Kafka, says where reading resumes."""

import logging
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from operator import attrgetter
from typing import NamedTuple

from rumorwatch.settings.topics import Topics
from rumorwatch.worker.kafka.client import Group, KafkaFailure, LostPlace, Record, parts_of
from rumorwatch.worker.kafka.connection import Kafka
from rumorwatch.worker.recovery import Extent
from rumorwatch.worker.redis.offsets import Advance

log = logging.getLogger(__name__)

_POLL_S, _GLANCE_S = 0.2, 0.001
_QUIET_S = 2.0  # after this long without a record, the brokers are asked where the partitions end


class Batch(NamedTuple):
    records: list[Record]  # none, if all that was read were transaction markers or aborted records
    advances: list[Advance]
    oldest_at: float  # when the first of the records was produced


class Source:
    """After a rebalance or `lose_place`, `poll` returns nothing until `resume_at` is called."""

    def __init__(
        self, kafka: Kafka, topics: Topics, group: str, batch_size: int, keep_waiting: Callable[[], bool]
    ) -> None:
        self.offsets: dict[str, int] | None = None  # as stored in Redis; None when out of step
        self.is_paused = False
        self._reached: dict[str, int] = {}  # the stored offsets, as last known
        self._ends: dict[str, int] = {}
        self._heard_at = time.monotonic()
        self._posts_topic, self._batch_size = topics.posts, batch_size
        membership = Group(group, [topics.posts, topics.verdicts], self.lose_place, keep_waiting)
        self._consumer = kafka.consumer(membership)

    @property
    def is_member(self) -> bool:
        return self._consumer.is_member

    @property
    def partitions(self) -> list[str]:
        return self._consumer.assigned()

    def lose_place(self) -> None:
        self.offsets = None

    def extents(self) -> dict[str, Extent]:
        partitions = self.partitions
        committed = self._consumer.committed(partitions)
        starts = self._consumer.starts(partitions)
        self._ends = ends = self._consumer.ends(partitions)
        return {
            name: Extent(starts[name], ends[name], max(committed.get(name, 0), self._reached.get(name, 0)))
            for name in partitions
        }

    def resume_at(self, offsets: Mapping[str, int], paused: bool) -> None:
        """While paused, `poll` keeps the worker in its group and fetches nothing."""
        self._consumer.read_from({} if paused else offsets)
        self.offsets = self._reached = dict(offsets)
        self.is_paused = paused
        if offsets and not paused:
            log.info("reading", extra={"offsets": offsets})

    def poll(self, wait: bool = True, limit: int | None = None) -> Batch | None:
        """`limit` asks for fewer records than the batch size."""
        try:
            records, positions = self._consumer.poll(
                _POLL_S if wait else _GLANCE_S, limit or self._batch_size
            )
            self._follow_ends(is_quiet=not records)
        except KafkaFailure as failure:
            self.lose_place()  # records may have gone with it. Resuming finds the place, and reports any gap
            if isinstance(failure, LostPlace):
                return None
            raise
        if (offsets := self.offsets) is None:
            return None
        advances = [Advance(name, offsets[name], at) for name, at in positions.items() if at > offsets[name]]
        if not advances:
            return None
        oldest_ms = min(map(attrgetter("timestamp"), records), default=time.time() * 1000)
        return Batch(records, advances, oldest_ms / 1000)

    def advance(self, stored: Iterable[Advance]) -> None:
        if (offsets := self.offsets) is not None:
            offsets.update({each.partition: each.next for each in stored if each.partition in offsets})

    def commit(self, wait: bool = False) -> None:
        """Tell Kafka: tools watch the group's lag, and a new worker learns from it that Redis fell behind."""
        if self.offsets and self.is_member:
            self._consumer.commit(self.offsets, wait)

    def lag(self) -> dict[int, int]:
        """Of the posts topic, by partition. It asks no broker, and any thread may call it."""
        reached = self._reached
        return {
            parts_of(name)[1]: max(end - reached[name], 0)
            for name, end in self._ends.items()
            if name in reached and parts_of(name)[0] == self._posts_topic
        }

    def close(self) -> None:
        """Commit, and leave the group so that the others take over at once."""
        with suppress(KafkaFailure):
            self.commit(wait=True)
        self._consumer.close()

    def _follow_ends(self, is_quiet: bool) -> None:
        """No fetch tells how a paused partition grows, and only a question shows that Kafka is down."""
        if not is_quiet:
            fetched = self._consumer.fetched_ends()
            self._ends = {name: max(end, fetched.get(name, 0)) for name, end in self._ends.items()}
        elif time.monotonic() - self._heard_at > _QUIET_S:
            self._ends = self._consumer.ends(self.partitions)
        else:
            return
        self._heard_at = time.monotonic()
