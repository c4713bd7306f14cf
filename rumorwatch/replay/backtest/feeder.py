"""Produces posts to the posts topic, for live workers to read."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing

from rumorwatch.core.records.posts import Entry
from rumorwatch.replay.archive import Removal
from rumorwatch.replay.backtest.pacing import paced
from rumorwatch.replay.progress import with_progress
from rumorwatch.settings.replay import FeedSettings
from rumorwatch.settings.topics import topics_of
from rumorwatch.worker.commands.display import counted, make_console
from rumorwatch.worker.formats.removals import keyed_record
from rumorwatch.worker.kafka.broker import Publisher, create_missing_topics
from rumorwatch.worker.kafka.connection import kafka_of
from rumorwatch.worker.kafka.errors import explaining_kafka_errors
from rumorwatch.worker.records import Output


def feed_topic(read_posts: Callable[[], tuple[Iterable[Entry | Removal], int]], args: FeedSettings) -> None:
    """`read_posts` also gives their number. Returns once the brokers have acknowledged every post."""
    kafka, topic = kafka_of(args), topics_of(args).posts
    with explaining_kafka_errors(kafka):
        create_missing_topics(kafka, [topic])
        posts, total = read_posts()  # only now, so that a wrong address shows before a long read
        with closing(Publisher(kafka)) as publisher:

            def send() -> Iterator[Entry | Removal]:
                for due in paced(posts, args.speed):
                    publisher.publish(Output(topic, *keyed_record(post)) for post in due)
                    yield from due

            sent = sum(1 for _ in with_progress(send(), f"Producing to {topic}", total))
    make_console().print(f"Produced {counted(sent, 'post')} to {topic}.")
