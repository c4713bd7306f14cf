"""Kafka and Redis go away, fill up or come back with less."""

import pytest
import redis
from kafka import KafkaAdminClient, TopicPartition

from rumorwatch.worker.recovery import Extent, resumption
from tests.live import all_of_redis, connect, keys_of, produce, wait_until
from tests.made_up import post, stream
from tests.oracle import messy_records, topic_ends
from tests.services import kafka_server, redis_server
from tests.services.proxy import tcp_proxy
from tests.services.server import HOST

RECORDS = messy_records(4)
GERMAN = "Die Brücke ist seit heute Morgen gesperrt"  # which no model here scores


@pytest.fixture
def own_redis():
    with redis_server() as server:
        yield server


@pytest.fixture(params=["redis", "kafka"])
def own_service(request):
    with (redis_server if request.param == "redis" else kafka_server)() as server:
        yield request.param, server


def logged(caplog, message):
    return [record for record in caplog.records if record.getMessage().startswith(message)]


def test_an_outage_is_waited_out(own_service, kafka, redis_url, namespace, thread_worker, finish):
    name, server = own_service
    kafka, redis_url = (server.address, redis_url) if name == "kafka" else (kafka, server.url)
    worker = thread_worker("--kafka", kafka, "--redis", redis_url, "--batch-size", 10)
    produce(kafka, f"{namespace}.posts", RECORDS[:600])
    wait_until(lambda: worker.records_handled() and worker.is_ready(), "it has begun", pause_s=0.01)
    server.stop() if name == "kafka" else server.crash()
    wait_until(lambda: not worker.is_ready(), "it is unready")
    assert not worker.worker.control.health.why_dead()
    server.start()
    produce(kafka, f"{namespace}.posts", RECORDS[600:])
    finish(RECORDS, kafka, redis_url, rebuilt=name == "redis")
    wait_until(worker.is_ready, "it is ready")

    server.crash()
    wait_until(lambda: not worker.is_ready(), "it is unready")
    worker.stop()
    assert worker.error is None


@pytest.mark.parametrize("restarts", [False, True], ids=["running", "restarted"])
def test_an_older_snapshot_is_brought_up_to_date(restarts, kafka, namespace, thread_worker, finish, caplog):
    with redis_server({"appendonly": "no"}) as server:
        worker = thread_worker("--redis", server.url)
        produce(kafka, f"{namespace}.posts", RECORDS[:300])
        finish(redis_url=server.url).link.client.save()
        produce(kafka, f"{namespace}.posts", RECORDS[300:700])
        finish(redis_url=server.url)
        if restarts:
            worker.stop()
        server.crash()
        server.start()
        worker = thread_worker("--redis", server.url) if restarts else worker
        produce(kafka, f"{namespace}.posts", RECORDS[700:])
        finish(RECORDS, redis_url=server.url, rebuilt=True)
        assert worker.metric("rumorwatch_rebuilds_total") == len(logged(caplog, "Redis has lost data")) == 1
        assert worker.metric("rumorwatch_lost_records_total") == 0
        worker.stop()


def test_an_emptied_redis_is_rebuilt_and_what_retention_dropped_is_named(
    kafka, namespace, thread_worker, finish, caplog
):
    worker, topic = thread_worker("--partitions", 1), f"{namespace}.posts"
    produce(kafka, topic, [post("root", text=GERMAN, event=f"old{n}", language="de") for n in range(25)])
    produce(kafka, topic, RECORDS)
    client = finish().link.client
    with connect(kafka, KafkaAdminClient) as admin:
        admin.delete_records({TopicPartition(topic, 0): 25})
    client.delete(*client.keys(f"{namespace}:*"))
    finish(RECORDS, rebuilt=True)
    [gap] = logged(caplog, "Kafka no longer holds")
    assert (gap.partition, gap.first, gap.last, gap.records) == (f"{topic}:0", 0, 24, 25)
    assert (worker.metric("rumorwatch_rebuilds_total"), worker.metric("rumorwatch_lost_records_total")) == (
        1,
        25,
    )


def test_records_that_expired_unread_are_reported_once(kafka, namespace, thread_worker, finish, caplog):
    worker, topic = thread_worker("--partitions", 1), f"{namespace}.posts"
    produce(kafka, topic, RECORDS[:10])
    finish()
    worker.stop()
    produce(kafka, topic, RECORDS[10:50])
    with connect(kafka, KafkaAdminClient) as admin:
        admin.delete_records({TopicPartition(topic, 0): 50})
    for lost in (40, 0):
        worker = thread_worker()
        wait_until(worker.partitions, "it reads")
        assert worker.metric("rumorwatch_lost_records_total") == lost
        worker.stop()


@pytest.mark.parametrize(
    ("stored", "extent", "expected"),
    [
        (None, Extent(70, 90, 0), (70, range(0), False, False)),
        (80, Extent(70, 90, 75), (80, range(0), False, False)),
        (500, Extent(0, 9, 500), (0, range(0), False, True)),
        (None, Extent(0, 9, 500), (0, range(0), False, False)),
    ],
    ids=["a new group", "commits trail", "topic made anew", "both made anew"],
)
def test_what_is_no_loss(stored, extent, expected):
    assert resumption(stored, extent) == expected


def test_a_failover_behind_one_address_is_followed(kafka, namespace, thread_worker, finish):
    """The old primary lives on as a replica, and keeps its connections open."""
    with redis_server() as old, redis_server() as new, tcp_proxy(old.port) as proxy:
        worker = thread_worker("--redis", url := f"redis://{proxy.address}")
        produce(kafka, f"{namespace}.posts", RECORDS[:300])
        finish(redis_url=url)
        old_client, new_client = (redis.Redis.from_url(each.url) for each in (old, new))
        old_client.config_set("repl-diskless-sync-delay", 0)
        new_client.replicaof(HOST, old.port)
        wait_until(lambda: new_client.info()["master_link_status"] == "up", "the replica has it all")
        new_client.replicaof("NO", "ONE")
        old_client.replicaof(HOST, new.port)
        proxy.target = new.port
        produce(kafka, f"{namespace}.posts", RECORDS[300:])
        finish(RECORDS, redis_url=new.url)
        worker.stop()


def test_a_full_redis_holds_the_worker_back_and_loses_nothing(
    own_redis, kafka, namespace, thread_worker, finish
):
    client, records = redis.Redis.from_url(own_redis.url), messy_records(5, events=250)
    worker = thread_worker("--redis", own_redis.url, "--batch-size", 100)
    wait_until(worker.partitions, "it reads")
    client.config_set("maxmemory", client.info("memory")["used_memory"] + 3_000_000)
    produce(kafka, f"{namespace}.posts", records)
    wait_until(lambda: worker.metric("rumorwatch_retries_total", cause="redis_full") > 1, "Redis is full")
    assert "redis_full" in worker.problem()
    assert 0 < worker.records_handled() < sum(topic_ends(kafka, f"{namespace}.posts").values())
    client.config_set("maxmemory", 0)
    finish(records, redis_url=own_redis.url)
    assert worker.records_handled() == len(records)
    worker.stop()


def test_quiet_events_expire_and_leave_no_text(kafka, namespace, thread_worker, finish):
    thread_worker("--state-ttl", "1s")
    produce(kafka, f"{namespace}.posts", RECORDS)
    store = finish()
    wait_until(lambda: not keys_of(store, "*:event:*"), "the events are gone")
    left, texts = all_of_redis(store), [each.text for each in stream(4, events=40) if len(each.text) > 20]
    assert not [text for text in texts if text.encode() in left]
