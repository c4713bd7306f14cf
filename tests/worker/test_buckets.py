"""On a cluster a batch commits bucket by bucket, and may be stopped, or be overtaken, between any two."""

import json
import random
from contextlib import suppress
from itertools import chain, count

import pytest

from rumorwatch.core.engine.batch import score_batch
from rumorwatch.core.records.posts import Deletion, Loose, encode_post
from rumorwatch.core.scoring.catalogue import Catalogue
from rumorwatch.core.state.event_state import unpack_state
from rumorwatch.core.state.store import Conflict
from rumorwatch.core.state.stored_posts import REMOVED
from tests.core.test_threads import loose, rooted
from tests.live import consume, open_store, produce, wait_until
from tests.made_up import deletion, play, post, stream, tiny_model
from tests.oracle import BAD_VALUES, messy_records

RECORDS = messy_records(6, events=60)


class Crash(BaseException):
    pass


def crash_in_writes(store, rng, chance):
    """Each round of a write may reach only some of its buckets, and then be the last."""
    run_each = store.link.run_each

    def failing(script, calls, *more, **options):
        if script == "events/write" and rng.random() < chance():
            run_each(script, [call for call in calls if rng.random() < 0.5])
            raise Crash
        return run_each(script, calls, *more, **options)

    store.link.run_each = failing


def living_posts(store, event_ids):
    stored = zip(event_ids, store.read_all_posts(event_ids), strict=True)
    return {event_id: {id_ for id_, each in posts.items() if each != REMOVED} for event_id, posts in stored}


@pytest.mark.parametrize("seed", range(4))
def test_posts_that_name_only_their_parent_end_in_their_thread(seed, cluster_url, namespace):
    """Two workers take shuffled posts at once, and a third of their writes stop halfway."""
    rng, posts, catalogue = random.Random(seed), rooted(seed), Catalogue([tiny_model()])
    gone = rng.sample([each for each in posts if each.parent_id], 20)
    arrivals = [*map(loose, posts), *(Loose(Deletion(each.id, "")) for each in gone)]
    rng.shuffle(arrivals)
    store = open_store(cluster_url, namespace)
    crash_in_writes(store, rng, lambda: 0.2)

    def work_off(*queues):
        while any(queues):
            sizes = [rng.randint(1, 25) for _ in queues]
            batches = [score_batch(each[:n], store, catalogue) for each, n in zip(queues, sizes, strict=True)]
            for queue, size, scored in zip(queues, sizes, batches, strict=True):
                with suppress(Crash, Conflict):
                    store.write(scored.changes, notes=scored.notes)
                    del queue[:size]

    work_off(arrivals[::2], arrivals[1::2])
    answers = [post(f"re {each.id}", each.id, 1e6, event=each.event_id) for each in posts]
    work_off([*map(loose, answers)])  # each finds its thread by the note of one post

    expected = {each.event_id: set() for each in posts}
    for each in chain(posts, answers):
        expected[each.event_id] |= set() if each in gone else {each.id}
    assert living_posts(store, sorted(set(chain(*store.pages_of_events())))) == expected


def test_workers_that_die_between_buckets_give_the_replays_output(
    cluster_url, kafka, namespace, thread_worker, finish
):
    produce(kafka, f"{namespace}.posts", RECORDS)
    for seed, batch_size in enumerate((300, 40, 170)):

        def doom(worker, seed=seed):
            chances = iter([0, 0, 1] if seed == 0 else [0, 1])  # the first write is that of taking over
            crash_in_writes(worker.store, random.Random(seed), lambda: next(chances))

        doomed = thread_worker("--redis", cluster_url, "--batch-size", batch_size, prepare=doom)
        wait_until(lambda each=doomed: each.error, "it has crashed")
        assert isinstance(doomed.error, Crash)
        doomed.stop()
    worker = thread_worker("--redis", cluster_url, "--batch-size", 90)
    finish(RECORDS, redis_url=cluster_url)
    assert worker.metric("rumorwatch_rebuilds_total") == 0


@pytest.mark.parametrize("holds_cases", [True, False], ids=["the cases' shard", "another shard"])
def test_a_shard_that_comes_back_empty_is_rebuilt_alone(
    holds_cases, cluster_url, kafka, namespace, thread_worker, finish
):
    worker = thread_worker("--redis", cluster_url)
    produce(kafka, f"{namespace}.posts", RECORDS[:900])
    client = (store := finish(redis_url=cluster_url)).link.client
    home = client.get_node_from_key(store.link.prefix)
    node = next(each for each in client.get_primaries() if (each == home) == holds_cases)
    client.get_redis_connection(node).flushall()
    produce(kafka, f"{namespace}.posts", RECORDS[900:])
    finish(RECORDS, redis_url=cluster_url)
    assert worker.metric("rumorwatch_rebuilds_total") == 1
    alerts = consume(kafka, f"{namespace}.alerts")
    assert len(alerts) == len(set(alerts))


def test_a_batch_that_read_emptied_cases_is_redone(cluster_url, kafka, namespace, thread_worker, finish):
    """With its case gone, a deleted root seems to need no retraction, so the batch writes no case at all."""
    store = open_store(cluster_url, namespace)
    node_of = store.link.client.get_node_from_key
    home = node_of(store.link.prefix)
    event_id = next(each for each in map(str, range(99)) if node_of(store.buckets.key_of_event(each)) != home)
    root, batches = post("root", event=event_id), count(1)

    def empty_before_second_batch(worker):
        process = worker.steps.process

        def emptying(batch, *more):
            if batch.records and next(batches) == 2:
                store.link.client.get_redis_connection(home).flushall()
            return process(batch, *more)

        worker.steps.process = emptying

    thread_worker("--redis", cluster_url, "--threshold", 1e-6, prepare=empty_before_second_batch)
    for entry in (root, deletion(root)):
        produce(kafka, f"{namespace}.posts", [entry])
        finish(redis_url=cluster_url)
    alerts = map(json.loads, consume(kafka, f"{namespace}.alerts"))
    assert [each["type"] for each in alerts] == ["raised", "retracted"]


def test_records_with_no_key_are_counted_and_answered_once_despite_conflicts(
    cluster_url, kafka, namespace, thread_worker, finish
):
    posts = stream(2, events=6, most_replies=200)
    values = [*map(encode_post, posts)]
    values[::40] = [BAD_VALUES[1]] * len(values[::40])
    kept = [each for n, each in enumerate(posts) if n % 40]
    workers = [thread_worker("--redis", cluster_url, "--batch-size", 20) for _ in range(2)]
    wait_until(lambda: [each.partitions() for each in workers] == [3, 3], "they share")
    produce(kafka, f"{namespace}.posts", [(b"%d" % n, value) for n, value in enumerate(values)])
    store = finish(redis_url=cluster_url)

    def total(name, **labels):
        return sum(each.metric(f"rumorwatch_{name}_total", **labels) for each in workers)

    assert (total("posts"), total("duplicates")) == (len(kept), 0)
    assert len(consume(kafka, f"{namespace}.dead-letters")) == total("dead_letters") == len(values[::40])
    expected = play(kept).session.states
    stored = store.read(dict.fromkeys(expected, ()))
    assert [unpack_state(each.state).posts for each in stored] == [each.posts for each in expected.values()]
    records = map(json.loads, consume(kafka, f"{namespace}.stances"))
    labelled = [(each["event_id"], label["id"]) for each in records for label in each["labels"]]
    assert sorted(labelled) == sorted((event, id_) for event, id_, _ in play(kept).reply_labels)
