"""Whether one worker's cost per post and its memory stay flat under floods, through real Kafka and Redis.

    python -m bench.floods [--posts 1000000] [--flood quiet|live|viral]

The posts are made up. Each figure is compared with an earlier one of the same run.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from bench.draining import cpu_s, peak_mb
from rumorwatch.core.records.posts import Deletion
from rumorwatch.core.scoring.folder import save_model
from tests.live import live_worker, open_store, produce, rumorwatch, wait_until
from tests.made_up import WORDS, post, tiny_model
from tests.oracle import has_caught_up, topic_ends
from tests.services import kafka_server, redis_server

CHAIN, PARTS = 10_000, 10
rng = random.Random(0)


def words() -> str:
    return " ".join(rng.choices(WORDS[:30], k=12))


def roots(numbers: range):
    """Of one everyday text, since reading a million would be all that is measured."""
    return [post("p0", text="what a lovely night", event=f"e{n}", language="en") for n in numbers]


def replies(event: str, numbers: range, parent=lambda number: "p0"):
    return [post(f"p{n}", parent(n), n / 100, words(), event, author_id=f"u{n}") for n in numbers]


def parts_of(total: int) -> list[range]:
    return [range(start, start + total // PARTS) for start in range(1, total, total // PARTS)]


class Bench:
    def __init__(self, kafka: str, redis_url: str, namespace: str, worker) -> None:
        self.kafka, self.topic, self.worker = kafka, f"{namespace}.posts", worker
        self.store, self.process = open_store(redis_url, namespace), psutil.Process(worker.process.pid)
        wait_until(worker.partitions, "it reads")

    def fill(self, posts) -> None:
        """With the worker suspended, so that it meets full batches."""
        self.process.suspend()
        produce(self.kafka, self.topic, posts, "confluent")
        self.process.resume()

    def drain(self) -> None:
        ends = topic_ends(self.kafka, self.topic)
        wait_until(lambda: has_caught_up(self.store, ends), "it has caught up", timeout_s=900)

    def cpu_us(self, posts) -> float:
        before = cpu_s(self.process.pid)
        self.fill(posts)
        self.drain()
        return (cpu_s(self.process.pid) - before) / len(posts) * 1e6

    def resident_mb(self) -> float:
        return self.process.memory_info().rss / 2**20

    def wait_of_another_event_s(self, name: str, needed: int = 8) -> float:
        """Until so many of 12 new events are scored. Some share a flooded partition, and queue there."""
        events = [f"{name}{n}" for n in range(12)]
        produce(self.kafka, self.topic, [post("p0", event=event) for event in events], "confluent")
        started, asked = time.monotonic(), dict.fromkeys(events, ())
        wait_until(lambda: sum(map(bool, self.store.read(asked))) >= needed, "they are scored", timeout_s=900)
        return time.monotonic() - started


@contextmanager
def running(kafka: str, redis_url: str, namespace: str, *options: str) -> Iterator[Bench]:
    services = ("--kafka", kafka, "--redis", redis_url, "--namespace", namespace)
    # A suspended worker sends no heartbeats.
    client = ("--kafka-client", "confluent", "--kafka-options", "session_timeout_ms=25000")
    with (
        tempfile.TemporaryDirectory() as logs,
        live_worker(Path(logs, "log"), *services, *client, *options) as worker,
    ):
        yield Bench(kafka, redis_url, namespace, worker)


def show(name: str, figure: str) -> None:
    print(f"{name:46} {figure}", flush=True)


def compare(name: str, figures: list[float], unit: str) -> None:
    show(name, f"{figures[0]:.1f} then {figures[-1]:.1f} {unit} ({figures[-1] / figures[0]:.2f}x)")


def quiet_events(kafka: str, redis_url: str, total: int) -> None:
    with running(kafka, redis_url, "quiet", "--state-ttl=20s") as bench:
        resident = []
        for part in parts_of(total):
            bench.cpu_us(roots(part))
            resident.append(bench.resident_mb())
        compare(f"resident over {total:,} quiet events", resident, "MB")
        time.sleep(25)
        show("events left 25 s later", str(sum(map(len, bench.store.pages_of_events()))))


def live_events(kafka: str, redis_url: str, total: int) -> None:
    with running(kafka, redis_url, "live") as bench:
        costs = []
        for number, part in enumerate(parts_of(total)):
            bench.cpu_us(roots(part))
            if number in (0, PARTS - 1):
                answered = rng.sample(range(1, part.stop), len(part) // 2)
                costs.append(
                    bench.cpu_us([replies(f"e{n}", range(part.stop, part.stop + 1))[0] for n in answered])
                )
        compare(f"CPU a reply among {total // PARTS:,} and {total:,} events", costs, "us")
        bench.store.link.client.flushall()


def viral_event(kafka: str, redis_url: str, total: int) -> None:
    with running(kafka, redis_url, "viral") as bench:
        bench.cpu_us([post("p0", event="viral"), post("p0", event="chain")])
        links = [range(start, start + CHAIN // 4) for start in range(1, CHAIN, CHAIN // 4)]
        costs = [bench.cpu_us(replies("chain", part, lambda n: f"p{n - 1}")) for part in links]
        compare(f"CPU a post along a chain {CHAIN:,} deep", costs, "us")

        # Reply 1,000 or so, of many events in turn, since one alone is too quick to time.
        young = [f"young{n}" for n in range(total // PARTS // 1000)]
        bench.cpu_us([post("p0", event=event) for event in young])
        bench.cpu_us([each for event in young for each in replies(event, range(1, 500))])
        young_us = bench.cpu_us([each for event in young for each in replies(event, range(500, 1500))])
        costs, deletions, resident = [young_us], [], []
        for part in parts_of(total):
            costs.append(bench.cpu_us(replies("viral", part)))
            deletions.append(bench.cpu_us([Deletion(f"p{n}", "viral") for n in part[::10]]))
            resident.append(bench.resident_mb())
        compare(f"CPU at reply 1,000 and at {total:,}", costs, "us")
        compare("CPU a deletion in it", deletions, "us")
        compare("resident meanwhile", resident, "MB")

        calm_s = bench.wait_of_another_event_s("calm")
        bench.fill(replies("viral", range(total + 1, total + total // 10)))
        busy_s = bench.wait_of_another_event_s("busy")
        show("wait of other events, calm then flooded", f"{calm_s:.1f} then {busy_s:.1f} s")
        bench.drain()

        where = ("--redis", redis_url, "--namespace", "viral")
        started = time.monotonic()
        assert rumorwatch("event", "viral", *where).returncode == 0
        show("event", f"{time.monotonic() - started:.1f} s")
        for target in (("post", "p2", "--event=viral"), ("author", "u3")):
            started = time.monotonic()
            assert "Erased" in rumorwatch("erase", *target, "--kafka", kafka, *where).stdout
            show(f"erase {target[0]}", f"{time.monotonic() - started:.1f} s")
        assert bench.worker.stop() == 0
    change_model(kafka, redis_url)


def change_model(kafka: str, redis_url: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        save_model(tiny_model(), Path(folder))
        with running(kafka, redis_url, "viral", "--model", folder) as bench:
            bench.wait_of_another_event_s("warming")
            (redis := bench.store.link.client).slowlog_reset()
            before_s, waits = cpu_s(bench.process.pid), []
            bench.fill([post("last", "p0", 1e5, event="viral")])
            while not bench.store.read({"viral": ["last"]})[0].posts:
                waits.append(bench.wait_of_another_event_s(f"meanwhile{len(waits)}-", needed=12))
                time.sleep(1)
            seconds = cpu_s(bench.process.pid) - before_s
            longest_ms = max((each["duration"] for each in redis.slowlog_get(128)), default=10_000) / 1000
            show(
                "scoring it again for a new model",
                f"{seconds:.1f} CPU s, {peak_mb(bench.process.pid):.0f} MB at the peak, "
                f"and no Redis command over {longest_ms:.0f} ms",
            )
            show("longest wait of other events meanwhile", f"{max(waits):.1f} s")


FLOODS = {"quiet": quiet_events, "live": live_events, "viral": viral_event}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, default=1_000_000)
    parser.add_argument("--flood", choices=FLOODS, action="append")
    args = parser.parse_args()
    with kafka_server() as kafka, redis_server() as redis:
        for name in args.flood or FLOODS:
            FLOODS[name](kafka.address, redis.url, args.posts)


if __name__ == "__main__":
    main()
