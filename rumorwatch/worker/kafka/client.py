"""What rumorwatch needs of a Kafka client library. python_client and confluent_client each provide it.

A partition is named "topic:number" throughout. Any method that talks to the brokers may raise `KafkaFailure`.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple, Protocol

import msgspec

from rumorwatch.worker.records import Output

REQUEST_S = 5.0
WAIT_SLICE_S = 0.25  # of a long wait, between two looks at whether to stop
FETCH_WAIT_MS = 200
BATCH_BYTES = 512 * 1024


class KafkaFailure(Exception):
    """Kafka did not do what was asked. It may at a later try."""


class Unreachable(KafkaFailure):
    """No broker let the client in."""


class BadSettings(KafkaFailure):
    """The client library refused its settings."""


class Refused(KafkaFailure):
    """A broker answered, and said no."""


class Denied(Refused):
    """The login lacks a right."""


class TooLarge(Refused):
    """A record, or a batch of them, is past the topic's max.message.bytes."""


class LostPlace(KafkaFailure):
    """A partition does not hold the offset that was to be read next."""


class GaveUp(Exception):
    """A wait for Kafka was ended because the process is stopping."""


class Record(msgspec.Struct, gc=False):
    topic: str
    partition: int
    offset: int
    timestamp: int  # in milliseconds since 1970
    key: bytes | None
    value: bytes | None


class Fetched(NamedTuple):
    records: list[Record]
    # The next offset of partitions that may have moved. It passes transaction markers and aborted records.
    positions: dict[str, int]


class Group(NamedTuple):
    """How a consumer shares its topics with others. Both callbacks run during `poll`."""

    name: str
    topics: list[str]
    on_rebalance: Callable[[], None]  # what is polled from then until `read_from` must be thrown away
    keep_waiting: Callable[[], bool]  # asked during a long join; False raises `GaveUp`


class Consumer(Protocol):
    """Reads committed records only, and never jumps a gap: `poll` raises `LostPlace` instead."""

    @property
    def is_member(self) -> bool: ...

    def assigned(self) -> list[str]:
        """The partitions that the group has given it."""

    def partitions_of(self, topic: str) -> list[str]:
        """Empty if there is no such topic."""

    def starts(self, partitions: Collection[str]) -> dict[str, int]: ...

    def ends(self, partitions: Collection[str]) -> dict[str, int]: ...

    def fetched_ends(self) -> dict[str, int]:
        """The ends as the latest fetches told them. It asks no broker."""

    def offsets_at(self, partitions: Collection[str], epoch_ms: int) -> dict[str, int]:
        """Of the partitions that have a record from that time or later."""

    def committed(self, partitions: Collection[str]) -> dict[str, int]:
        """Of the partitions that the group has committed."""

    def read_from(self, offsets: Mapping[str, int]) -> None:
        """Read just these partitions. With none, `poll` still keeps the consumer in its group."""

    def poll(self, timeout_s: float, most: int) -> Fetched:
        """Returns as soon as it has any record."""

    def commit(self, offsets: Mapping[str, int], wait: bool) -> None: ...

    def close(self) -> None:
        """Leaves the group, so that the others take over at once."""


class Producer(Protocol):
    """Places a record by the murmur2 hash of its key, as Kafka's own client does, and keeps a key's order."""

    failures: dict[tuple[str, bytes | None], KafkaFailure]  # by topic and key

    def send(self, outputs: Iterable[Output]) -> None: ...

    def flush(self, timeout_s: float) -> bool:
        """Whether every record has by now either arrived or been noted in `failures`."""

    def close(self) -> None: ...


def name_of(topic: str, number: int) -> str:
    return f"{topic}:{number}"


def parts_of(partition: str) -> tuple[str, int]:
    topic, _, number = partition.rpartition(":")
    return topic, int(number)
