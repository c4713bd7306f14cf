"""A worker on each client library, while Kafka refuses records, drops them or holds transactions."""

import pytest
from kafka import KafkaAdminClient, KafkaProducer, TopicPartition

from rumorwatch.worker.kafka.admin import Layout, create_topics
from rumorwatch.worker.kafka.connection import Kafka
from tests.live import connect, consume, produce, wait_until
from tests.oracle import messy_records, topic_ends
from tests.topics import limit_records

RECORDS = messy_records(7, events=12)


@pytest.fixture
def start(client, thread_worker):
    return lambda: thread_worker("--kafka-client", client, "--partitions", 1)


@pytest.fixture
def doctor(command, services, tiny_folder):
    return lambda: command("doctor", *services, "--model", tiny_folder)[1]


def drop_all(kafka, topic):
    with connect(kafka, KafkaAdminClient) as admin:
        admin.delete_records({TopicPartition(topic, 0): topic_ends(kafka, topic)[f"{topic}:0"]})


def test_a_refused_publish_is_named_and_outlasted(start, doctor, kafka, namespace, finish):
    alerts = f"{namespace}.alerts"
    create_topics(Kafka([kafka]), {alerts: Layout(1, {"max.message.bytes": "200"})})
    produce(kafka, f"{namespace}.posts", RECORDS)
    worker = start()
    wait_until(lambda: worker.metric("rumorwatch_retries_total", cause="kafka") >= 2, "it is refused twice")
    wait_until(lambda: f"{alerts} did not take a record" in worker.problem(), "/readyz says why")
    assert worker.metric("rumorwatch_lag_posts") > 0
    wait_until(lambda: "is held up by kafka" in doctor(), "the doctor says so")
    limit_records(kafka, alerts, 1_000_000)
    finish(RECORDS)
    wait_until(worker.is_ready, "it is ready")


def test_retention_emptying_the_output_topics_holds_up_nothing(start, kafka, namespace, finish):
    worker = start()
    wait_until(worker.partitions, "it reads")
    produce(kafka, f"{namespace}.posts", RECORDS)
    finish()
    for role in ("alerts", "stances"):
        drop_all(kafka, f"{namespace}.{role}")
    produce(kafka, f"{namespace}.posts", messy_records(8, events=24))
    finish()  # which gives up sooner than the two minutes that this once took
    assert consume(kafka, f"{namespace}.stances")


def test_transaction_markers_are_neither_unread_nor_lost(start, doctor, kafka, namespace, finish):
    topic, worker = f"{namespace}.posts", start()
    wait_until(worker.partitions, "it reads")

    def transact(records, commits):
        end = topic_ends(kafka, topic)[f"{topic}:0"] + len(records) + 1
        with connect(kafka, KafkaProducer, transactional_id=f"{topic}{end}", max_block_ms=60_000) as producer:
            producer.init_transactions()
            producer.begin_transaction()
            for key, value in records:
                producer.send(topic, value, key)
            producer.flush()
            (producer.commit_transaction if commits else producer.abort_transaction)()
        wait_until(lambda: topic_ends(kafka, topic) == {f"{topic}:0": end}, "its marker is written")

    transact(RECORDS, commits=True)
    transact([(b"key", b"aborted")] * 3, commits=False)
    finish(RECORDS)
    wait_until(lambda: worker.metric("rumorwatch_lag_posts") == 0, "it has no lag")
    worker.stop()
    drop_all(kafka, topic)
    transact(RECORDS[:2], commits=True)
    found = doctor()
    assert ("2 records not yet read" in found, "no longer holds" in found) == (True, False), found
    worker = start()
    finish()
    assert worker.metric("rumorwatch_lost_records_total") == 0


def test_a_paused_worker_shows_its_whole_lag_at_once_and_as_it_grows(start, kafka, namespace):
    topic, flood, worker = f"{namespace}.posts", [(b"key", b"no post")] * 2600, start()
    wait_until(worker.partitions, "it reads")
    produce(kafka, topic, flood)
    wait_until(lambda: worker.metric("rumorwatch_paused"), "it pauses", pause_s=0.001)
    assert worker.metric("rumorwatch_lag_posts") == 2600 - worker.records_handled()
    produce(kafka, topic, flood[:100])
    wait_until(lambda: worker.metric("rumorwatch_lag_posts") == 2700 - worker.records_handled(), "it grows")
