"""`rumorwatch erase`, against real Kafka and Redis."""

import json
from itertools import chain

import pytest
import redis

from rumorwatch.core.engine.erasure import erasure_of
from rumorwatch.core.state.event_state import unpack_state
from rumorwatch.worker.records import erasure_record
from rumorwatch.worker.redis.ledger import SCOPES, StoredLedger
from tests.live import all_of_redis, consume, empty, keys_of, produce, wait_until
from tests.made_up import play, post
from tests.services import redis_server

POSTS = [
    post("r1", text="the bridge and the ferry", event="one", author_id="ann"),
    post("a", "r1", 10, "secret gunman", "one", author_id="mallory"),
    post("b", "r1", 20, "lovely thanks", "one", author_id="bob"),
    post("r2", text="the secret and the river", event="two:{}*", author_id="mallory"),
    post("a", "r2", 10, "why police", "two:{}*", author_id="bob"),
]


def latest_alerts(kafka, namespace):
    alerts = sorted(map(json.loads, consume(kafka, f"{namespace}.alerts")), key=lambda each: each["revision"])
    return {alert["event_id"]: alert for alert in alerts}


def settle(store):
    erasures = StoredLedger(store.buckets)

    def is_settled():
        erasures.refresh()
        is_swept = all(map(erasures.is_swept, SCOPES))
        return is_swept and not (store.unsettled() or keys_of(store, "*outbox"))

    wait_until(is_settled, "the workers have scored what is left")


@pytest.mark.parametrize(
    ("target", "gone", "said"),
    [
        (["post", "a", "--event", "one"], [1], "1 post from 1 event"),
        (["post", "a"], [1, 4], "2 posts from 2 events"),
        (["author", "mallory"], [1, 3], "2 posts from 2 events"),
        (["event", "two:{}*"], [3, 4], "2 posts from 1 event"),
    ],
    ids=["post of an event", "post", "author", "event"],
)
def test_what_is_erased_stays_gone(
    target, gone, said, kafka, namespace, services, thread_worker, finish, command
):
    worker = thread_worker("--threshold", 0)
    produce(kafka, f"{namespace}.posts", POSTS)
    store = finish()
    client, texts = store.link.client, [POSTS[index].text.encode() for index in gone]
    assert all(text in all_of_redis(store) for text in texts)
    worker.stop()

    status, printed = command("erase", *target, *services)
    assert (status, f"Erased {said}" in printed) == (0, True)
    assert not [text for text in texts if text in all_of_redis(store)]
    assert (b"mallory" in all_of_redis(store)) == (target[0] != "author")
    assert all(client.ttl(key) > 0 for key in keys_of(store, "*:event:*"))

    worker = thread_worker("--threshold", 0)
    expected = play([each for index, each in enumerate(POSTS) if index not in gone]).session.states

    def assert_as_if_never_posted():
        settle(store)
        assert not [text for text in texts if text in all_of_redis(store)]
        for stored, state in zip(store.read(dict.fromkeys(expected, ())), expected.values(), strict=True):
            found = unpack_state(stored.state)
            assert found.posts == state.posts
            assert (found.score and found.score.log_odds) == (state.score and state.score.log_odds)

    assert_as_if_never_posted()
    latest = latest_alerts(kafka, namespace)
    assert not [text for text in texts if text.decode() in str(latest)]
    assert (latest["two:{}*"]["type"] == "retracted") == (3 in gone)

    produce(kafka, f"{namespace}.posts", POSTS)
    finish()
    assert worker.metric("rumorwatch_skipped_total", reason="erased") == len(gone)
    assert_as_if_never_posted()

    empty(store)
    finish()
    assert_as_if_never_posted()


def test_an_event_that_never_alerted_leaves_no_key(
    kafka, namespace, services, thread_worker, finish, command
):
    thread_worker("--threshold", 1)
    produce(kafka, f"{namespace}.posts", POSTS)
    store = finish()
    assert command("erase", "event", "one", *services)[0] == 0
    assert list(chain(*store.pages_of_events())) == ["two:{}*"]
    assert "holds no such event" in command("erase", "event", "one", *services)[1]


def test_a_worker_finishes_an_erasure_that_only_reached_kafka(kafka, namespace, thread_worker, finish):
    worker = thread_worker()
    produce(kafka, f"{namespace}.posts", [*POSTS, *(post("p", event=f"other{n}") for n in range(1500))])
    store = finish()
    worker.stop()
    record = erasure_record(f"{namespace}.erasures", erasure_of("author", "mallory"))
    produce(kafka, record.topic, [(record.key, record.value)])
    thread_worker()
    wait_until(lambda: b"secret" not in all_of_redis(store), "it has swept")


def test_erasing_works_on_a_full_redis(kafka, namespace, services, thread_worker, finish, command):
    with redis_server() as server:
        worker = thread_worker("--redis", server.url)
        produce(kafka, f"{namespace}.posts", POSTS)
        store = finish(redis_url=server.url)
        worker.stop()
        client = redis.Redis.from_url(server.url)
        client.config_set("maxmemory", 1)
        assert command("erase", "author", "mallory", *services, "--redis", server.url)[0] == 0
        assert b"secret" not in all_of_redis(store)


def test_a_wrong_namespace_is_no_silent_success(services, command):
    status, printed = command("erase", "author", "mallory", *services)
    assert (status, "check --namespace" in printed) == (1, True)
