"""Reads and writes Kafka records in bulk, where kafka-python would spend more on each than the models do.

It leaves checksums, compression, transactions, retries and idempotence to kafka-python, and replaces only the
loops over records. That takes private API, which tests/worker/test_bulk.py holds to the public one.
"""

import time
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any

import msgspec
import numpy as np
from kafka import KafkaConsumer, KafkaProducer, TopicPartition
from kafka.consumer.fetcher import Fetcher
from kafka.errors import CorruptRecordError
from kafka.record.default_records import DefaultRecord, DefaultRecordBatch
from numba import njit
from numpy.typing import NDArray

from rumorwatch.worker.records import Output

_WORTH_IT = 4  # records of one batch
_MURMUR, _WORD = 0x5BD1E995, 0xFFFFFFFF


class Record(msgspec.Struct, gc=False):
    """The fields of kafka-python's `ConsumerRecord` that a worker reads."""

    topic: str
    partition: int
    offset: int
    timestamp: int
    key: bytes | None
    value: bytes | None


def read_in_bulk(consumer: KafkaConsumer) -> None:
    consumer._fetcher.PartitionRecords = _PartitionRecords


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
        fields[0] += self.first_timestamp
        fields[1] += self.base_offset
        if self.timestamp_type == self.LOG_APPEND_TIME:
            fields[0] = self.max_timestamp
        timestamps, offsets, *spans = fields.tolist()
        keys, values = (
            [data[start:stop] if start <= stop else None for start, stop in zip(*span, strict=True)]
            for span in (spans[:2], spans[2:])
        )
        return map(Record, repeat(of.topic), repeat(of.partition), offsets, timestamps, keys, values)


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
        for found in super()._unpack_records(partition, _Batches(batches), None, None):
            if isinstance(found.value, list):
                for record in found.value[0].records(partition):
                    self.next_fetch_offset = record.offset + 1
                    yield record
            else:
                yield found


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
        fields[0, record], at = _varint(data, at + 1)  # after the attributes
        fields[1, record], at = _varint(data, at)
        for row in (2, 4):
            size, at = _varint(data, at)  # -1 for null
            fields[row, record], fields[row + 1, record] = at, at + size
            at += max(size, 0)
        if not 0 <= at < end <= len(data):
            return False
        at = end  # past the headers
    return at == len(data)


def send_in_bulk(producer: KafkaProducer, outputs: Sequence[Output]) -> list[Any]:
    """As `producer.send` of each, to the same partitions. The records go out at the next `flush`."""
    keys = [key or b"" for _, key, _ in outputs]
    hashes = _murmur2(np.frombuffer(b"".join(keys), np.uint8), np.cumsum(list(map(len, keys)))).tolist()
    partitions = {
        topic: [TopicPartition(topic, number) for number in sorted(producer.partitions_for(topic))]
        for topic in {output.topic for output in outputs}
    }
    append, now_ms, futures = producer._accumulator.append, int(time.time() * 1000), []
    for (topic, key, value), hashed in zip(outputs, hashes, strict=True):
        if key is None:
            futures.append(producer.send(topic, value))
        else:
            own = partitions[topic]
            futures.append(append(own[hashed % len(own)], now_ms, key, value, [])[0])
    return futures


@njit(cache=True)
def _murmur2(data: NDArray[np.uint8], ends: NDArray[np.int64]) -> NDArray[np.int64]:
    """Of each key, as Kafka's default partitioner hashes it."""
    hashes, at = np.empty(len(ends), np.int64), 0
    for index, end in enumerate(ends):
        state = 0x9747B28C ^ (end - at)
        while at < end:
            word, size = 0, min(end - at, 4)
            for byte in range(size):
                word |= int(data[at + byte]) << 8 * byte
            at += size
            if size == 4:
                word = word * _MURMUR & _WORD
                state = (state * _MURMUR ^ (word ^ word >> 24) * _MURMUR) & _WORD
            else:
                state = (state ^ word) * _MURMUR & _WORD
        state = (state ^ state >> 13) * _MURMUR & _WORD
        hashes[index] = (state ^ state >> 15) & 0x7FFFFFFF
    return hashes
