"""Whether one worker's cost per post and its memory stay flat under floods, through real Kafka and Redis.

    python -m bench.floods [--posts 1000000]

The posts are made up. Each figure is compared with an earlier one of the same run.
"""

import argparse
import random
import tempfile
import time
from pathlib import Path

import psutil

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


def replies(event: str, numbers: range, parent=lambda number: "p0"):
    return [post(f"p{n}", parent(n), n / 100, words(), event, author_id=f"u{n}") for n in numbers]


class Bench:
    def __init__(self, kafka: str, redis_url: str, namespace: str, worker) -> None:
        self.kafka, self.topic, self.worker = kafka, f"{namespace}.posts", worker
        self.store, self.process = open_store(redis_url, namespace), psutil.Process(worker.process.pid)
        wait_until(worker.partitions, "it reads")

    def fill(self, posts) -> None:
        """With the worker suspended, so that it meets full batches."""
        self.process.suspend()
        produce(self.kafka, self.topic, posts)
        self.process.resume()

    def drain(self) -> None:
        ends = topic_ends(self.kafka, self.topic)
        wait_until(lambda: has_caught_up(self.store, ends), "it has caught up", timeout_s=900)

    def cpu_us(self, posts) -> float:
        before = sum(self.process.cpu_times()[:2])
        self.fill(posts)
        self.drain()
        return (sum(self.process.cpu_times()[:2]) - before) / len(posts) * 1e6

    def resident_mb(self) -> float:
        return self.process.memory_info().rss / 1e6

    def wait_of_another_event_s(self, name: str) -> float:
        """Until 8 of 12 new events are scored: some share the flooded partition, and queue there."""
        events = [f"{name}{n}" for n in range(12)]
        produce(self.kafka, self.topic, [post("p0", event=event) for event in events])
        started, asked = time.monotonic(), dict.fromkeys(events, ())
        wait_until(lambda: sum(map(bool, self.store.read(asked))) >= 8, "they are scored")
        return time.monotonic() - started


def compare(name: str, figures: list[float], unit: str) -> None:
    print(
        f"{name:42} {figures[0]:7.1f} then {figures[-1]:7.1f} {unit} ({figures[-1] / figures[0]:.2f}x)",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, default=1_000_000)
    total = parser.parse_args().posts
    parts = [range(start, start + total // PARTS) for start in range(1, total, total // PARTS)]

    with kafka_server() as kafka, redis_server() as redis, tempfile.TemporaryDirectory() as scratch:
        services = ("--kafka", kafka.address, "--redis", redis.url)
        # A suspended worker sends no heartbeats.
        options = (*services, "--kafka-options", "session_timeout_ms=25000")

        with live_worker(Path(scratch, "quiet"), *options, "--namespace=quiet", "--state-ttl=20s") as worker:
            bench, resident = Bench(kafka.address, redis.url, "quiet", worker), []
            for part in parts:
                bench.cpu_us([post("p0", text=words(), event=f"e{n}", language="en") for n in part])
                resident.append(bench.resident_mb())
            compare(f"resident over {total:,} quiet events", resident, "MB")
            time.sleep(25)
            left = sum(map(len, bench.store.pages_of_events()))
            print(f"{'events left 25 s later':42} {left:7}")

        with live_worker(Path(scratch, "live"), *options, "--namespace=live") as worker:
            bench, cost_at, live = Bench(kafka.address, redis.url, "live", worker), {}, 0
            for events in (total // 50, total // 10, total // 5, total):
                for start in range(live, events, total // PARTS):
                    new = range(start, min(start + total // PARTS, events))
                    bench.cpu_us([post("p0", text=words(), event=f"e{n}", language="en") for n in new])
                numbers = range(events, events + total // 20)
                answers = [replies(f"e{rng.randrange(events)}", range(n, n + 1))[0] for n in numbers]
                cost_at[events], live = bench.cpu_us(answers), events
            for few in (total // 50, total // 10):
                costs = [cost_at[few], cost_at[10 * few]]
                compare(f"CPU a reply among {few:,} and {10 * few:,} events", costs, "us")
            bench.store.link.client.flushall()

        with live_worker(Path(scratch, "viral"), *options) as worker:
            bench = Bench(kafka.address, redis.url, "rumorwatch", worker)
            bench.cpu_us([post("p0", event="viral"), post("p0", event="chain")])
            links = [range(start, start + CHAIN // 4) for start in range(1, CHAIN, CHAIN // 4)]
            costs = [bench.cpu_us(replies("chain", part, lambda n: f"p{n - 1}")) for part in links]
            compare(f"CPU a post along a chain {CHAIN:,} deep", costs, "us")

            # Reply 1,000 or so, of many events in turn, since one alone is too quick to time.
            young = [f"young{n}" for n in range(total // PARTS // 1000)]
            bench.cpu_us(
                [
                    each
                    for event in young
                    for each in (post("p0", event=event), *replies(event, range(1, 500)))
                ]
            )
            young_us = bench.cpu_us([each for event in young for each in replies(event, range(500, 1500))])
            costs, deletions, resident = [young_us], [], []
            for part in parts:
                costs.append(bench.cpu_us(replies("viral", part)))
                deletions.append(bench.cpu_us([Deletion(f"p{n}", "viral") for n in part[::10]]))
                resident.append(bench.resident_mb())
            compare(f"CPU at reply 1,000 and at {total:,}", costs, "us")
            compare("CPU a deletion in it", deletions, "us")
            compare("resident meanwhile", resident, "MB")

            calm_s = bench.wait_of_another_event_s("calm")
            bench.fill(replies("viral", range(total + 1, total + total // 5)))
            busy_s = bench.wait_of_another_event_s("busy")
            print(f"{'wait of other events, calm then flooded':42} {calm_s:7.1f} then {busy_s:7.1f} s")
            bench.drain()

            started = time.monotonic()
            assert rumorwatch("event", "viral", "--redis", redis.url).returncode == 0
            print(f"{'event':42} {time.monotonic() - started:7.1f} s")
            for target in (("post", "p2", "--event=viral"), ("author", "u3")):
                started = time.monotonic()
                assert "Erased" in rumorwatch("erase", *target, *services).stdout
                print(f"{'erase ' + target[0]:42} {time.monotonic() - started:7.1f} s")
            assert worker.stop() == 0

        save_model(tiny_model(), Path(scratch))
        with live_worker(Path(scratch, "changed"), *options, "--model", scratch) as worker:
            bench = Bench(kafka.address, redis.url, "rumorwatch", worker)
            seconds = bench.cpu_us([post("last", "p0", 1e5, event="viral")]) / 1e6
            peak_mb = (
                int(Path(f"/proc/{worker.process.pid}/status").read_text().split("VmHWM:")[1].split()[0])
                / 1e3
            )
            print(
                f"{'scoring it again for a new model':42} {seconds:7.1f} CPU s, {peak_mb:.0f} MB at the peak"
            )


if __name__ == "__main__":
    main()
