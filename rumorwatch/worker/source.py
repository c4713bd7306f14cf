"""The posts topic, read as a member of the consumer group. Redis, not Kafka, says where reading resumes."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from kafka import ConsumerRebalanceListener, KafkaConsumer, OffsetAndMetadata, TopicPartition
from kafka.errors import KafkaError

from rumorwatch.worker.broker import client_config
from rumorwatch.worker.group_join import finish_joins_within_poll, is_group_member
from rumorwatch.worker.redis_store import Advance

log = logging.getLogger(__name__)

_POLL_MS = 200
_CLOSE_MS = 3000


class Batch(NamedTuple):
    records: list[Any]
    advances: list[Advance]


class _OnAssigned(ConsumerRebalanceListener):  # type: ignore[misc]
    """Runs on kafka-python's IO thread, where nothing may block."""

    def __init__(self, callback: Callable[[], None]) -> None:
        self._callback = callback

    def on_partitions_revoked(self, revoked: Collection[TopicPartition]) -> None:
        """Nothing to save: every finished batch is in Redis."""

    def on_partitions_assigned(self, assigned: Collection[TopicPartition]) -> None:
        self._callback()


def _name(partition: TopicPartition) -> str:
    return f"{partition.topic}:{partition.partition}"


class Source:
    """After a rebalance or `lose_place`, `poll` returns nothing until `resume_at` is called."""

    def __init__(
        self,
        brokers: Sequence[str],
        topic: str,
        group: str,
        batch_size: int,
        keep_waiting: Callable[[], bool],
    ) -> None:
        self._consumer = KafkaConsumer(
            **client_config(brokers),
            metrics_enabled=False,
            group_id=group,
            enable_auto_commit=False,
            auto_offset_reset="earliest",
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
        self._consumer.partitions_for_topic(topic)  # or the first join assigns nothing and must be redone
        finish_joins_within_poll(self._consumer, keep_waiting)
        self.offsets: dict[str, int | None] | None = None  # as stored in Redis; None when out of step
        self._consumer.subscribe([topic], listener=_OnAssigned(self.lose_place))

    @property
    def is_member(self) -> bool:
        return is_group_member(self._consumer)

    @property
    def partitions(self) -> dict[str, TopicPartition]:
        return {_name(partition): partition for partition in sorted(self._consumer.assignment())}

    def lose_place(self) -> None:
        self.offsets = None

    def resume_at(self, offsets: Mapping[str, int | None]) -> None:
        for name, partition in self.partitions.items():
            if (offset := offsets[name]) is None:
                self._consumer.seek_to_beginning(partition)
            else:
                self._consumer.seek(partition, offset)
        self.offsets = dict(offsets)
        if offsets:
            log.info("reading", extra={"offsets": offsets})

    def poll(self) -> Batch | None:
        fetched = self._consumer.poll(_POLL_MS)
        if not fetched or self.offsets is None:
            return None
        batch = Batch([], [])
        for partition, records in fetched.items():
            name = _name(partition)
            batch.records.extend(records)
            batch.advances.append(Advance(name, self.offsets[name], records[-1].offset + 1))
        return batch

    def advance(self, batch: Batch) -> None:
        if self.offsets is not None:
            self.offsets.update({advance.partition: advance.next for advance in batch.advances})

    def commit(self) -> None:
        """Tell Kafka, for the sake of tools that watch the group's lag."""
        if offsets := self._committable():
            self._consumer.commit_async(offsets)

    def lag(self) -> dict[int, int]:
        lags = {}
        for partition in self.partitions.values():
            end = self._consumer.highwater(partition)
            if end is not None and (position := self._consumer.position(partition, timeout_ms=0)) is not None:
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
            if offsets.get(name) is not None
        }
