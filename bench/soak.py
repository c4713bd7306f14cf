"""A long, seeded run of faults against real Kafka and Redis, held to the in-process replay.

    python -m bench.soak [--kills 100] [--seed 0]

Workers with the default options and models read a messy made-up stream while one fault follows another.
It exits with an error unless the alerts, labels, dead letters and stored events are exactly the replay's.
"""

import argparse
import random
import signal
import statistics
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import psutil

from rumorwatch.core.scoring.catalogue import open_catalogue
from tests.live import consume, live_worker, open_store, produce, wait_until
from tests.oracle import assert_like_replay, has_caught_up, messy_records, topic_ends
from tests.services import kafka_server, redis_server

NAMESPACE, THRESHOLD, RECORDS_A_FAULT = "soak", 0.5, 3000
OTHER_FAULTS = (
    "leave",
    "pause",
    "redis crash",
    "kafka restart",
    "older snapshot",
    "empty redis",
    "full redis",
)


class Soak:
    def __init__(self, stack: ExitStack, rng: random.Random) -> None:
        self.stack, self.rng = stack, rng
        self.kafka = stack.enter_context(kafka_server())
        self.redis = stack.enter_context(redis_server({"appendonly": "no"}))
        self.store = open_store(self.redis.url, NAMESPACE)
        self.logs, self.numbers = Path(stack.enter_context(tempfile.TemporaryDirectory())), count()
        self.witness, self.victim = self.start(), self.start()  # the witness lives through it all

    def start(self):
        options = ["--kafka", self.kafka.address, "--redis", self.redis.url, "--namespace", NAMESPACE]
        options += ["--model", "en", "--threshold", THRESHOLD, "--batch-size", self.rng.choice([7, 50, 400])]
        return self.stack.enter_context(live_worker(self.logs / f"{next(self.numbers)}.log", *options))

    def send(self, records) -> dict[str, int]:
        produce(self.kafka.address, f"{NAMESPACE}.posts", records)
        return topic_ends(self.kafka.address, f"{NAMESPACE}.posts")

    def fault(self, name: str, records) -> float | None:
        """Strikes while `records` are being read. For a kill, returns how long some partition stood still."""
        workers, client, takeover_s = (self.witness, self.victim), self.store.link.client, None
        wait_until(lambda: all(0 < each.partitions() < 6 for each in workers), "the workers share")
        if name in ("redis crash", "older snapshot"):
            client.save()
        half = len(records) // 2
        self.send(records[:half])
        time.sleep(self.rng.uniform(0, 0.3) + 3 * (name == "older snapshot"))
        if name == "kill":
            self.victim.process.kill()
            struck = time.monotonic()
            stuck, ends = self.store.offsets(ends := self.send([])), self.send(records[half:])
            self.victim = self.start()
            wait_until(
                lambda: all(
                    at != stuck[each] or at == ends[each] for each, at in self.store.offsets(ends).items()
                ),
                "every partition moves",
            )
            takeover_s = time.monotonic() - struck
        else:
            getattr(self, name.replace(" ", "_"))(lambda: self.send(records[half:]))
        ends = self.send([])
        wait_until(lambda: has_caught_up(self.store, ends), "the workers have caught up", timeout_s=900)
        return takeover_s

    def leave(self, send_rest) -> None:
        assert self.victim.stop() == 0
        send_rest()
        self.victim = self.start()

    def pause(self, send_rest) -> None:
        self.victim.process.send_signal(signal.SIGSTOP)
        send_rest()
        wait_until(lambda: self.witness.partitions() == 6, "the other has taken over")
        self.victim.process.send_signal(signal.SIGCONT)

    def redis_crash(self, send_rest) -> None:
        self.redis.crash()
        send_rest()
        self.redis.start()
        self.store = open_store(self.redis.url, NAMESPACE)

    older_snapshot = redis_crash

    def kafka_restart(self, send_rest) -> None:
        self.kafka.crash()
        time.sleep(15)  # ZooKeeper must forget it first
        self.kafka.start()
        send_rest()

    def empty_redis(self, send_rest) -> None:
        self.store.link.client.flushall()
        send_rest()

    def full_redis(self, send_rest) -> None:
        self.store.link.client.config_set("maxmemory", 1)
        send_rest()
        wait_until(lambda: not self.witness.is_ready(), "it is unready")
        self.store.link.client.config_set("maxmemory", 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rng = random.Random(args.seed)
    faults = ["kill"] * args.kills + [*OTHER_FAULTS] * max(args.kills // 50, 1)
    rng.shuffle(faults)
    records = messy_records(args.seed, events=len(faults) * RECORDS_A_FAULT // 24)
    each = -(-len(records) // len(faults))

    with ExitStack() as stack:
        soak, takeovers_s, resident = Soak(stack, rng), [], []
        for number, name in enumerate(faults):
            if seconds := soak.fault(name, records[number * each : (number + 1) * each]):
                takeovers_s.append(seconds)
            resident.append(psutil.Process(soak.witness.process.pid).memory_info().rss / 1e6)
            print(f"{number + 1:4} {name:15} {seconds or 0:5.1f} s {resident[-1]:5.0f} MB", flush=True)
        model = open_catalogue("en").detectors[0].model
        replay = assert_like_replay(
            soak.kafka.address, soak.store, NAMESPACE, records, model, THRESHOLD, rebuilt=True
        )
        sent = len(consume(soak.kafka.address, f"{NAMESPACE}.alerts"))

    quarter = max(len(resident) // 4, 1)
    print(f"faults        {dict(Counter(faults))}")
    print(f"records       {len(records):,}, all accounted for")
    print(f"alerts        {len(replay.alerts):,}, exactly the replay's; {sent:,} with those sent again")
    if takeovers_s:
        print(f"takeover      median {statistics.median(takeovers_s):.1f} s, worst {max(takeovers_s):.1f} s")
    first, last = max(resident[:quarter]), max(resident[-quarter:])
    print(f"resident MB   {first:.0f} in the first quarter, {last:.0f} in the last")


if __name__ == "__main__":
    main()
