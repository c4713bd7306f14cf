"""The worker beside Quix Streams, on one real broker and the same topics.

    python -m venv quix && quix/bin/pip install quixstreams==3.28.1
    python -m bench.speed ARCHIVE... --quix quix/bin/python [--mix firehose] [--bluesky FOLDER]

The worker and Quix take turns, since a shared machine changes speed from one minute to the next.
FOLDER holds ordinary-bluesky.jsonl.xz, fact-checked-posts.jsonl.xz and snopes-claims.jsonl.xz.
"""

import argparse
import lzma
import random
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import msgspec

from bench.draining import drain, filled_topic
from bench.mixes import MIXES, bluesky_uri, firehose, jetstream_record, own_record, warmed
from rumorwatch.core.records.posts import Post
from rumorwatch.replay.readers import read_archive
from tests.live import produce, rumorwatch
from tests.services import kafka_server

_ROOT_SHARE, _CHECKED_SHARE, _VERDICTS = 0.6, 0.002, 200  # of the Bluesky mix


def against_quix(kafka: str, topic: str, posts: int, args: argparse.Namespace, **options) -> float:
    """Prints the round with the median ratio, and returns the worker's rate in it."""
    command = [args.quix, "-m", "bench.quix", kafka, topic, str(posts)]
    pairs = [
        (drain(kafka, topic, **options), float(subprocess.check_output(command))) for _ in range(args.rounds)
    ]
    pairs.sort(key=lambda pair: pair[0].rate / pair[1])
    run, quix = pairs[args.rounds // 2]
    ratios = " ".join(f"{own.rate / rate:.2f}" for own, rate in pairs)
    name = options.get("altered", "whole worker")
    print(f"  {name}: {run.rate / quix:.2f}x Quix's {quix:,.0f} (rounds: {ratios})\n    {run}", flush=True)
    return run.rate


def against_confluent(kafka: str, topic: str, rate: float, **options) -> None:
    run = drain(kafka, topic, "kafka-python", **options)
    print(
        f"  kafka-python: {run.rate:,.0f} posts a CPU-second, {run.rate / rate:.2f}x confluent's", flush=True
    )


def measure_mix(kafka: str, mix: str, posts: Sequence[Post], args: argparse.Namespace) -> None:
    topic = filled_topic(kafka, records := warmed([*map(own_record, posts)]))
    if mix == "lone":
        print(
            f"  Redis: {drain(kafka, topic, altered='score-only').redis_bytes:,.0f} B a lone post", flush=True
        )
        return
    whole = {"altered": "score-only"} if mix == "firehose" else {}
    against_confluent(kafka, topic, against_quix(kafka, topic, len(records), args, **whole), **whole)


def measure_bluesky(kafka: str, folder: Path, args: argparse.Namespace) -> None:
    """Real posts as Jetstream records, with verdicts and known claims loaded."""
    rng, ordinary = random.Random(0), read_archive(folder / "ordinary-bluesky.jsonl.xz").stream()
    checked = read_archive(folder / "fact-checked-posts.jsonl.xz").stream()
    posts = firehose(ordinary, args.posts // 2, _ROOT_SHARE)
    # Each text once, or the reader's memory of recent roots would flatter it.
    for post, source in zip(posts, rng.sample(ordinary, len(posts)), strict=True):
        post.text = (rng.choice(checked) if rng.random() < _CHECKED_SHARE else source).text
    judged = [post for post in posts if not post.parent_id][:_VERDICTS]
    verdicts = [
        {"verdict": rng.choice(["confirmed", "dismissed"]), "event_id": bluesky_uri(each.id)}
        for each in judged
    ]

    def prepare(services: Sequence[str]) -> None:
        with tempfile.NamedTemporaryFile(suffix=".jsonl") as claims:
            Path(claims.name).write_bytes(lzma.decompress((folder / "snopes-claims.jsonl.xz").read_bytes()))
            rumorwatch("claims", "import", claims.name, *services, check=True)
        produce(kafka, f"{services[-1]}.verdicts", [(None, msgspec.json.encode(each)) for each in verdicts])

    records = warmed([*map(jetstream_record, posts)])
    print(f"Bluesky: {len(records):,} posts")
    topic = filled_topic(kafka, records)
    rate = against_quix(kafka, topic, len(records), args, prepare=prepare)
    against_confluent(kafka, topic, rate, prepare=prepare)
    every = drain(
        kafka, filled_topic(kafka, records[: len(records) // 5]), altered="unscreened", prepare=prepare
    )
    print(f"  against reading every root, at {every.rate:,.0f} a CPU-second: {rate / every.rate:.1f}x")


def measure_shards(kafka: str, posts: Sequence[Post]) -> None:
    topic = filled_topic(kafka, warmed([*map(own_record, posts)]))
    for altered in ("score-only", None):
        one, three = (drain(kafka, topic, altered=altered, sharded=sharded) for sharded in (False, True))
        print(
            f"  {altered or 'whole worker'}: the busiest of three has "
            f"{three.redis_bytes / one.redis_bytes:.2f}x the memory and {three.redis_us / one.redis_us:.2f}x "
            f"the CPU; the worker has {three.rate / one.rate:.2f}x the rate",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archives", type=Path, nargs="*")
    parser.add_argument(
        "--quix", metavar="PYTHON", required=True, help="an interpreter that has Quix Streams"
    )
    parser.add_argument("--mix", choices=[*MIXES, "shards"], action="append")
    parser.add_argument("--bluesky", metavar="FOLDER", type=Path)
    parser.add_argument("--posts", type=int, default=200_000)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    with kafka_server() as server:
        for path in args.archives:
            source = read_archive(path).stream()
            for mix in args.mix or [*MIXES, "shards"]:
                print(f"{path.name}, {mix}: {args.posts:,} posts")
                if mix == "shards":
                    measure_shards(server.address, MIXES["firehose"](source, args.posts))
                else:
                    measure_mix(server.address, mix, MIXES[mix](source, args.posts), args)
        if args.bluesky:
            measure_bluesky(server.address, args.bluesky, args)


if __name__ == "__main__":
    main()
