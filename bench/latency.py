"""Time from producing a post until its alert is on the topic, and what a second worker adds.

    python -m bench.latency ARCHIVE [--mix threads]

Full load is measured first, as the rate at which one worker drains the mix, with the timed posts in it. The
roots of `threads` come at an even rate, and those of `archive` in the bursts in which they were posted.
"""

import argparse
import gc
import secrets
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import psutil
from kafka import KafkaAdminClient

from bench.draining import cpu_s, filled_topic
from bench.mixes import ALERTING_TEXT, MIXES, Record, own_record, warming_roots
from rumorwatch.replay.readers import read_archive
from rumorwatch.settings.topics import Topics
from rumorwatch.worker.kafka.broker import Publisher, TopicReader
from rumorwatch.worker.kafka.connection import Kafka
from rumorwatch.worker.records import Output
from tests.live import connect, live_worker, open_store, wait_until
from tests.made_up import post
from tests.oracle import has_caught_up, topic_ends
from tests.services import kafka_server, redis_server

TICK_S, MOST_TICKS = 0.01, 2000
PROBE_EVERY = 300  # posts
_POSTS = 100_000  # few enough not to repeat a root, which the reader would remember
_MIXES = ("threads", "archive")


def with_probes(posts: list) -> list[Record]:
    """A probe is a made-up root that alerts at once, and its key says of which kind it is.

    Every other one has a new text, which the transformers must read. They remember the rest.
    """
    records = []
    for number, at in enumerate(range(0, len(posts), PROBE_EVERY)):
        kind = "read" if number % 2 else "remembered"
        text = f"{ALERTING_TEXT} {number} children cured" if kind == "read" else ALERTING_TEXT
        probe = post("p", text=text, event=f"probe-{kind}-{number}")
        records += map(own_record, [*posts[at : at + PROBE_EVERY], probe])
    return records


def catch_up(kafka: str, redis_url: str, namespace: str) -> None:
    store, ends = open_store(redis_url, namespace), topic_ends(kafka, f"{namespace}.posts")
    wait_until(lambda: has_caught_up(store, ends), "they have caught up")


def start_workers(stack: ExitStack, kafka: str, redis_url: str, namespace: str, count: int) -> list:
    logs = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    options = (
        "--kafka",
        kafka,
        "--redis",
        redis_url,
        "--namespace",
        namespace,
        "--kafka-client",
        "confluent",
    )
    options += ("--kafka-options", "session_timeout_ms=25000")  # to outlast being suspended
    workers = [stack.enter_context(live_worker(logs / str(n), *options)) for n in range(count)]
    wait_until(lambda: all(each.partitions() == 6 / count for each in workers), "they share")
    filled_topic(kafka, warming_roots([b"%d" % n for n in range(20)]), f"{namespace}.posts")
    catch_up(kafka, redis_url, namespace)
    return workers


def drain(kafka: str, redis_url: str, posts: list[Record], count: int) -> tuple[float, float]:
    """Posts a second, and posts per CPU-second of a worker."""
    with ExitStack() as stack:
        namespace = f"drain-{secrets.token_hex(2)}"
        processes = [
            psutil.Process(each.process.pid)
            for each in start_workers(stack, kafka, redis_url, namespace, count)
        ]
        for process in processes:
            process.suspend()
        filled_topic(kafka, posts, f"{namespace}.posts")
        store, ends = open_store(redis_url, namespace), topic_ends(kafka, f"{namespace}.posts")
        started, before_s = time.monotonic(), sum(cpu_s(each.pid) for each in processes)
        for process in processes:
            process.resume()
        wait_until(lambda: has_caught_up(store, ends), "they have caught up", timeout_s=600, pause_s=0.02)
        used_s = sum(cpu_s(each.pid) for each in processes) - before_s
        return len(posts) / (time.monotonic() - started), len(posts) / used_s


def probe_latencies_ms(
    kafka: str, redis_url: str, posts: list[Record], rate: float
) -> dict[str, list[float]]:
    """By the kind of probe. The broker dates each alert."""
    sent_at_ms, each_tick = {}, round(rate * TICK_S)
    topics = Topics.of(namespace := f"paced-{secrets.token_hex(2)}")
    outputs = [Output(topics.posts, *each) for each in posts]
    ticks = range(min(len(outputs) // each_tick, MOST_TICKS))
    with connect(kafka, KafkaAdminClient) as admin:
        dated = {"message.timestamp.type": "LogAppendTime"}
        admin.create_topics({topics.alerts: {"num_partitions": 6, "replication_factor": 1, "configs": dated}})
    with ExitStack() as stack:
        start_workers(stack, kafka, redis_url, namespace, 1)
        publisher = stack.enter_context(closing(Publisher(Kafka([kafka], client="confluent"))))
        started = time.monotonic()
        for tick in ticks:
            time.sleep(max(started + tick * TICK_S - time.monotonic(), 0))
            due = outputs[tick * each_tick : (tick + 1) * each_tick]
            sent_at_ms |= {each.key: time.time() * 1000 for each in due if each.key.startswith(b"probe-")}
            publisher.publish(due)
        print(f"  offered {len(ticks) * each_tick / (time.monotonic() - started):,.0f} posts a second")
        catch_up(kafka, redis_url, namespace)
    with closing(TopicReader(Kafka([kafka]), topics.alerts)) as reader:
        alerted_at_ms = {each.key: each.timestamp for each in reader.read(reader.starts(), reader.ends())}
    latencies = defaultdict(list)
    for key, at in list(sent_at_ms.items())[len(sent_at_ms) // 10 :]:
        latencies[key.decode().split("-")[1]].append(alerted_at_ms[key] - at)
    return latencies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path)
    parser.add_argument("--mix", choices=_MIXES, action="append")
    args = parser.parse_args()
    source = read_archive(args.archive).stream()
    with kafka_server() as kafka, redis_server() as redis:
        for mix in args.mix or _MIXES:
            posts = with_probes(MIXES[mix](source, _POSTS))
            gc.freeze()  # or this process's own pauses would be measured
            one, one_cpu = drain(kafka.address, redis.url, posts, 1)
            print(f"{mix}: one worker drains {one:,.0f} posts a second")
            if mix == "threads":
                two, two_cpu = drain(kafka.address, redis.url, posts, 2)
                print(f"  two: {two / one:.2f}x, or with a core each {2 * two_cpu / one_cpu:.2f}x")
            for kind, latencies in probe_latencies_ms(kafka.address, redis.url, posts, one / 2).items():
                median, p99 = np.percentile(latencies, [50, 99])
                print(
                    f"  from produce to alert, {kind}: median {median:.0f} ms, p99 {p99:.0f} ms", flush=True
                )


if __name__ == "__main__":
    main()
