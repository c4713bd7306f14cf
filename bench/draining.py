"""Has one worker read a topic from its start, on a Redis of its own, and measures both."""

import secrets
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import psutil

from bench.mixes import Record
from bench.quix import WARM_UP_SHARE
from tests.live import COMMAND, live_worker, open_store, produce, wait_until
from tests.oracle import topic_ends
from tests.services.cluster import plain_client, redis_cluster
from tests.services.redis import local_redis

STAGES = ("poll", "decode", "score", "cases", "store", "publish")


class Run(NamedTuple):
    rate: float  # posts per CPU-second of the worker
    redis_us: float  # CPU a post, of the busiest Redis server
    redis_bytes: float  # a post, likewise
    resident_mb: float
    first_batch_s: float
    alerts: float  # raised, as a share of the posts
    stages_us: dict[str, float]  # wall time a post

    def __str__(self) -> str:
        stages = ", ".join(f"{name} {us:.1f}" for name, us in self.stages_us.items())
        return (
            f"{self.rate:,.0f} posts a CPU-second; "
            f"Redis {self.redis_us:.1f} us and {self.redis_bytes:,.0f} B a post; "
            f"{self.resident_mb:.0f} MB; first batch in {self.first_batch_s:.1f} s; {self.alerts:.2%} alert; "
            f"wall us a post: {stages}"
        )


def filled_topic(kafka: str, records: Sequence[Record], topic: str | None = None) -> str:
    topic = topic or f"posts-{secrets.token_hex(4)}"
    for start in range(0, len(records), 50_000):
        produce(kafka, topic, records[start : start + 50_000], "confluent")
    return topic


def cpu_s(pid: int) -> float:
    return sum(psutil.Process(pid).cpu_times()[:2])


def peak_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def drain(
    kafka: str,
    topic: str,
    client: str = "confluent",
    altered: str | None = None,
    sharded: bool = False,
    prepare: Callable[[Sequence[str]], None] = lambda services: None,
) -> Run:
    """`altered` names a change in `bench.altered`. `prepare` gets the options that name the services."""
    namespace, ends = f"bench-{secrets.token_hex(2)}", topic_ends(kafka, topic)
    posts = sum(ends.values())
    with ExitStack() as stack:
        if sharded:
            cluster = stack.enter_context(redis_cluster())
            url, servers = cluster.url, cluster.primaries
        else:
            servers = [stack.enter_context(local_redis('save ""'))]
            url = servers[0].url
        clients, services = (
            [*map(plain_client, servers)],
            ("--kafka", kafka, "--redis", url, "--namespace", namespace),
        )
        prepare(services)
        command = [sys.executable, "-m", "bench.altered", altered] if altered else COMMAND
        log, launched = Path(stack.enter_context(tempfile.TemporaryDirectory()), "log"), time.monotonic()
        options = (*services, "--posts-topic", topic, "--kafka-client", client)
        worker = stack.enter_context(live_worker(log, *options, command=command))
        pid, store = worker.process.pid, open_store(url, namespace)

        def stored() -> int:
            """Asked of one bucket: a scrape would cost the worker CPU, and asking all of them, Redis."""
            offsets = store.link.client.hgetall(store.buckets.keys("offsets")[0])
            return sum(int(offsets.get(partition.encode(), 0)) for partition in ends)

        def reading() -> list[float]:
            infos = [each.info("default") for each in clients]
            redis_s = [each["used_cpu_sys"] + each["used_cpu_user"] for each in infos]
            return [stored(), cpu_s(pid), *redis_s, *(each["used_memory"] for each in infos)]

        wait_until(stored, "the first batch is stored", pause_s=0.02)
        first_batch_s = time.monotonic() - launched
        wait_until(lambda: stored() >= posts * WARM_UP_SHARE, "it is warm", pause_s=0.02)
        first = reading()
        wait_until(lambda: stored() == posts, "every post is stored", timeout_s=3600, pause_s=0.1)
        wait_until(lambda: store.offsets(ends) == ends, "every bucket has them")
        timed, worker_s, *redis = (end - begin for begin, end in zip(first, reading(), strict=True))
        stages = {
            name: worker.metric("rumorwatch_stage_seconds_sum", stage=name) / posts * 1e6 for name in STAGES
        }
        return Run(
            timed / worker_s,
            max(redis[: len(clients)]) / timed * 1e6,
            max(redis[len(clients) :]) / timed,
            peak_mb(pid),
            first_batch_s,
            worker.metric("rumorwatch_alerts_total", type="raised") / posts,
            stages,
        )
