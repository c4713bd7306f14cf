"""The worker beside Quix Streams and bare kafka-python, on one real broker and the same topics.

    pip install quixstreams==3.28.1
    python -m bench.speed ARCHIVE... [--mix firehose] [--rounds 3]

For each archive and mix it fills a topic, and has each of the four read it from the start. The worker and
the keyed count take turns, since a shared machine changes speed from one minute to the next.
"""

import argparse
import os
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import psutil
import redis

from bench.mixes import MIXES
from bench.rivals import WARM_UP_SHARE
from rumorwatch.core.records.posts import Post
from rumorwatch.replay.readers import read_archive
from tests.live import live_worker, produce, wait_until
from tests.services import kafka_server, redis_server

STAGES = ("poll", "decode", "score", "store", "publish")
_SCORED_ONE_BY_ONE = 2000


class Run(NamedTuple):
    rate: float  # posts per CPU-second of the worker
    redis_share: float  # Redis's CPU, against the worker's
    redis_bytes: float  # a post
    resident_mb: float
    first_batch_s: float
    stages_us: dict[str, float]


def fill(kafka: str, topic: str, posts: Sequence[Post]) -> None:
    for start in range(0, len(posts), 50_000):
        produce(kafka, topic, posts[start : start + 50_000])


def rival_rate(name: str, kafka: str, topic: str, records: int) -> float:
    command = [sys.executable, "-m", "bench.rivals", name, kafka, topic, str(records)]
    return float(subprocess.check_output(command, env=os.environ | {"OMP_NUM_THREADS": "1"}))


def cpu_s(pid: int) -> float:
    return sum(psutil.Process(pid).cpu_times()[:2])


def run_worker(kafka: str, topic: str, posts: int) -> Run:
    """With its default options, on a Redis of its own."""
    namespace = f"bench-{secrets.token_hex(2)}"
    with redis_server() as server, tempfile.TemporaryDirectory() as scratch:
        client = redis.Redis.from_url(server.url)
        empty_bytes, launched = client.info("memory")["used_memory"], time.monotonic()
        options = ("--kafka", kafka, "--redis", server.url, "--namespace", namespace, "--posts-topic", topic)
        with live_worker(Path(scratch, "log"), *options) as worker:
            pid, offsets_key = worker.process.pid, f"{namespace}:{{{namespace}}}:offsets"

            def stored() -> int:  # asked of Redis, since a scrape would cost the worker CPU
                return sum(map(int, client.hvals(offsets_key)))

            def reading() -> tuple[float, ...]:
                info = client.info("cpu")
                return stored(), cpu_s(pid), info["used_cpu_sys"] + info["used_cpu_user"]

            wait_until(stored, "the first batch is stored", pause_s=0.01)
            first_batch_s = time.monotonic() - launched
            wait_until(lambda: stored() >= posts * WARM_UP_SHARE, "it is warm", pause_s=0.005)
            first = reading()
            wait_until(lambda: stored() == posts, "every post is stored", timeout_s=3600, pause_s=0.02)
            timed, worker_s, redis_s = (end - begin for begin, end in zip(first, reading(), strict=True))
            stages = {
                name: worker.metric("rumorwatch_stage_seconds_sum", stage=name) / posts * 1e6
                for name in STAGES
            }
            peak_kib = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]
        used_bytes = client.info("memory")["used_memory"] - empty_bytes
    return Run(
        timed / worker_s, redis_s / worker_s, used_bytes / posts, int(peak_kib) / 1024, first_batch_s, stages
    )


def compare(kafka: str, topic: str, posts: int, rounds: int) -> None:
    pairs = [
        (run_worker(kafka, topic, posts), rival_rate("quix_count", kafka, topic, posts))
        for _ in range(rounds)
    ]
    pairs.sort(key=lambda pair: pair[0].rate / pair[1])
    run, counting = pairs[rounds // 2]
    rivals = {
        "decode_only": rival_rate("decode_only", kafka, topic, posts),
        "quix_count": counting,
        "quix_models": rival_rate("quix_models", kafka, topic, _SCORED_ONE_BY_ONE),
    }
    print(f"  rumorwatch    {run.rate:8,.0f} per CPU-second, in the median round")
    for name, rate in rivals.items():
        print(f"  {name:13} {rate:8,.0f}; rumorwatch is {run.rate / rate:.2f}x")
    print("  against quix_count in each round:", *(f"{own.rate / rate:.2f}" for own, rate in pairs))
    print(f"  Redis: {run.redis_share:.2f} of the worker's CPU, {run.redis_bytes:,.0f} B a post")
    print(f"  worker: {run.resident_mb:.0f} MB, first batch after {run.first_batch_s:.1f} s")
    print(
        "  wall us a post:", ", ".join(f"{name} {us:.1f}" for name, us in run.stages_us.items()), flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archives", type=Path, nargs="+")
    parser.add_argument("--mix", choices=MIXES, action="append")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    with kafka_server() as server:
        for path in args.archives:
            source = read_archive(path).stream()
            for mix in args.mix or MIXES:
                posts, topic = MIXES[mix](source), f"posts-{secrets.token_hex(4)}"
                fill(server.address, topic, posts)
                print(f"{path.name}, {mix}: {len(posts):,} posts")
                compare(server.address, topic, len(posts), args.rounds)


if __name__ == "__main__":
    main()
