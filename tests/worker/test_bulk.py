"""Reading and writing in bulk give what kafka-python's public API gives."""

import random
from contextlib import closing

import numpy as np
import pytest
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from kafka.errors import MessageSizeTooLargeError
from kafka.partitioner.default import murmur2

from rumorwatch.worker.kafka.broker import Publisher, create_missing_topics
from rumorwatch.worker.kafka.bulk_reading import (
    Record,
    _find_fields,
    fetch_ahead_only_when_behind,
    read_in_bulk,
)
from rumorwatch.worker.kafka.connection import Kafka
from rumorwatch.worker.records import Output
from tests.live import connect, produce, wait_until


def read(kafka, topic, partitions, bulk, start=0, at_once=500):
    with connect(
        kafka, KafkaConsumer, isolation_level="read_committed", max_poll_records=at_once
    ) as consumer:
        if bulk:
            read_in_bulk(consumer)
        consumer.assign(assigned := [TopicPartition(topic, number) for number in range(partitions)])
        for partition in assigned:
            consumer.seek(partition, start)
        ends, records = consumer.end_offsets(assigned), []
        while any(consumer.position(partition) < end for partition, end in ends.items()):
            records += [record for own in consumer.poll(200).values() for record in own]
        return records


def fields(records):
    return [
        [getattr(record, name) for name in ("topic", "partition", "offset", "timestamp", "key", "value")]
        for record in records
    ]


@pytest.mark.parametrize("compression", [None, "gzip", "zstd"])
def test_records_are_read_alike_and_aborted_ones_not_at_all(compression, kafka, namespace):
    rng = random.Random(0)
    create_missing_topics(Kafka([kafka]), [namespace], 1)
    settings = {
        "transactional_id": namespace,
        "compression_type": compression,
        "linger_ms": 500,
        "batch_size": 2**18,
    }
    with connect(kafka, KafkaProducer, max_block_ms=60_000, **settings) as producer:
        producer.init_transactions()
        for count, commits in ((200, True), (50, False), (2, True), (90, True)):
            producer.begin_transaction()
            for number in range(count):
                key = rng.choice([None, b"", rng.randbytes(200)])
                value = rng.choice(
                    [b"", rng.randbytes(rng.randrange(3000)), None if key is not None else b"v"]
                )
                headers = [("header", b"x" * number)] * (number % 3)
                producer.send(namespace, value, key, headers, timestamp_ms=4 * 10**12 - rng.randrange(10**11))
            producer.flush()
            (producer.commit_transaction if commits else producer.abort_transaction)()
    for start, at_once in ((0, 500), (37, 7)):
        bulk, plain = (read(kafka, namespace, 1, each, start, at_once) for each in (True, False))
        assert fields(bulk) == fields(plain)
        assert (len(bulk), type(bulk[0])) == (292 - start, Record)


def test_a_fetch_is_sent_ahead_only_while_there_is_a_backlog(kafka, namespace):
    create_missing_topics(Kafka([kafka]), [namespace], 1)
    partition, asked = TopicPartition(namespace, 0), []
    for _ in range(2):  # a fetch brings one of these
        produce(kafka, namespace, [(b"key", bytes(200))] * 30)
    with connect(kafka, KafkaConsumer, max_partition_fetch_bytes=7000) as consumer:
        read_in_bulk(consumer)
        fetch_ahead_only_when_behind(consumer)
        consumer.assign([partition])
        consumer.seek(partition, 0)
        fetcher, send = consumer._fetcher, consumer._fetcher.send_fetches
        fetcher.send_fetches = lambda: asked.append(consumer.position(partition))
        for _ in range(2):
            wait_until(lambda: fetcher._completed_fetches or not [send()], "a fetch has come")
            assert len(consumer.poll(1000)[partition]) == 30
    assert asked == [30]


def test_records_are_written_in_order_to_the_default_partitioners_partitions(kafka, namespace):
    rng = random.Random(0)
    outputs = [Output(namespace, rng.randbytes(n % 23) if n % 50 else None, b"%d" % n) for n in range(2000)]
    create_missing_topics(Kafka([kafka]), [namespace], 7)
    with closing(Publisher(Kafka([kafka]))) as publisher:
        publisher.publish(outputs)
    records = read(kafka, namespace, 7, bulk=False)
    assert sorted((int(each.value), each.key) for each in records) == [
        (n, each.key) for n, each in enumerate(outputs)
    ]
    assert all(
        each.partition == (murmur2(each.key) & 0x7FFFFFFF) % 7 for each in records if each.key is not None
    )
    for partition in range(7):
        numbers = [int(each.value) for each in records if each.partition == partition]
        assert numbers == sorted(numbers)


@pytest.mark.parametrize("compression", [None, "gzip"])
def test_a_batch_that_the_broker_finds_too_large_arrives_once_in_parts(compression, kafka, namespace):
    with connect(kafka, KafkaAdminClient) as admin:
        layout = {"num_partitions": 1, "replication_factor": 1, "configs": {"max.message.bytes": "20000"}}
        admin.create_topics({namespace: layout})
        admin.wait_for_topics([namespace])
    rng = random.Random(0)
    outputs = [Output(namespace, b"key", rng.randbytes(1000) if n % 9 else None) for n in range(150)]
    with closing(Publisher(Kafka([kafka], {"compression_type": compression}))) as publisher:
        publisher.publish(outputs)
        assert [each.value for each in read(kafka, namespace, 1, False)] == [each.value for each in outputs]
        with pytest.raises(MessageSizeTooLargeError):
            publisher.publish([*outputs[:30], Output(namespace, b"key", rng.randbytes(30_000))])


def test_a_malformed_batch_never_points_outside_itself():
    rng, sound = random.Random(0), bytes([16, 0, 0, 0, 2, 107, 2, 118, 0]) * 3
    found = np.empty((6, 3), np.int64)
    assert _find_fields(np.frombuffer(sound, np.uint8), 0, found)
    for _ in range(5000):
        at = rng.randrange(len(sound))
        data = sound[:at] + rng.choice([rng.randbytes(1), b"\xff" * 8 + b"\x7e"]) + sound[at + 1 :]
        if _find_fields(np.frombuffer(data, np.uint8), 0, found):
            assert found[2::2].min() >= 0
            assert found[2:].max() <= len(data)
