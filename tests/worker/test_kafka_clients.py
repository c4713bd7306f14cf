"""Both client libraries give the same results behind worker/kafka's interface."""

import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from threading import Event

import pytest
from kafka import KafkaAdminClient, KafkaProducer, TopicPartition
from kafka.partitioner.default import murmur2

from rumorwatch.worker.kafka.admin import Layout, create_topics
from rumorwatch.worker.kafka.broker import Publisher, TopicReader
from rumorwatch.worker.kafka.client import Group, KafkaFailure, LostPlace, TooLarge
from rumorwatch.worker.kafka.connection import Kafka
from rumorwatch.worker.records import Output
from tests.live import connect, produce, wait_until
from tests.oracle import messy_records
from tests.topics import limit_records


@pytest.fixture
def target(kafka, client):
    return Kafka([kafka], client=client)


def read_all(target, topic):
    with closing(TopicReader(target, topic)) as reader:
        return list(reader.read(reader.starts(), reader.ends()))


def test_records_keep_their_order_and_go_where_kafkas_own_client_puts_them(target, namespace):
    rng, began_ms = random.Random(0), time.time() * 1000
    outputs = [Output(namespace, rng.randbytes(n % 23) if n % 50 else None, b"%d" % n) for n in range(1000)]
    create_topics(target, {namespace: Layout(7)})
    with closing(Publisher(target)) as publisher:
        publisher.publish(outputs)
    records = read_all(target, namespace)
    assert sorted((int(each.value), each.key) for each in records) == list(enumerate(o.key for o in outputs))
    assert all(each.partition == (murmur2(each.key) & 0x7FFFFFFF) % 7 for each in records if each.key)
    assert all(began_ms - 1 <= each.timestamp <= time.time() * 1000 for each in records)
    for partition in range(7):
        numbers = [int(each.value) for each in records if each.partition == partition]
        assert numbers == sorted(numbers)


def test_a_reader_passes_markers_aborted_records_and_what_retention_took(target, kafka, namespace):
    create_topics(target, {namespace: Layout(1)})
    with connect(kafka, KafkaProducer, transactional_id=namespace, max_block_ms=60_000) as producer:
        producer.init_transactions()
        for value, commits in ((b"gone", True), (b"aborted", False), (None, True), (b"aborted", False)):
            producer.begin_transaction()
            producer.send(namespace, value, b"key").get()
            (producer.commit_transaction if commits else producer.abort_transaction)()
    with connect(kafka, KafkaAdminClient) as admin:
        admin.delete_records({TopicPartition(namespace, 0): 2})
    with closing(TopicReader(target, namespace)) as reader:
        wait_until(lambda: reader.ends() == {f"{namespace}:0": 8}, "the last marker is written")
        records = list(reader.read({f"{namespace}:0": 0}, reader.ends()))
        assert [(each.offset, each.key, each.value) for each in records] == [(4, b"key", None)]
        assert reader.offsets_at(time.time() + 60) == reader.ends()


def test_one_reader_serves_many_reads_even_if_one_is_dropped(target, namespace):
    create_topics(target, {namespace: Layout(2)})
    with closing(TopicReader(target, namespace)) as reader, closing(Publisher(target)) as publisher:
        for turn in range(3):
            starts, values = reader.ends(), [b"%d-%d" % (turn, n) for n in range(10)]
            publisher.publish(Output(namespace, value, value) for value in values)
            next(reader.read(reader.starts(), reader.ends()))
            assert sorted(each.value for each in reader.read(starts, reader.ends())) == values


def test_a_refused_record_goes_once_the_topic_takes_it_and_the_rest_go_once(target, kafka, namespace):
    other = f"{namespace}.other"
    create_topics(target, {namespace: Layout(1, {"max.message.bytes": "20000"}), other: Layout(1)})
    small = [Output(namespace, b"%d" % n, bytes(1000)) for n in range(60)]  # too large only as one batch
    large = [Output(other, b"key", b"value"), Output(namespace, b"large", bytes(30_000))]
    with closing(Publisher(target)) as publisher:
        publisher.publish(small)
        for _ in range(2):
            with pytest.raises(TooLarge, match=f"{namespace} did not take .* max.message.bytes"):
                publisher.publish(large)
        limit_records(kafka, namespace, 100_000)

        def is_taken():
            with suppress(TooLarge):  # the broker applies a setting a moment after it answers
                return not publisher.publish(large)

        wait_until(is_taken, "it is taken")
    assert [each.key for each in read_all(target, namespace)] == [each.key for each in [*small, large[1]]]
    assert len(read_all(target, other)) == 1


def test_publishing_goes_on_at_once_after_retention_has_emptied_a_partition(target, kafka, namespace):
    create_topics(target, {namespace: Layout(1)})
    with closing(Publisher(target)) as publisher, connect(kafka, KafkaAdminClient) as admin:
        deadline = time.monotonic() + 60  # the fault was a wait of two minutes
        for number in range(3):
            admin.delete_records({TopicPartition(namespace, 0): number})
            output = Output(namespace, b"key", b"%d" % number)
            publisher.publish([output], lambda: time.monotonic() < deadline)
    assert [each.value for each in read_all(target, namespace)] == [b"2"]


def test_a_missing_topic_is_a_failure_of_ours_and_is_not_created(kafka, client, namespace):
    settings = {"max_block_ms": 300, "topic_metadata_propagation_max_ms": 300}
    with closing(Publisher(Kafka([kafka], settings, client))) as publisher, pytest.raises(KafkaFailure):
        publisher.publish([Output(namespace, b"key", b"value")] * 50)


def test_members_that_work_between_short_polls_share_the_partitions(kafka, client, namespace):
    """kafka-python by itself drops a join that completes between two polls. One member always uses it."""
    create_topics(Kafka([kafka]), {namespace: Layout(4)})
    done, shares = Event(), {}

    def member(number, library):
        group = Group(namespace, [namespace], lambda: None, lambda: not done.is_set())
        with closing(Kafka([kafka], client=library).consumer(group)) as consumer:
            while not done.wait(0.05):
                consumer.read_from({})
                try:
                    consumer.poll(0.001, 10)
                except KafkaFailure:  # it was given partitions, and not yet told where to read them
                    continue
                shares[number] = consumer.assigned()

    with ThreadPoolExecutor() as pool:
        for number, library in enumerate((client, "kafka-python")):
            pool.submit(member, number, library)
        try:
            wait_until(lambda: [len(each) for each in shares.values()] == [2, 2], "each has two")
            assert len({*shares[0], *shares[1]}) == 4
        finally:
            done.set()


def test_a_member_is_given_partitions_that_are_added(kafka, client, namespace, monkeypatch):
    monkeypatch.setattr("rumorwatch.worker.kafka.python_client._LONGEST_JOIN_S", 1)
    target = Kafka([kafka], {"metadata_max_age_ms": 100, "topic_metadata_refresh_interval_ms": 100}, client)
    if client == "confluent":
        del target.settings["metadata_max_age_ms"]
    create_topics(target, {namespace: Layout(1)})
    group = Group(namespace, [namespace], lambda: None, lambda: True)
    with closing(target.consumer(group)) as consumer, connect(kafka, KafkaAdminClient) as admin:

        def assigned():
            consumer.read_from({})
            with suppress(LostPlace):
                consumer.poll(0.001, 1)
            return len(consumer.assigned()) if consumer.is_member else 0

        for total in range(1, 5):
            wait_until(lambda n=total: assigned() == n, f"it has {total}")
            admin.create_partitions({namespace: total + 1})


def test_workers_hand_over_partitions_and_give_the_replays_results(
    client, kafka, namespace, thread_worker, finish
):
    records, options = messy_records(3), ("--kafka-client", client, "--batch-size", 20)
    first = thread_worker(*options)
    produce(kafka, f"{namespace}.posts", records[:300])
    finish()
    second = thread_worker(*options)
    produce(kafka, f"{namespace}.posts", records[300:600])
    wait_until(lambda: first.partitions() == second.partitions() == 3, "they share the partitions")
    first.stop()
    produce(kafka, f"{namespace}.posts", records[600:])
    finish(records)


def test_confluent_says_how_to_get_it(kafka, command, monkeypatch):
    monkeypatch.setitem(sys.modules, "confluent_kafka", None)
    status, printed = command("alerts", "--kafka", kafka, "--kafka-client", "confluent")
    assert (status, "[fast]" in printed) == (1, True)


def test_confluent_names_a_setting_that_it_lacks(kafka, command):
    status, printed = command(
        "alerts", "--kafka", kafka, "--kafka-client=confluent", "--kafka-options=no.such=1"
    )
    assert (status, "no.such" in printed) == (1, True)
