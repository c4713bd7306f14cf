"""The input topics, read as a member of the consumer group. Redis, not Kafka, says where reading resumes."""

import logging
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from kafka import ConsumerRebalanceListener, KafkaConsumer, OffsetAndMetadata, TopicPartition
from kafka.errors import KafkaError, LogTruncationError, NoOffsetForPartitionError, OffsetOutOfRangeError

from rumorwatch.settings.topics import Topics
from rumorwatch.worker.kafka.broker import REQUEST_MS, ask_offsets, by_name, partition_name
from rumorwatch.worker.kafka.bulk_reading import fetch_ahead_only_when_behind, read_in_bulk
from rumorwatch.worker.kafka.connection import Kafka
from rumorwatch.worker.kafka.group_join import finish_joins_within_poll, is_group_member
from rumorwatch.worker.recovery import Extent
from rumorwatch.worker.redis.store import Advance

log = logging.getLogger(__name__)

_POLL_MS = 200
_CLOSE_MS = 3000


class Batch(NamedTuple):
    records: list[Any]
    advances: list[Advance]
    oldest_at: float  # when the first of the records was produced


class _OnAssigned(ConsumerRebalanceListener):  # type: ignore[misc]
    """Runs on kafka-python's IO thread, where nothing may block."""

    def __init__(self, callback: Callable[[], None]) -> None:
        self._callback = callback

    def on_partitions_revoked(self, revoked: Collection[TopicPartition]) -> None:
        """Nothing to save: every finished batch is in Redis."""

    def on_partitions_assigned(self, assigned: Collection[TopicPartition]) -> None:
        self._callback()


class Source:
    """After a rebalance or `lose_place`, `poll` returns nothing until `resume_at` is called."""

    def __init__(
        self, kafka: Kafka, topics: Topics, group: str, batch_size: int, keep_waiting: Callable[[], bool]
    ) -> None:
        self._consumer = kafka.client(
            KafkaConsumer,
            metrics_enabled=False,
            group_id=group,
            enable_auto_commit=False,
            auto_offset_reset="none",  # a gap must be reported, not jumped
            allow_auto_create_topics=False,
            isolation_level="read_committed",
            max_poll_records=batch_size,
            fetch_max_bytes=16 * 2**20,
            fetch_max_wait_ms=_POLL_MS,
            # A session leaves idle partitions out of its replies, so their lag would stay unknown.
            enable_incremental_fetch_sessions=False,
            session_timeout_ms=10_000,
            heartbeat_interval_ms=1000,
            metadata_max_age_ms=10_000,  # how soon added partitions are noticed
        )
        self._posts_topic = topics.posts
        for topic in (topics.posts, topics.verdicts):
            self._consumer.partitions_for_topic(topic)  # or the first join assigns nothing and must be redone
        read_in_bulk(self._consumer)
        fetch_ahead_only_when_behind(self._consumer)
        finish_joins_within_poll(self._consumer, keep_waiting)
        self.offsets: dict[str, int] | None = None  # as stored in Redis; None when out of step
        self._reached: dict[str, int] = {}  # the same, as last known
        self._consumer.subscribe([topics.posts, topics.verdicts], listener=_OnAssigned(self.lose_place))

    @property
    def is_member(self) -> bool:
        return is_group_member(self._consumer)

    @property
    def partitions(self) -> dict[str, TopicPartition]:
        return {partition_name(partition): partition for partition in sorted(self._consumer.assignment())}

    def lose_place(self) -> None:
        self.offsets = None

    def extents(self) -> dict[str, Extent]:
        partitions = list(self.partitions.values())
        committed = {each: self._consumer.committed(each, timeout_ms=REQUEST_MS) or 0 for each in partitions}
        starts = ask_offsets(self._consumer.beginning_offsets, partitions)
        ends = ask_offsets(self._consumer.end_offsets, partitions)
        return {
            name: Extent(starts[name], ends[name], max(offset, self._reached.get(name, 0)))
            for name, offset in by_name(committed).items()
        }

    def ends_of(self, topic: str) -> dict[str, int]:
        partitions = [TopicPartition(topic, number) for number in self._consumer.partitions_for_topic(topic)]
        return ask_offsets(self._consumer.end_offsets, partitions)

    def resume_at(self, offsets: Mapping[str, int], paused: bool) -> None:
        """While paused, `poll` keeps the worker in its group and fetches nothing."""
        for name, partition in self.partitions.items():
            self._consumer.seek(partition, offsets[name])
        (self._consumer.pause if paused else self._consumer.resume)(*self.partitions.values())
        self.offsets = self._reached = dict(offsets)
        if offsets and not paused:
            log.info("reading", extra={"offsets": offsets})

    def poll(self, wait: bool = True) -> Batch | None:
        try:
            fetched = self._consumer.poll(_POLL_MS if wait else 1)
        except (NoOffsetForPartitionError, OffsetOutOfRangeError, LogTruncationError):
            self.lose_place()  # resuming finds the place, and reports any gap
            return None
        if not fetched or self.offsets is None:
            return None
        batch = Batch([], [], min(records[0].timestamp for records in fetched.values()) / 1000)
        for partition, records in fetched.items():
            name = partition_name(partition)
            batch.records.extend(records)
            batch.advances.append(Advance(name, self.offsets[name], records[-1].offset + 1))
        return batch

    def advance(self, batch: Batch) -> None:
        if self.offsets is not None:
            self.offsets.update({advance.partition: advance.next for advance in batch.advances})

    def commit(self) -> None:
        """Tell Kafka: tools watch the group's lag, and a new worker learns from it that Redis fell behind."""
        if offsets := self._committable():
            self._consumer.commit_async(offsets)

    def lag(self) -> dict[int, int]:
        """Of the posts topic."""
        consumer, lags = self._consumer, {}
        ends = ask_offsets(consumer.end_offsets, consumer.paused())  # no fetch tells how these grow
        for name, partition in self.partitions.items():
            end = (
                ends.get(name, consumer.highwater(partition))
                if partition.topic == self._posts_topic
                else None
            )
            if end is not None and (position := consumer.position(partition, timeout_ms=0)) is not None:
                lags[partition.partition] = max(end - position, 0)
        return lags

    def close(self) -> None:
        """Commit, and leave the group so that the others take over at once."""
        with suppress(KafkaError):
            if offsets := self._committable():
                self._consumer.commit(offsets, timeout_ms=_CLOSE_MS)
        self._consumer.close(timeout_ms=_CLOSE_MS)

    def _committable(self) -> dict[TopicPartition, OffsetAndMetadata]:
        offsets = self.offsets if self.offsets and self.is_member else {}
        return {
            partition: OffsetAndMetadata(offsets[name])
            for name, partition in self.partitions.items()
            if name in offsets
        }
