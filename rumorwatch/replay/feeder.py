"""Produces posts to the posts topic, for live workers to read."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing

from rumorwatch.core.posts import Post, encode_post
from rumorwatch.replay.pacing import paced
from rumorwatch.replay.progress import with_progress
from rumorwatch.worker.broker import Publisher, create_missing_topics, explaining_kafka_errors
from rumorwatch.worker.display import counted, make_console
from rumorwatch.worker.records import Output


def feed_topic(
    read_posts: Callable[[], Sequence[Post]], brokers: Sequence[str], topic: str, speed: float | None
) -> None:
    """Returns once the brokers have acknowledged every post."""
    with explaining_kafka_errors(brokers):
        create_missing_topics(brokers, [topic])
        posts = read_posts()  # only now, so that a wrong address shows before a long read
        with closing(Publisher(brokers)) as publisher:

            def send() -> Iterator[Post]:
                for due in paced(posts, speed):
                    publisher.publish(
                        Output(topic, post.event_id.encode(), encode_post(post)) for post in due
                    )
                    yield from due

            sent = sum(1 for _ in with_progress(send(), f"Producing to {topic}", len(posts)))
    make_console().print(f"Produced {counted(sent, 'post')} to {topic}.")
