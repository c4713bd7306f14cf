"""Creating topics, publishing to them and reading them outside the consumer group."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from kafka.errors import KafkaTimeoutError, LeaderNotAvailableError, TopicAlreadyExistsError, UnknownError

from rumorwatch.core.errors import UserError
from rumorwatch.settings.topics import Topics
from rumorwatch.settings.worker import DEFAULT_PARTITIONS
from rumorwatch.worker.kafka.connection import Kafka
from rumorwatch.worker.records import Output

WAIT_SLICE_S = 0.25
REQUEST_MS = 5000
_MAX_REPLICAS = 3
_BULK_RECORDS = 20
_PATIENT_POLLS = 40  # of half a second each


class GaveUp(Exception):
    """A wait for Kafka was ended because the worker is stopping."""


def create_missing_topics(kafka: Kafka, names: Iterable[str], partitions: int = DEFAULT_PARTITIONS) -> None:
    layouts: dict[str, dict[str, Any]] = {name: {"num_partitions": partitions} for name in names}
    if isinstance(names, Topics):  # erasures and verdicts must be there to rebuild Redis from
        layouts[names.erasures] = {"num_partitions": 1, "configs": {"cleanup.policy": "compact"}}
        layouts[names.verdicts]["configs"] = {"retention.ms": "-1"}
    with closing(kafka.client(KafkaAdminClient)) as admin:
        missing = sorted(set(layouts) - set(admin.list_topics()))
        if not missing:
            return
        replicas = min(_MAX_REPLICAS, len(admin.describe_cluster()["brokers"]))
        for name in missing:
            with suppress(TopicAlreadyExistsError):  # another worker was quicker
                admin.create_topics({name: layouts[name] | {"replication_factor": replicas}})
        admin.wait_for_topics(missing)


def partition_name(partition: Any) -> str:
    """Of a `TopicPartition`, or of a record."""
    return f"{partition.topic}:{partition.partition}"


class Publisher:
    def __init__(self, kafka: Kafka) -> None:
        # `publish` always flushes, so lingering delays nothing and only makes fuller batches.
        self._producer = kafka.client(
            KafkaProducer,
            metrics_enabled=False,
            acks="all",
            linger_ms=1000,
            batch_size=512 * 1024,
            max_block_ms=REQUEST_MS,
            allow_auto_create_topics=False,
        )

    def publish(self, outputs: Iterable[Output], keep_waiting: Callable[[], bool] = lambda: True) -> None:
        """Block until the brokers have every record. Raises `KafkaError`, or `GaveUp`."""
        if len(outputs := list(outputs)) < _BULK_RECORDS:
            sent = [self._producer.send(each.topic, each.value, each.key) for each in outputs]
        else:
            from rumorwatch.worker.kafka.bulk_sending import (
                send_in_bulk,  # small commands do without its numba
            )

            sent = send_in_bulk(self._producer, outputs)
        while True:
            with suppress(KafkaTimeoutError, UnknownError):  # the second: a batch was split, and is yet to go
                self._producer.flush(WAIT_SLICE_S)
            if all(future.is_done for future in sent):
                break
            if not keep_waiting():
                raise GaveUp
        for future in sent:
            future.get()

    def close(self) -> None:
        with suppress(KafkaTimeoutError):
            self._producer.close(timeout=1)


class TopicReader:
    """Joins no group, so it disturbs no other subscriber. Offsets are by partition name."""

    def __init__(self, kafka: Kafka, topic: str) -> None:
        self._consumer = kafka.client(
            KafkaConsumer, allow_auto_create_topics=False, auto_offset_reset="earliest", metrics_enabled=False
        )
        if topic not in self._consumer.topics():
            self.close()
            raise UserError(f"there is no topic {topic}; start `rumorwatch run` first, or check --namespace")
        numbers = sorted(self._consumer.partitions_for_topic(topic))
        self._partitions = [TopicPartition(topic, number) for number in numbers]

    def starts(self) -> dict[str, int]:
        return ask_offsets(self._consumer.beginning_offsets, self._partitions)

    def ends(self) -> dict[str, int]:
        return ask_offsets(self._consumer.end_offsets, self._partitions)

    def offsets_at(self, epoch_s: float) -> dict[str, int]:
        times = dict.fromkeys(self._partitions, max(round(epoch_s * 1000), 0))
        found = self._consumer.offsets_for_times(times, REQUEST_MS)
        return self.ends() | {partition_name(each): at.offset for each, at in found.items() if at}

    def read(self, starts: Mapping[str, int], ends: Mapping[str, int] | None) -> Iterator[Any]:
        """Kafka records, up to `ends` or for ever. Raises `KafkaError` if the ends cannot be reached."""
        consumer, silent_polls = self._consumer, 0
        consumer.assign(self._partitions)
        for partition in self._partitions:
            consumer.seek(partition, starts[partition_name(partition)])
        while ends is None or any(
            (consumer.position(each, REQUEST_MS) or 0) < ends[partition_name(each)]
            for each in self._partitions
        ):
            fetched = consumer.poll(500)
            silent_polls = 0 if fetched else silent_polls + 1
            if ends is not None and silent_polls > _PATIENT_POLLS:
                raise KafkaTimeoutError("the brokers stopped answering")
            for partition, records in fetched.items():
                end = None if ends is None else ends[partition_name(partition)]
                yield from (record for record in records if end is None or record.offset < end)

    def close(self) -> None:
        self._consumer.close()


def ask_offsets(ask: Callable[..., Any], partitions: Collection[TopicPartition]) -> dict[str, int]:
    """`ask` is a consumer's `beginning_offsets` or `end_offsets`."""
    try:
        return by_name(ask(list(partitions), REQUEST_MS)) if partitions else {}
    except KeyError as error:  # how kafka-python fails on a partition that its leader has yet to set up
        raise LeaderNotAvailableError(str(error)) from None


def by_name(offsets: Mapping[TopicPartition, int]) -> dict[str, int]:
    return {partition_name(partition): offset for partition, offset in offsets.items()}
