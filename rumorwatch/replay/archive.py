"""An archive as every reader returns it: events, their posts and whatever labels came with them."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Literal, NamedTuple

from rumorwatch.core.records.accounts import DeletedAccount
from rumorwatch.core.records.posts import Deletion, Entry, Post, Stance

Split = Literal["train", "validation", "test"]
Removal = Deletion | DeletedAccount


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
    revisions: list[tuple[float, Entry]] = field(default_factory=list)  # edits and deletions, and when
    source: str | None = None  # the collection or outlet that it was taken from


@dataclass(slots=True)
class Archive:
    name: str  # "PHEME", "CED", ... or the file's name
    events: list[Event]
    rumour_means: str | None = None  # what a positive `is_rumour` says of an event
    left_out: Counter[str] = field(default_factory=Counter)  # records that gave no post, by reason
    problems: list[str] = field(default_factory=list)  # the first few bad records: where, and why
    notes: list[str] = field(default_factory=list)  # what may make the result wrong, and what to do
    removals: Iterable[Removal] = ()  # of posts that are not in the archive, if they were asked for
    removal_count: int = 0

    def stream(self, deadline_s: float | None = None) -> list[Entry]:
        """Everything in event-time order, less what is later than `deadline_s` after its root."""
        timed = [pair for event in self.events for pair in timed_entries(event, deadline_s)]
        timed.sort(key=itemgetter(0))
        return [entry for _, entry in timed]


def has_labels(event: Event) -> bool:
    return event.is_rumour is not None or bool(event.stances)


def is_background(archive: Archive) -> bool:
    """An archive with no labels at all stands for ordinary traffic."""
    return not any(map(has_labels, archive.events))


def posts_until(event: Event, deadline_s: float | None) -> list[Post]:
    if deadline_s is None:
        return event.posts
    last = event.posts[0].created_at + deadline_s
    return [post for post in event.posts if post.created_at <= last]


def timed_entries(event: Event, deadline_s: float | None) -> list[tuple[float, Entry]]:
    last = math.inf if deadline_s is None else event.posts[0].created_at + deadline_s
    timed: list[tuple[float, Entry]] = [(post.created_at, post) for post in posts_until(event, deadline_s)]
    return timed + [revision for revision in event.revisions if revision[0] <= last]


def size_of(entry: Entry) -> int:
    """About how many bytes of memory it takes."""
    if isinstance(entry, Post):
        return 600 + 2 * len(entry.text) + 60 * (len(entry.mentions) + len(entry.follows))
    return 400
