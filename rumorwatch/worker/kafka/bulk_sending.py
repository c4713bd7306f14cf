"""Hands kafka-python whole batches to send, where it would spend more on each record than the models do.

It leaves checksums, compression, retries and idempotence to kafka-python, and replaces only the loop over
records. That takes private API, which tests/worker/test_bulk.py holds to the public one.
"""

import random
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from kafka import KafkaProducer, TopicPartition
from kafka.producer.producer_batch import ProducerBatch
from kafka.record.memory_records import MemoryRecordsBuilder
from kafka.record.util import encode_varint
from numba import njit
from numpy.typing import NDArray

from rumorwatch.core.records.columns import Ints, joined
from rumorwatch.worker.records import Output

_MURMUR, _WORD = 0x5BD1E995, 0xFFFFFFFF
_RECORD_FORMAT = 2
_MOST_FRAMING_BYTES = 24  # of one record


class Receipt:
    """Stands in for the future of each record of a batch, which a broker may have kafka-python split."""

    def __init__(self, batch: ProducerBatch) -> None:
        self._records: int = batch.record_count
        # Of the batch and of any parts of it. One that has been split is never done.
        self._records_by_result = Counter({batch.produce_future: self._records})
        batch._record_futures = [self] * self._records

    def rebind(self, result: Any, _index: int) -> None:
        self._records_by_result[result] += 1

    @property
    def is_done(self) -> bool:
        counts = self._records_by_result.copy()  # the sender's thread changes it
        return sum(records for result, records in counts.items() if result.is_done) == self._records

    def get(self) -> None:
        """Once it is done, raises what any of the records failed with."""
        for result in self._records_by_result:
            if result.is_done and (error_of := result.value[2]):
                raise error_of(0)


def send_in_bulk(producer: KafkaProducer, outputs: Sequence[Output]) -> list[Receipt]:
    """As `producer.send` of each, to the same partitions. The records go out at the next `flush`."""
    partitions = {topic: sorted(producer.partitions_for(topic)) for topic in {each.topic for each in outputs}}
    hashes = _murmur2(*joined([each.key or b"" for each in outputs], np.uint8)).tolist()
    by_partition: defaultdict[tuple[str, int], list[Output]] = defaultdict(list)
    for output, hashed in zip(outputs, hashes, strict=True):
        own = partitions[output.topic]
        number = random.choice(own) if output.key is None else own[hashed % len(own)]
        by_partition[output.topic, number].append(output)

    accumulator, receipts = producer._accumulator, []
    for place, records in by_partition.items():
        partition = TopicPartition(*place)
        for count, encoded in _encode_batches(records, accumulator.config["batch_size"]):
            batch = ProducerBatch(partition, _builder_of(count, encoded, accumulator.config))
            receipts.append(Receipt(batch))
            with accumulator._tp_lock(partition):
                accumulator._batches[partition].append(batch)
                accumulator._incomplete.add(batch)
    return receipts


def _encode_batches(outputs: Sequence[Output], batch_bytes: int) -> Iterator[tuple[int, bytearray]]:
    count, encoded = 0, bytearray()
    for output in outputs:
        key, value = output.key or b"", output.value or b""
        if count and len(encoded) + len(key) + len(value) + _MOST_FRAMING_BYTES > batch_bytes:
            yield count, encoded
            count, encoded = 0, bytearray()
        key_size = _varint(-1 if output.key is None else len(key))
        value_size = _varint(-1 if output.value is None else len(value))
        # No attributes, the batch's time, its offset in the batch, the key, the value and no headers.
        record = b"".join((b"\0\0", _varint(count), key_size, key, value_size, value, b"\0"))
        encoded += _varint(len(record))
        encoded += record
        count += 1
    yield count, encoded


def _builder_of(count: int, encoded: bytearray, config: dict[str, Any]) -> MemoryRecordsBuilder:
    records = MemoryRecordsBuilder(_RECORD_FORMAT, config["compression_attrs"], config["batch_size"], count)
    builder = records._builder
    builder._buffer += encoded
    builder._first_timestamp = builder._max_timestamp = int(time.time() * 1000)
    builder._num_records, builder._last_offset = count, count - 1
    return records


@lru_cache(maxsize=8192)
def _varint(number: int) -> bytes:
    encoded = bytearray()
    encode_varint(number, encoded.append)
    return bytes(encoded)


@njit(cache=True)
def _murmur2(data: NDArray[np.uint8], ends: Ints) -> Ints:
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
