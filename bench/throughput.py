"""One worker's speed and memory on an archive, through real Kafka and Redis.

    python -m bench.throughput ARCHIVE [--firehose]

The same topic is first read by kafka-python with nothing but decoding, which is the most any worker could do.
"""

import argparse
import secrets
import tempfile
import time
from pathlib import Path

import psutil
import redis
from kafka import KafkaConsumer, TopicPartition
from msgspec.structs import replace

from rumorwatch.core.posts import Post, decode_post
from rumorwatch.replay.readers import read_archive
from rumorwatch.worker.options import DEFAULT_PARTITIONS
from tests.live import connect, live_worker, produce, wait_until
from tests.services import kafka_server, redis_server

STAGES = ("poll", "decode", "score", "store", "publish")
FIREHOSE_POSTS = 300_000


def as_lone_posts(posts: list[Post]) -> list[Post]:
    """Each post with text becomes a thread of its own: the worst case for work done once per event."""
    texts = [post for post in posts if post.text][:FIREHOSE_POSTS]
    return [replace(post, id=f"p{n}", event_id=f"p{n}", parent_id=None) for n, post in enumerate(texts)]


def decode_only_cpu_s(kafka: str, topic: str, records: int) -> float:
    config = {"auto_offset_reset": "earliest", "max_poll_records": 4000, "metrics_enabled": False}
    with connect(kafka, KafkaConsumer, **config) as consumer:
        consumer.assign([TopicPartition(topic, number) for number in range(DEFAULT_PARTITIONS)])
        started = time.process_time()
        while records:
            for batch in consumer.poll(200).values():
                records -= len([decode_post(record.value) for record in batch])
        return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path)
    parser.add_argument("--firehose", action="store_true", help="make each post a thread of its own")
    args = parser.parse_args()
    posts = read_archive(args.archive).stream()
    posts = as_lone_posts(posts) if args.firehose else posts
    total, namespace = len(posts), f"bench-{secrets.token_hex(2)}"

    with kafka_server() as kafka, redis_server() as store, tempfile.TemporaryDirectory() as scratch:
        for start in range(0, total, 20_000):
            produce(kafka.address, f"{namespace}.posts", posts[start : start + 20_000])
        del posts
        limit = total / decode_only_cpu_s(kafka.address, f"{namespace}.posts", total)

        client = redis.Redis.from_url(store.url)
        options = ("--kafka", kafka.address, "--redis", store.url, "--namespace", namespace)
        launched = time.monotonic()
        with live_worker(Path(scratch, "log"), *options) as worker:
            process = psutil.Process(worker.process.pid)

            def reading() -> tuple[float, ...]:
                info = client.info("cpu")
                redis_cpu_s = info["used_cpu_sys"] + info["used_cpu_user"]
                return worker.records_handled(), time.monotonic(), sum(process.cpu_times()[:2]), redis_cpu_s

            wait_until(worker.records_handled, "the first batch is stored")
            first, resident = reading(), []

            def finished() -> bool:
                resident.append(process.memory_info().rss)
                return worker.records_handled() == total

            wait_until(finished, "every post is handled", timeout_s=3600, pause_s=0.25)
            timed, wall_s, cpu_s, redis_cpu_s = (
                end - begin for begin, end in zip(first, reading(), strict=True)
            )
            stages = {name: worker.metric("rumorwatch_stage_seconds_sum", stage=name) for name in STAGES}

        print(f"posts                        {total:10,}")
        print(f"posts a second               {timed / wall_s:10,.0f}")
        print(f"posts per worker CPU-second  {timed / cpu_s:10,.0f}")
        print(f"  decoding only              {limit:10,.0f}  (ratio {timed / cpu_s / limit:.2f})")
        print(f"Redis CPU, per worker CPU    {redis_cpu_s / cpu_s:10.2f}")
        print(f"Redis bytes a post           {client.info('memory')['used_memory'] / total:10,.0f}")
        print(f"worker resident MB, peak     {max(resident) / 1e6:10,.0f}")
        print(f"seconds to the first batch   {first[1] - launched:10.1f}")
        print(
            "wall microseconds a post     "
            + ", ".join(f"{k} {v / total * 1e6:.1f}" for k, v in stages.items())
        )


if __name__ == "__main__":
    main()
