"""The interface of client.py on kafka-python, the default client."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from kafka import (
    ConsumerRebalanceListener,
    KafkaConsumer,
    KafkaProducer,
    OffsetAndMetadata,
    TopicPartition,
    errors,
)
from kafka.structs import MemberState

from rumorwatch.worker.kafka import client
from rumorwatch.worker.kafka.client import REQUEST_S, WAIT_SLICE_S, Fetched, Group, KafkaFailure, Record
from rumorwatch.worker.kafka.connection import Kafka
from rumorwatch.worker.records import Output

_REQUEST_MS = REQUEST_S * 1000
_CLOSE_MS = 3000
_LONGEST_JOIN_S = 30  # a join waits 10 s for a member that has died
_DEFAULTS = {
    "client_id": "rumorwatch",
    "bootstrap_timeout_ms": _REQUEST_MS,
    "reconnect_backoff_max_ms": 2000,
}
_FAILURES: list[tuple[Any, type[KafkaFailure]]] = [
    (
        (errors.NoOffsetForPartitionError, errors.OffsetOutOfRangeError, errors.LogTruncationError),
        client.LostPlace,
    ),
    ((errors.MessageSizeTooLargeError, errors.RecordListTooLargeError), client.TooLarge),
    (errors.KafkaConfigurationError, client.BadSettings),
    (errors.AuthorizationError, client.Denied),
    (errors.RetriableError, KafkaFailure),
]


def _failure_of(error: Exception) -> KafkaFailure:
    return next((ours for theirs, ours in _FAILURES if isinstance(error, theirs)), client.Refused)(str(error))


@contextmanager
def translating_errors() -> Iterator[None]:
    try:
        yield
    except errors.KafkaError as error:
        raise _failure_of(error) from None


def open_client(kafka: Kafka, kind: Any, **preferred: Any) -> Any:
    """One of kafka-python's three clients. The user's settings win over `preferred`."""
    own = {name: value for name, value in kafka.settings.items() if name in kind.DEFAULT_CONFIG}
    with translating_errors():
        try:
            return kind(bootstrap_servers=list(kafka.brokers), **(_DEFAULTS | preferred | own))
        except errors.KafkaTimeoutError as error:
            raise client.Unreachable(str(error)) from None


def _partition(name: str) -> TopicPartition:
    return TopicPartition(*client.parts_of(name))


class _Listener(ConsumerRebalanceListener):  # type: ignore[misc]
    """Runs on kafka-python's IO thread, where nothing may block."""

    def __init__(self, callback: Callable[[], None]) -> None:
        self.is_joining = True
        self._callback = callback

    def on_partitions_revoked(self, revoked: Collection[TopicPartition]) -> None:
        self.is_joining = True

    def on_partitions_assigned(self, assigned: Collection[TopicPartition]) -> None:
        self.is_joining = False
        self._callback()


class PythonConsumer:
    def __init__(self, kafka: Kafka, group: Group | None) -> None:
        self._group = group
        self._listener = _Listener(group.on_rebalance if group else lambda: None)
        self._consumer = open_client(
            kafka,
            KafkaConsumer,
            metrics_enabled=False,
            group_id=group.name if group else None,
            enable_auto_commit=False,
            auto_offset_reset="none",
            allow_auto_create_topics=False,
            isolation_level="read_committed",
            fetch_max_bytes=16 * 2**20,
            fetch_max_wait_ms=client.FETCH_WAIT_MS,
            # A session leaves idle partitions out of its replies, so their ends would stay unknown.
            enable_incremental_fetch_sessions=False,
            session_timeout_ms=10_000,
            heartbeat_interval_ms=1000,
            metadata_max_age_ms=10_000,  # how soon added partitions are noticed
        )
        if group:
            self._subscribe(group)

    @property
    def is_member(self) -> bool:
        return not self._listener.is_joining and self._consumer.group_metadata().state == MemberState.STABLE

    def assigned(self) -> list[str]:
        return [client.name_of(*partition) for partition in sorted(self._consumer.assignment())]

    @translating_errors()
    def partitions_of(self, topic: str) -> list[str]:
        return [client.name_of(topic, each) for each in sorted(self._consumer.partitions_for_topic(topic))]

    def starts(self, partitions: Collection[str]) -> dict[str, int]:
        return self._ask(self._consumer.beginning_offsets, partitions)

    def ends(self, partitions: Collection[str]) -> dict[str, int]:
        return self._ask(self._consumer.end_offsets, partitions)

    def fetched_ends(self) -> dict[str, int]:
        ends = {client.name_of(*each): self._consumer.highwater(each) for each in self._consumer.assignment()}
        return {name: end for name, end in ends.items() if end is not None}

    @translating_errors()
    def offsets_at(self, partitions: Collection[str], epoch_ms: int) -> dict[str, int]:
        times = dict.fromkeys(map(_partition, partitions), epoch_ms)
        found = self._consumer.offsets_for_times(times, _REQUEST_MS)
        return {client.name_of(*partition): at.offset for partition, at in found.items() if at}

    @translating_errors()
    def committed(self, partitions: Collection[str]) -> dict[str, int]:
        found = {
            name: self._consumer.committed(_partition(name), timeout_ms=_REQUEST_MS) for name in partitions
        }
        return {name: offset for name, offset in found.items() if offset is not None}

    @translating_errors()
    def read_from(self, offsets: Mapping[str, int]) -> None:
        if offsets and not self._group:
            self._consumer.assign([_partition(name) for name in offsets])
        for partition in self._consumer.assignment():
            self._consumer.pause(partition)
            self._consumer.seek(partition, 0)  # `poll` raises for a partition with no position, paused or not
        for name, offset in offsets.items():
            self._consumer.seek(_partition(name), offset)
            self._consumer.resume(_partition(name))

    @translating_errors()
    def poll(self, timeout_s: float, most: int) -> Fetched:
        consumer = self._consumer
        is_ready = self.is_member or not self._group
        by_partition = consumer.poll(timeout_s * 1000, most) if is_ready else {}
        if self._group and not self.is_member:
            self._finish_joining(self._group)
            return Fetched([], {})
        records = [
            Record(each.topic, each.partition, each.offset, each.timestamp, each.key, each.value)
            for own in by_partition.values()
            for each in own
        ]
        reading = consumer.assignment() - consumer.paused()
        positions = {client.name_of(*each): consumer.position(each, timeout_ms=0) for each in reading}
        return Fetched(records, {name: at for name, at in positions.items() if at is not None})

    @translating_errors()
    def commit(self, offsets: Mapping[str, int], wait: bool) -> None:
        theirs = {_partition(name): OffsetAndMetadata(offset) for name, offset in offsets.items()}
        if wait:
            self._consumer.commit(theirs, timeout_ms=_CLOSE_MS)
        else:
            self._consumer.commit_async(theirs)

    def close(self) -> None:
        with suppress(errors.KafkaError):
            self._consumer.close(timeout_ms=_CLOSE_MS)

    @translating_errors()
    def _subscribe(self, group: Group) -> None:
        self._consumer.subscribe(group.topics, listener=self._listener)
        self._consumer.topics()  # loads their partitions, or the first join would have to be redone

    def _finish_joining(self, group: Group) -> None:
        """kafka-python throws away a join that completes between two polls, so it gets no time between them.

        If a poll ends at the wrong moment of a join for added partitions, it forgets that join altogether.
        Subscribing again is the way out of that.
        """
        began = time.monotonic()
        while not self.is_member:
            self.read_from({})
            if not group.keep_waiting():
                raise client.GaveUp
            if time.monotonic() - began > _LONGEST_JOIN_S:
                self._consumer.unsubscribe()
                self._subscribe(group)
                began = time.monotonic()
            with suppress(errors.NoOffsetForPartitionError):  # it has joined, and has no positions yet
                self._consumer.poll(WAIT_SLICE_S * 1000)
        self.read_from({})

    @translating_errors()
    def _ask(self, ask: Callable[..., Any], partitions: Collection[str]) -> dict[str, int]:
        try:
            found = ask([_partition(name) for name in partitions], _REQUEST_MS) if partitions else {}
        except KeyError as error:  # how kafka-python fails on a partition that its leader has yet to set up
            raise KafkaFailure(f"{error} has no leader") from None
        return {client.name_of(*partition): offset for partition, offset in found.items()}


class PythonProducer:
    def __init__(self, kafka: Kafka, batch_bytes: int) -> None:
        self.failures: dict[tuple[str, bytes | None], KafkaFailure] = {}
        self._pending: list[tuple[Output, Any]] = []
        self._producer = open_client(
            kafka,
            KafkaProducer,
            metrics_enabled=False,
            acks="all",
            # Its idempotent mode stalls for minutes once retention has emptied a partition. One request at a
            # time keeps the order as well, and whoever reads these topics must expect a record twice anyway.
            enable_idempotence=False,
            max_in_flight_requests_per_connection=1,
            linger_ms=1000,  # every send is flushed, so this delays nothing and only makes fuller batches
            batch_size=batch_bytes,
            max_block_ms=_REQUEST_MS,
            allow_auto_create_topics=False,
        )

    def send(self, outputs: Iterable[Output]) -> None:
        failure = None
        for output in outputs:
            if not failure:  # after one, each further record might wait just as long
                try:
                    self._pending.append(
                        (output, self._producer.send(output.topic, output.value, output.key))
                    )
                    continue
                except errors.KafkaError as error:
                    failure = _failure_of(error)
            self.failures[output.topic, output.key] = failure

    def flush(self, timeout_s: float) -> bool:
        # An UnknownError means that a batch was split, and its parts are yet to go.
        with suppress(errors.KafkaTimeoutError, errors.UnknownError):
            self._producer.flush(timeout_s)
        if not all(future.is_done for _, future in self._pending):
            return False
        for output, future in self._pending:
            if future.failed():
                self.failures[output.topic, output.key] = _failure_of(future.exception)
        self._pending.clear()
        return True

    def close(self) -> None:
        with suppress(errors.KafkaError):
            self._producer.close(timeout=1)
