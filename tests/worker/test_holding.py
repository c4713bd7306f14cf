"""While a large event is scored for a new model, the others go on, and none of its own posts is lost."""

import threading

import pytest

from rumorwatch.core.engine.rescoring import Page, rescored_pages
from rumorwatch.core.records.posts import encode_post
from rumorwatch.core.scoring.catalogue import Catalogue
from rumorwatch.core.scoring.folder import save_model
from rumorwatch.core.state.event_state import pack_state, unpack_state
from tests.live import consume, distinct_alerts, open_store, produce, published_labels, wait_until
from tests.made_up import deletion, play, post, stream, tiny_model

LARGE = [post("p0", event="large"), *(post(f"p{n}", f"p{n // 2}", n, event="large") for n in range(1, 300))]
OTHERS = stream(3, events=8)
MORE = [post(f"p{n}", f"p{n - 1}", n, "source false", "large") for n in range(300, 304)]
FIRST, SECOND = [MORE[0], *OTHERS[:40], MORE[1]], [deletion(MORE[0]), *OTHERS[40:], *MORE[2:]]


@pytest.fixture
def may_finish(monkeypatch):
    """Until it is set, scoring again stays half done."""

    def stalling(*args):
        for number, page in enumerate(rescored_pages(*args)):
            yield page
            while number == 3 and not may_finish.is_set():
                yield Page()

    may_finish = threading.Event()
    monkeypatch.setattr("rumorwatch.core.engine.rescoring.MOST_RESCORED_IN_A_BATCH", 100)
    monkeypatch.setattr("rumorwatch.core.engine.rescoring.MAX_RUN_POSTS", 50)
    monkeypatch.setattr("rumorwatch.worker.chores.rescored_pages", stalling)
    return may_finish


@pytest.mark.parametrize("mishap", [None, "the worker leaves", "Redis loses a batch"])
def test_other_events_of_the_partition_go_on_and_all_ends_as_in_one_process(
    mishap, may_finish, thread_worker, kafka, any_redis_url, namespace, tmp_path, finish
):
    def send(entries):
        produce(kafka, f"{namespace}.posts", [(b"one partition", encode_post(each)) for each in entries])

    def start(*more):
        return thread_worker("--redis", any_redis_url, "--threshold", 0.5, *more)

    store = open_store(any_redis_url, namespace)
    save_model(tiny_model(5), tmp_path)
    send(LARGE)
    old = start()
    finish(redis_url=any_redis_url)
    old.stop()

    worker = start("--model", tmp_path)
    send(FIRST)
    wait_until(lambda: worker.records_handled() == 40, "the first others are applied")
    offsets = store.buckets.ask_all("HGETALL", "offsets")
    send(SECOND)
    wait_until(lambda: worker.records_handled() == len(OTHERS), "all others are applied")
    [large] = store.read({"large": ()})
    assert unpack_state(large.state).posts == len(LARGE)
    assert worker.metric("rumorwatch_lag_posts") >= len(FIRST)

    if mishap == "the worker leaves":
        worker.stop()
        start("--model", tmp_path)
    elif mishap:
        store.link.client.hset(store.buckets.keys("offsets")[0], mapping=offsets[0])
    may_finish.set()
    finish(redis_url=any_redis_url)
    assert worker.metric("rumorwatch_retries_total", cause="offset") == (mishap == "Redis loses a batch")

    expected = play(LARGE, threshold=0.5)
    expected.session.cases.catalogue = Catalogue([tiny_model(5)], 0.5)
    states = expected.feed([*FIRST, *SECOND]).session.states
    assert [each.state for each in store.read(dict.fromkeys(states, ()))] == [
        *map(pack_state, states.values())
    ]
    assert store.read_all_posts([*states]) == expected.session.store.read_all_posts([*states])
    assert published_labels(consume(kafka, f"{namespace}.stances")) == set(expected.reply_labels)
    assert distinct_alerts(consume(kafka, f"{namespace}.alerts"), True) == distinct_alerts(
        expected.alert_bytes().values(), True
    )


def test_an_event_that_an_erasure_touched_is_scored_in_pages_with_no_new_post(
    may_finish, thread_worker, kafka, namespace, tmp_path, finish
):
    save_model(new_model := tiny_model(5), tmp_path)
    produce(kafka, f"{namespace}.posts", LARGE)
    old = thread_worker()
    store = finish()
    old.stop()

    def state():
        return unpack_state(store.read({"large": ()})[0].state)

    store.unsettle(["large"])
    thread_worker("--model", tmp_path)
    wait_until(lambda: state().is_mixed, "it is half done")
    may_finish.set()
    wait_until(lambda: not store.unsettled(), "it is settled")
    assert (state().score.log_odds, state().untold_at) == (
        play(LARGE, new_model).score("large").log_odds,
        None,
    )
