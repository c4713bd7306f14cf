"""Huge events, against real Kafka and Redis. bench/floods.py has the full sizes, and the timings."""

from rumorwatch.core.records.posts import encode_post
from tests.live import produce
from tests.made_up import post


def test_a_flood_costs_redis_the_same_for_each_batch_and_other_events_pass_it(
    kafka, namespace, thread_worker, finish
):
    """The first 10,000 replies are one chain."""
    flood = [post("p0", event="viral")]
    flood += [
        post(f"p{n}", f"p{n - 1}" if n <= 10_000 else "p0", n / 100, event="viral") for n in range(1, 30_000)
    ]
    others = [post("p0", event=f"other{n}") for n in range(12)]
    produce(kafka, f"{namespace}.posts", [*flood, *others])
    written = []

    def watch(worker):
        write = worker.store.write

        def watched(changes, *args, **more):
            written.extend(changes)
            return write(changes, *args, **more)

        worker.store.write = watched

    thread_worker("--batch-size", 1000, prepare=watch)
    finish([(None, encode_post(each)) for each in (*flood, *others)])
    viral = [change for change in written if change.event_id == "viral"]
    assert sum(len(change.posts) for change in viral) == len(flood)
    assert len(viral[-1].state) < len(viral[0].state) + 50
    assert sum(change.event_id != "viral" for change in written[: written.index(viral[-10])]) >= 6
