"""Creating topics, publishing to them and reading them outside the consumer group."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing

from rumorwatch.core.errors import UserError
from rumorwatch.settings.topics import Topics
from rumorwatch.settings.worker import DEFAULT_PARTITIONS
from rumorwatch.worker.kafka.admin import Layout, create_topics
from rumorwatch.worker.kafka.client import (
    BATCH_BYTES,
    WAIT_SLICE_S,
    GaveUp,
    KafkaFailure,
    LostPlace,
    Producer,
    Record,
    TooLarge,
    name_of,
    parts_of,
)
from rumorwatch.worker.kafka.connection import Kafka
from rumorwatch.worker.records import Output

_COMPACTED_DAILY = {
    "cleanup.policy": "compact",
    "segment.ms": "86400000",
    "max.compaction.lag.ms": "86400000",
}
_READ_AT_ONCE = 2000
_PATIENCE_S = 20


def create_missing_topics(
    kafka: Kafka, names: Iterable[str], partitions: int = DEFAULT_PARTITIONS, only: str | None = None
) -> None:
    layouts = dict.fromkeys(names, Layout(partitions))
    if isinstance(names, Topics):  # these must last, since Redis is rebuilt from them
        lasting = {
            "cases": Layout(1, _COMPACTED_DAILY),  # an erased case must not linger
            "erasures": Layout(1, {"cleanup.policy": "compact"}),
            "verdicts": Layout(partitions, {"retention.ms": "-1"}),
        }
        layouts |= {name: lasting[role] for role, name in names._asdict().items() if role in lasting}
    create_topics(kafka, {only: layouts[only]} if only else layouts)


def partition_name(record: Record) -> str:
    return name_of(record.topic, record.partition)


class Publisher:
    def __init__(self, kafka: Kafka) -> None:
        self._kafka = kafka
        self._producer: Producer | None = kafka.producer(BATCH_BYTES)
        self._failed: list[Output] = []  # the outputs of the last call, if it failed
        self._unsent: list[Output] = []  # those of them that must go again

    def publish(self, outputs: Iterable[Output], keep_waiting: Callable[[], bool] = lambda: True) -> None:
        """Block until the brokers have every record. Raises `KafkaFailure`, or `GaveUp`.

        After a failure, call it again with the same outputs. What has arrived is then not sent twice, so a
        topic that refuses for hours does not flood the others.
        """
        outputs = list(outputs)
        if outputs != self._failed:
            self._failed, self._unsent = outputs, outputs
        producer, self._producer = self._producer or self._kafka.producer(BATCH_BYTES), None
        try:
            self._send(producer, keep_waiting)
        except BaseException as error:
            producer.close()  # some failures break a producer for good
            if not isinstance(error, TooLarge):
                raise
            with closing(self._kafka.producer(batch_bytes=1)) as unbatched:  # each record may fit by itself
                self._send(unbatched, keep_waiting)
        else:
            self._producer = producer
        self._failed, self._unsent = [], []

    def close(self) -> None:
        if self._producer:
            self._producer.close()

    def _send(self, producer: Producer, keep_waiting: Callable[[], bool]) -> None:
        producer.send(self._unsent)
        while not producer.flush(WAIT_SLICE_S):
            if not keep_waiting():
                raise GaveUp
        if failures := producer.failures:
            # All records of a key go again, so that its last one stays the last.
            self._unsent = [each for each in self._unsent if (each.topic, each.key) in failures]
            (topic, _), failure = next(iter(failures.items()))
            remedy = "; raise its max.message.bytes" if isinstance(failure, TooLarge) else ""
            raise type(failure)(f"{topic} did not take a record ({failure}){remedy}")


class TopicReader:
    """Joins no group, so it disturbs no other subscriber. Offsets are by partition name."""

    def __init__(self, kafka: Kafka, topic: str) -> None:
        self._consumer, self._topic = kafka.consumer(), topic
        try:
            if not self._partitions():
                raise UserError(
                    f"there is no topic {topic}; start `rumorwatch run` first, or check --namespace"
                )
        except BaseException:
            self.close()
            raise

    def starts(self) -> dict[str, int]:
        return self._consumer.starts(self._partitions())

    def ends(self) -> dict[str, int]:
        return self._consumer.ends(self._partitions())

    def offsets_at(self, epoch_s: float) -> dict[str, int]:
        return self.ends() | self._consumer.offsets_at(self._partitions(), max(round(epoch_s * 1000), 0))

    def read(self, starts: Mapping[str, int], ends: Mapping[str, int] | None) -> Iterator[Record]:
        """Records, up to `ends` or for ever. Raises `KafkaFailure` if the ends cannot be reached."""

        def unfinished(positions: Mapping[str, int]) -> dict[str, int]:
            return {name: at for name, at in positions.items() if ends is None or at < ends.get(name, 0)}

        positions = unfinished({name: at for name, at in starts.items() if parts_of(name)[0] == self._topic})
        self._consumer.read_from(positions)
        heard_at = time.monotonic()
        while positions:
            try:
                records, moved = self._consumer.poll(WAIT_SLICE_S, _READ_AT_ONCE)
            except LostPlace:  # retention has passed it, or the topic was made anew
                firsts, lasts = self.starts(), self.ends()
                positions = unfinished(
                    {
                        name: at if firsts[name] <= at <= lasts[name] else firsts[name]
                        for name, at in positions.items()
                    }
                )
                self._consumer.read_from(positions)
                continue
            yield from (each for each in records if ends is None or each.offset < ends[partition_name(each)])
            before, positions = (
                positions,
                unfinished({name: moved.get(name, at) for name, at in positions.items()}),
            )
            if positions != before:
                heard_at = time.monotonic()
            elif ends is not None and time.monotonic() - heard_at > _PATIENCE_S:
                raise KafkaFailure("the brokers stopped answering")
        self._consumer.read_from({})  # a fetch that waits for records would hold up the next question

    def close(self) -> None:
        self._consumer.close()

    def _partitions(self) -> list[str]:
        return self._consumer.partitions_of(self._topic)
