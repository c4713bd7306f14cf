"""Reads Kafka records in bulk, where kafka-python would spend more on each than the models do.

It leaves checksums, compression and transactions to kafka-python, and changes only the loop over records, the
size of a read and the timing of a fetch. That takes private API, which tests/worker/test_bulk.py holds to the
public one.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, repeat
from typing import Any, NamedTuple

import msgspec
import numpy as np
from kafka import KafkaConsumer, TopicPartition
from kafka.consumer.fetcher import Fetcher
from kafka.errors import CorruptRecordError
from kafka.net.transport import KafkaTCPTransport
from kafka.record.default_records import DefaultRecord, DefaultRecordBatch
from numba import njit
from numpy.typing import NDArray

_WORTH_IT = 4  # records of one batch
_TIME, _OFFSET, _KEY, _VALUE = 0, 1, 2, 4  # rows of `fields`; the last two have a start and a stop
_RECEIVED_BYTES = 2**20
_receive_slowly = KafkaTCPTransport._sock_recv


class _Layout(NamedTuple):
    partition: int
    data: bytes
    fields: NDArray[np.int64]  # as `_find_fields` gives them, but with whole times and offsets


class Record(msgspec.Struct, gc=False):
    """The fields of kafka-python's `ConsumerRecord` that a worker reads. Most are seldom asked for."""

    topic: str
    value: bytes | None
    _layout: _Layout
    _column: int

    @property
    def partition(self) -> int:
        return self._layout.partition

    @property
    def timestamp(self) -> int:
        return int(self._layout.fields[_TIME, self._column])

    @property
    def offset(self) -> int:
        return int(self._layout.fields[_OFFSET, self._column])

    @property
    def key(self) -> bytes | None:
        return _cut(self._layout.data, self._layout.fields[_KEY : _KEY + 2, self._column, None])[0]


def read_in_bulk(consumer: KafkaConsumer) -> None:
    consumer._fetcher.PartitionRecords = _PartitionRecords
    KafkaTCPTransport._sock_recv = _receive_in_bulk


def fetch_ahead_only_when_behind(consumer: KafkaConsumer) -> None:
    """A fetch that is sent before a batch is worked on misses all that arrives meanwhile.

    That costs those posts a whole extra turn, and pays only while there is a backlog.
    """
    fetcher, take = consumer._fetcher, consumer._fetcher.fetched_records

    def fetched_records(*args: Any, **options: Any) -> tuple[dict[TopicPartition, list[Any]], bool]:
        records, has_more = take(*args, **options)
        is_behind = any((consumer.highwater(each) or 0) > own[-1].offset + 1 for each, own in records.items())
        return records, has_more or bool(records and not is_behind)  # with more, it sends no fetch

    fetcher.fetched_records = fetched_records


def _receive_in_bulk(transport: Any) -> tuple[bytes, Exception | None]:
    """kafka-python asks a socket for 4 KB at a time, and waits its turn for the interpreter after each."""
    with suppress(OSError, AttributeError):  # a closed transport has no socket
        if data := transport._sock.recv(_RECEIVED_BYTES):
            return data, None
    return _receive_slowly(transport)  # type: ignore[no-any-return]  # it knows what the failures mean


class _WholeBatch(DefaultRecordBatch):  # type: ignore[misc]
    """Passes through kafka-python's loop as one record, whose value is a list that holds the batch."""

    __slots__ = ()

    def __iter__(self) -> Iterator[Any]:
        yield DefaultRecord(0, self.last_offset, 0, 0, None, [self], [])

    def records(self, of: TopicPartition) -> Iterator[Record]:
        self._maybe_uncompress()
        data, count = bytes(self._buffer), self.records_count
        fields = np.empty((6, min(count, len(data))), np.int64)
        if count > len(data) or not _find_fields(np.frombuffer(data, np.uint8), self._pos, fields):
            raise CorruptRecordError(f"the batch at offset {self.base_offset} of {of} is malformed")
        fields[_TIME] += self.first_timestamp
        fields[_OFFSET] += self.base_offset
        if self.timestamp_type == self.LOG_APPEND_TIME:
            fields[_TIME] = self.max_timestamp
        layout = _Layout(of.partition, data, fields)
        return map(Record, repeat(of.topic), _cut(data, fields[_VALUE:]), repeat(layout), range(count))


def _cut(data: bytes, spans: NDArray[np.int64]) -> list[bytes | None]:
    return [data[start:stop] if start <= stop else None for start, stop in zip(*spans.tolist(), strict=True)]


class _Batches:
    def __init__(self, batches: Any) -> None:
        self._batches = batches

    def next_batch(self) -> Any:
        batch = self._batches.next_batch()
        if (
            type(batch) is DefaultRecordBatch
            and batch.records_count >= _WORTH_IT
            and not batch.is_control_batch
        ):
            batch.__class__ = _WholeBatch
        return batch


class _PartitionRecords(Fetcher.PartitionRecords):  # type: ignore[misc]
    def _unpack_records(self, partition: TopicPartition, batches: Any, *_deserializers: Any) -> Iterator[Any]:
        return chain.from_iterable(
            found.value[0].records(partition) if isinstance(found.value, list) else [found]
            for found in super()._unpack_records(partition, _Batches(batches), None, None)
        )

    def take(self, most: int | None = None) -> list[Any]:
        records: list[Any] = super().take(most)
        if records and self.record_iterator:  # it may have stopped within a batch
            self.next_fetch_offset = records[-1].offset + 1
        return records


@njit(cache=True)
def _varint(data: NDArray[np.uint8], at: int) -> tuple[int, int]:
    """The number at `at`, and where the next starts. Past the end of the data, that is past its end too."""
    raw = shift = 0
    while 0 <= at < len(data) and shift < 63:
        byte = int(data[at])
        raw, shift, at = raw | (byte & 0x7F) << shift, shift + 7, at + 1
        if byte < 0x80:
            return (raw >> 1) ^ -(raw & 1), at
    return 0, len(data) + 1


@njit(cache=True)
def _find_fields(data: NDArray[np.uint8], at: int, fields: NDArray[np.int64]) -> bool:
    """Fills a column for each record: its time and offset deltas, and the ends of its key and value."""
    for record in range(fields.shape[1]):
        length, at = _varint(data, at)
        end = at + length
        fields[_TIME, record], at = _varint(data, at + 1)  # after the attributes
        fields[_OFFSET, record], at = _varint(data, at)
        for row in (_KEY, _VALUE):
            size, at = _varint(data, at)  # -1 for null
            fields[row, record], fields[row + 1, record] = at, at + size
            at += max(size, 0)
        if not 0 <= at < end <= len(data):
            return False
        at = end  # past the headers
    return at == len(data)
