"""Crashes and outages lose no alert and add none."""

import sys
from contextlib import closing

import pytest
import redis

from rumorwatch.core.catalogue import Catalogue
from rumorwatch.worker.broker import Publisher, create_missing_topics
from rumorwatch.worker.health import Health
from rumorwatch.worker.loop import Control, Worker
from rumorwatch.worker.metrics import Metrics
from rumorwatch.worker.options import Topics
from rumorwatch.worker.redis_store import RedisStore
from rumorwatch.worker.source import Source
from tests.live import consume, distinct_alerts, produce, published_labels, wait_until
from tests.made_up import play, stream, tiny_model
from tests.services import kafka_server, redis_server

POSTS = stream(4, events=40)


def assert_output_is_the_replays(kafka, namespace):
    expected = play(POSTS)
    assert expected.alerts
    assert distinct_alerts(consume(kafka, f"{namespace}.alerts")) == expected.alert_bytes()
    replies = {label for label in expected.labels if label[1] != "p0"}
    assert published_labels(consume(kafka, f"{namespace}.stances")) == replies


@pytest.mark.parametrize("step", ["store.write", "publisher.publish", "store.acknowledge", "source.advance"])
def test_a_crash_before_each_step(step, kafka, redis_url, namespace, start_worker, tiny_folder):
    topics, catalogue, control = Topics.of(namespace), Catalogue([tiny_model()]), Control(Health())
    create_missing_topics([kafka], topics)
    produce(kafka, topics.posts, POSTS)
    store = RedisStore.connect(redis_url, namespace)
    source = Source([kafka], topics.posts, namespace, 100, control.keep_waiting)
    with closing(source), closing(Publisher([kafka])) as publisher:
        doomed = Worker(catalogue, topics, source, store, publisher, Metrics(catalogue), control)
        part, method = step.split(".")
        calls = iter([getattr(getattr(doomed, part), method)] * 2 + [lambda *_: sys.exit("crash")])
        setattr(getattr(doomed, part), method, lambda *args: next(calls)(*args))
        with pytest.raises(SystemExit, match="crash"):
            doomed.run()

    partitions = [f"{topics.posts}:{number}" for number in range(6)]
    successor = start_worker("--model", tiny_folder)
    wait_until(
        lambda: sum(filter(None, store.offsets(partitions).values())) == len(POSTS), "all posts are stored"
    )
    assert successor.metric("rumorwatch_duplicates_total") == 0
    successor.stop()
    assert store.unpublished(partitions) == {}
    assert_output_is_the_replays(kafka, namespace)


@pytest.fixture(params=["redis", "kafka"])
def own_service(request):
    with (redis_server if request.param == "redis" else kafka_server)() as server:
        yield request.param, server


def test_an_outage_is_waited_out(own_service, kafka, namespace, start_worker, tiny_folder):
    name, server = own_service
    kafka = server.address if name == "kafka" else kafka
    worker = start_worker("--model", tiny_folder, f"--{name}", kafka if name == "kafka" else server.url)
    produce(kafka, f"{namespace}.posts", POSTS[:300])
    wait_until(lambda: worker.records_handled() == 300 and worker.is_ready(), "it has begun")
    server.stop()
    wait_until(lambda: not worker.is_ready(), "it is unready")
    assert worker.get("/healthz")[0] == 200
    server.start()
    produce(kafka, f"{namespace}.posts", POSTS[300:])
    wait_until(lambda: worker.records_handled() == len(POSTS) and worker.is_ready(), "it has resumed")
    assert worker.stop() == 0
    assert_output_is_the_replays(kafka, namespace)

    stranded = start_worker("--model", tiny_folder, f"--{name}", kafka if name == "kafka" else server.url)
    wait_until(stranded.is_ready, "another is ready")
    server.stop()
    wait_until(lambda: not stranded.is_ready(), "it is unready")
    assert stranded.stop() == 0


def test_an_emptied_redis_is_rebuilt_from_kafka(kafka, redis_url, namespace, start_worker, tiny_folder):
    worker = start_worker("--model", tiny_folder)
    produce(kafka, f"{namespace}.posts", POSTS[:300])
    wait_until(lambda: worker.records_handled() == 300, "it has begun")
    client = redis.Redis.from_url(redis_url)
    client.delete(*client.keys(f"{namespace}:*"))
    produce(kafka, f"{namespace}.posts", POSTS[300:])
    wait_until(lambda: worker.metric("rumorwatch_posts_total") == 300 + len(POSTS), "it has read all again")
    worker.stop()
    assert_output_is_the_replays(kafka, namespace)
