"""An archive as every reader returns it: events, their posts and whatever labels came with them."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from rumorwatch.core.posts import Post, Stance

Split = Literal["train", "validation", "test"]


class Crawled(NamedTuple):
    """A post's counts when its data set was collected. No live score may read them."""

    retweets: int = 0
    likes: int = 0
    author_likes: int = 0


@dataclass(slots=True)
class Event:
    id: str
    posts: list[Post]  # distinct ids; the root first, if there is one, then by time
    is_rumour: bool | None = None
    stances: dict[str, Stance] = field(default_factory=dict)  # by post id
    story: str | None = None  # the news story that several events share
    split: Split | None = None  # the part that the data set's authors put it in
    crawled: dict[str, Crawled] = field(default_factory=dict)  # by post id
    retweeters: frozenset[str] = frozenset()  # the authors who retweeted the root


@dataclass(slots=True)
class Archive:
    name: str  # "PHEME", "CED", ... or the file's name
    events: list[Event]
    rumour_means: str | None = None  # what a positive `is_rumour` says of an event
    left_out: Counter[str] = field(default_factory=Counter)  # records that gave no post, by reason
    problems: list[str] = field(default_factory=list)  # the first few bad records: where, and why

    def stream(self, deadline_s: float | None = None) -> list[Post]:
        """All posts in event-time order, less those later than `deadline_s` after their root."""
        posts = [post for event in self.events for post in posts_until(event, deadline_s)]
        posts.sort(key=lambda post: post.created_at)
        return posts


def has_labels(event: Event) -> bool:
    return event.is_rumour is not None or bool(event.stances)


def posts_until(event: Event, deadline_s: float | None) -> list[Post]:
    if deadline_s is None:
        return event.posts
    last = event.posts[0].created_at + deadline_s
    return [post for post in event.posts if post.created_at <= last]
