"""`rumorwatch erase`."""

from collections.abc import Iterator
from contextlib import closing
from itertools import accumulate

from rumorwatch.core.engine.erasure import erasure_of
from rumorwatch.core.errors import UserError
from rumorwatch.settings.topics import topics_of
from rumorwatch.settings.worker import EraseSettings
from rumorwatch.worker.commands.display import counted, make_console
from rumorwatch.worker.kafka.broker import Publisher, TopicReader
from rumorwatch.worker.kafka.connection import kafka_of
from rumorwatch.worker.kafka.errors import explaining_kafka_errors
from rumorwatch.worker.records import erasure_record
from rumorwatch.worker.redis.cases import RedisCases
from rumorwatch.worker.redis.erasing import Sweeper
from rumorwatch.worker.redis.format import mark_format
from rumorwatch.worker.redis.leases import Lease
from rumorwatch.worker.redis.ledger import SCOPES, StoredLedger
from rumorwatch.worker.redis.link import RedisLink, explaining_redis_errors
from rumorwatch.worker.redis.store import RedisStore


def erase(args: EraseSettings) -> None:
    if args.event and args.kind != "post":
        raise UserError("--event says where a post is; leave it out to erase an event or an author")
    targets: dict[str, list[str] | None] = dict.fromkeys(args.ids) if args.kind == "event" else {}
    if args.event:
        asked = {erasure_of("post-in-event", args.event, id_) for id_ in args.ids}
        targets = {args.event: args.ids}
    else:
        asked = {erasure_of(args.kind, id_) for id_ in args.ids}
    kafka, topics, console = kafka_of(args), topics_of(args), make_console()

    with (
        explaining_redis_errors(args.redis),
        explaining_kafka_errors(kafka),
        closing(RedisLink(args.redis, args.namespace)) as link,
        closing(TopicReader(kafka, topics.erasures)) as reader,
        closing(Publisher(kafka)) as publisher,
    ):
        mark_format(link)
        store = RedisStore(link)
        erasures = StoredLedger(store.buckets)
        sweeper = Sweeper(store, RedisCases(link), erasures)
        erasures.copy_from_topic(reader)
        size_with_ours = erasures.size + len(erasures.ledger.lacking(asked))
        was_swept = all(map(erasures.is_swept, SCOPES))
        publisher.publish(erasure_record(topics.erasures, each) for each in sorted(asked))
        erasures.copy_from_topic(reader)

        if targets:  # any other erasure that is unfinished is left to the workers
            sweeper.sweep_only(targets, is_all=was_swept and erasures.size == size_with_ours)
        else:
            with make_console(stderr=True).status("Erasing") as status:
                for seen in accumulate(_sweep_all(sweeper, link)):
                    status.update(f"Erasing: {counted(seen, 'event')} searched")

    if posts := sweeper.removed["posts"]:
        console.print(f"Erased {counted(posts, 'post')} from {counted(sweeper.removed['events'], 'event')}.")
    elif cases := sweeper.removed["cases"]:
        console.print(f"Its posts have expired, but {counted(cases, 'case')} will be corrected.")
    else:
        console.print(f"Redis holds no such {args.kind}; if you expected one, check the id and --namespace.")
    console.print(
        "Workers will skip it from now on, and correct any alert that quoted it. Until Kafka's retention "
        f"passes, copies stay in {topics.posts}, {topics.alerts} and {topics.dead_letters}."
    )


def _sweep_all(sweeper: Sweeper, link: RedisLink) -> Iterator[int]:
    """It holds the workers' leases, to spare them the same search."""
    for scope in SCOPES:
        (lease := Lease(link, f"sweep-{scope}")).hold()
        yield from lease.holding(sweeper.sweep(scope))
        lease.release()
