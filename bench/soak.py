"""A long, seeded run of faults against real Kafka and Redis, held to the in-process replay.

    python -m bench.soak [--cluster] [--kills 100] [--seed 0] [--model en]

Two workers read a messy made-up stream while one fault follows another. With --cluster, Redis is three
shards, each with a replica. It exits with an error unless the alerts, labels, dead letters and stored events
are exactly the replay's.
"""

import argparse
import random
import signal
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, suppress
from itertools import chain, count
from pathlib import Path

import psutil

from bench.forked_workers import SMALL_MODEL, forked_worker
from rumorwatch.core.scoring.catalogue import open_catalogue
from rumorwatch.worker.redis.link import REDIS_ERRORS
from tests.live import consume, live_worker, open_store, produce, wait_until
from tests.oracle import assert_like_replay, has_caught_up, messy_records, topic_ends
from tests.services import RedisServer, kafka_server, redis_server
from tests.services.cluster import plain_client, redis_cluster

NAMESPACE, THRESHOLD, RECORDS_A_FAULT = "soak", 0.5, 1000
SHORT_SESSION = "session_timeout_ms=3000 heartbeat_interval_ms=300"
FAULTS = ("leave", "pause", "kafka restart", "empty redis", "full redis")
FAULTS_OF_ONE_REDIS = ("redis crash", "older snapshot")
FAULTS_OF_A_CLUSTER = ("failover", "failover of the cases' shard")

Send = Callable[[], object]


class Soak:
    def __init__(self, stack: ExitStack, rng: random.Random, model: str, is_cluster: bool) -> None:
        self.stack, self.rng, self.model = stack, rng, model
        self.kafka = stack.enter_context(kafka_server())
        if is_cluster:
            cluster = stack.enter_context(redis_cluster(replicated=range(3)))
            self.url, self.servers = cluster.url, [*cluster.primaries, *cluster.replicas]
        else:
            self.servers = [stack.enter_context(redis_server({"appendonly": "no"}))]
            self.url = self.servers[0].url
        self.store = open_store(self.url, NAMESPACE)
        self.logs, self.numbers = Path(stack.enter_context(tempfile.TemporaryDirectory())), count()
        self.witness, self.victim = self.start(live_worker), self.start()  # the witness lives through it all

    def start(self, worker=forked_worker):
        options = ["--kafka", self.kafka.address, "--redis", self.url, "--namespace", NAMESPACE]
        options += ["--model", self.model, "--threshold", THRESHOLD, "--kafka-options", SHORT_SESSION]
        options += ["--batch-size", self.rng.choice([7, 50, 400] if worker is forked_worker else [400])]
        return self.stack.enter_context(worker(self.logs / f"{next(self.numbers)}.log", *options))

    def send(self, records) -> dict[str, int]:
        if records:
            produce(self.kafka.address, f"{NAMESPACE}.posts", records)
        return topic_ends(self.kafka.address, f"{NAMESPACE}.posts")

    def fault(self, name: str, records) -> float | None:
        """Strikes while `records` are being read. For a kill, returns how long some partition stood still."""
        workers, takeover_s = (self.witness, self.victim), None
        wait_until(lambda: all(0 < each.partitions() < 6 for each in workers), "they share", pause_s=0.3)
        first, rest = records[: len(records) // 2], records[len(records) // 2 :]
        if name in FAULTS_OF_ONE_REDIS:
            self.store.link.client.save()
        if name in FAULTS_OF_A_CLUSTER:
            self.failover(name != "failover", lambda: self.send(first), lambda: self.send(rest))
        elif name == "kill":
            handled = self.victim.records_handled()
            produce(self.kafka.address, f"{NAMESPACE}.posts", first)
            with suppress(TimeoutError):  # so that it dies in the middle of its work
                wait_until(lambda: self.victim.records_handled() > handled, "it works", 1, pause_s=0.02)
            time.sleep(self.rng.uniform(0, 0.05))
            takeover_s = self.kill(rest)
        else:
            self.send(first)
            time.sleep(self.rng.uniform(0, 0.3) + 3 * (name == "older snapshot"))
            getattr(self, name.replace(" ", "_"))(lambda: self.send(rest))
        ends = self.send([])
        wait_until(lambda: has_caught_up(self.store, ends), "they have caught up", 900, pause_s=0.3)
        return takeover_s

    def kill(self, rest) -> float:
        self.victim.process.kill()
        struck = time.monotonic()
        stuck, ends = self.store.offsets(self.send([])), self.send(rest)
        self.victim = self.start()

        def every_partition_moves() -> bool:
            return all(at != stuck[each] or at == ends[each] for each, at in self.store.offsets(ends).items())

        wait_until(every_partition_moves, "every partition moves")
        return time.monotonic() - struck

    def leave(self, send_rest: Send) -> None:
        assert self.victim.stop() == 0
        send_rest()
        self.victim = self.start()

    def pause(self, send_rest: Send) -> None:
        self.victim.process.send_signal(signal.SIGSTOP)
        send_rest()
        wait_until(lambda: self.witness.partitions() == 6, "the other has taken over")
        self.victim.process.send_signal(signal.SIGCONT)

    def redis_crash(self, send_rest: Send) -> None:
        self.servers[0].crash()
        send_rest()
        self.servers[0].start()
        self.store = open_store(self.url, NAMESPACE)

    older_snapshot = redis_crash

    def kafka_restart(self, send_rest: Send) -> None:
        self.kafka.crash()
        time.sleep(15)  # ZooKeeper must forget it first
        self.kafka.start()
        send_rest()

    def empty_redis(self, send_rest: Send) -> None:
        """Of a cluster, one shard."""
        plain_client(self.rng.choice(self.primaries())).flushall()
        send_rest()

    def full_redis(self, send_rest: Send) -> None:
        (client := plain_client(self.rng.choice(self.primaries()))).config_set("maxmemory", 1)
        send_rest()
        wait_until(lambda: not self.witness.is_ready(), "it is unready")
        client.config_set("maxmemory", 0)

    def failover(self, of_cases: bool, send_first: Send, send_rest: Send) -> None:
        """The replica is cut off first, so that it takes over without the primary's last writes."""
        home = self.store.link.client.get_node_from_key(self.store.link.prefix).port
        primary = self.rng.choice([each for each in self.primaries() if (each.port == home) == of_cases])
        [replica] = [
            client
            for client in map(plain_client, self.servers)
            if client.info().get("master_port") == primary.port
        ]
        wait_until(lambda: replica.info()["master_link_status"] == "up", "it has its copy")
        replica.config_set("masterauth", "none is wanted")
        replica.client_kill_filter(_type="master")
        send_first()
        time.sleep(self.rng.uniform(0.5, 1))
        primary.crash()
        send_rest()
        wait_until(lambda: replica.info()["role"] == "master", "the replica has taken over")
        replica.config_set("masterauth", "")
        primary.start()
        wait_until(lambda: plain_client(primary).info()["role"] == "slave", "the old primary follows it")

        def reopened():
            with suppress(*REDIS_ERRORS):
                (store := open_store(self.url, NAMESPACE)).offsets([])
                return store

        self.store = wait_until(reopened, "the cluster serves")

    def primaries(self) -> list[RedisServer]:
        return [each for each in self.servers if plain_client(each).info("replication")["role"] == "master"]

    def print_shares(self) -> None:
        link = self.store.link
        events = link.by_node(
            [*map(self.store.buckets.key_of_event, set(chain(*self.store.pages_of_events())))]
        )
        memory = {
            each.address: plain_client(each).info("memory")["used_memory_dataset"]
            for each in self.primaries()
        }
        for address, size in memory.items():
            share = len(events[address]) / sum(map(len, events.values()))
            cases = " and the cases" * (link.client.get_node_from_key(link.prefix).name == address)
            print(f"shard         {size / sum(memory.values()):.1%} of data: {share:.1%} of events{cases}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cluster", action="store_true")
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--model", default=SMALL_MODEL)
    args = parser.parse_args()
    rng = random.Random(args.seed)
    faults = ["kill"] * args.kills + [
        *FAULTS,
        *(FAULTS_OF_A_CLUSTER if args.cluster else FAULTS_OF_ONE_REDIS),
    ]
    rng.shuffle(faults)
    records = messy_records(args.seed, events=len(faults) * RECORDS_A_FAULT // 24)
    each, began = -(-len(records) // len(faults)), time.monotonic()

    with ExitStack() as stack:
        soak, takeovers_s, resident = Soak(stack, rng, args.model, args.cluster), [], []
        for number, name in enumerate(faults):
            if seconds := soak.fault(name, records[number * each : (number + 1) * each]):
                takeovers_s.append(seconds)
            resident.append(psutil.Process(soak.witness.process.pid).memory_info().rss / 1e6)
            print(f"{number + 1:4} {name:30} {seconds or 0:5.1f} s {resident[-1]:5.0f} MB", flush=True)
        model = open_catalogue(args.model).detectors[0].model
        replay = assert_like_replay(
            soak.kafka.address, soak.store, NAMESPACE, records, model, THRESHOLD, rebuilt=True
        )
        sent = len(consume(soak.kafka.address, f"{NAMESPACE}.alerts"))
        print(f"faults        {dict(Counter(faults))}, in {time.monotonic() - began:.0f} s")
        print(f"rebuilds      {soak.witness.metric('rumorwatch_rebuilds_total'):.0f}, as the witness saw")
        print(f"records       {len(records):,}, all accounted for")
        print(f"alerts        {len(replay.alerts):,}, exactly the replay's; {sent:,} with those sent again")
        if args.cluster:
            soak.print_shares()

    if takeovers_s:
        print(f"takeover      median {statistics.median(takeovers_s):.1f} s, worst {max(takeovers_s):.1f} s")
    quarter = max(len(resident) // 4, 1)
    first, last = max(resident[:quarter]), max(resident[-quarter:])
    print(f"resident MB   {first:.0f} in the first quarter, {last:.0f} in the last")


if __name__ == "__main__":
    main()
