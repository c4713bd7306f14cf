"""rumorwatch's own format: a post per line, as on the posts topic, with optional labels."""

from operator import attrgetter
from typing import NamedTuple

import msgspec

from rumorwatch.core.errors import BadPost, UserError
from rumorwatch.core.posts import Deletion, Entry, Post, decode_post
from rumorwatch.replay.archive import Archive, Event
from rumorwatch.replay.readers.labels import Labels, parse_labels
from rumorwatch.replay.readers.losses import Losses, place
from rumorwatch.replay.readers.member import Member
from rumorwatch.replay.readers.twitter import holds_tweets

_EVENT_FIELDS = {"label": "is_rumour", "story": "story", "split": "split"}


class _LabelKeys(msgspec.Struct, gc=False):
    label: object = None
    stance: object = None
    story: object = None
    split: object = None


class _Line(NamedTuple):
    number: int
    entry: Entry
    labels: Labels | None


_decode_label_keys = msgspec.json.Decoder(_LabelKeys).decode
_NO_KEYS = _LabelKeys()


class JsonlReader:
    needs = "write UTF-8 with one JSON object a line, each with id, event_id, created_at and text"

    def __init__(self, name: str) -> None:
        self.losses = Losses()
        self._name = name
        self._files: list[tuple[str, list[_Line]]] = []
        self._events: dict[str, Event] = {}
        self._given_at: dict[tuple[str, str], str] = {}  # by event id and key

    def take(self, member: Member) -> None:
        if not member.is_jsonl or holds_tweets(member):
            return
        lines = []
        for number, line in member.lines():
            try:
                post = decode_post(line)
            except BadPost as error:
                self.losses.describe(error.reason, member.where, number, error)
            else:
                lines.append(_Line(number, post, _labels(line, member.where, number)))
        self._files.append((member.where, lines))

    def finish(self) -> Archive:
        posts: dict[str, dict[str, Post]] = {}
        latest: dict[str, float] = {}  # of each event's lines so far
        for where, lines in sorted(self._files, key=lambda file: file[0]):
            for number, entry, labels in lines:
                if entry.event_id not in posts:
                    posts[entry.event_id], latest[entry.event_id] = {}, 0.0
                    self._events[entry.event_id] = Event(entry.event_id, [])
                at, own = latest[entry.event_id], posts[entry.event_id]
                revisions = self._events[entry.event_id].revisions
                if isinstance(entry, Deletion):
                    revisions.append((at := entry.deleted_at or at, entry))
                elif own.setdefault(entry.id, entry) is entry:
                    at = entry.created_at
                elif entry.edited_at is None:
                    self.losses.count("duplicate")
                else:
                    revisions.append((at := max(entry.edited_at, own[entry.id].created_at), entry))
                latest[entry.event_id] = max(at, latest[entry.event_id])
                if labels:
                    self._apply(labels, entry, place(where, number))
        events = [event for event in self._events.values() if posts[event.id]]
        strays = sum(len(event.revisions) for event in self._events.values() if not posts[event.id])
        self.losses.count("deletion in an event that has no post", strays)
        for event in events:
            event.posts = _root_first(sorted(posts[event.id].values(), key=attrgetter("created_at")))
        labelled = any(event.is_rumour is not None for event in events)
        return Archive(self._name, events, f"labelled a rumour in {self._name}" if labelled else None)

    def _apply(self, labels: Labels, post: Entry, here: str) -> None:
        event = self._events[post.event_id]
        if labels.stance:
            event.stances.setdefault(post.id, labels.stance)
        for key, field in _EVENT_FIELDS.items():
            if (value := getattr(labels, key)) is None:
                continue
            first = self._given_at.setdefault((event.id, key), here)
            if getattr(event, field) not in (None, value):
                raise UserError(
                    f"event {event.id!r} has one {key} at {first} and another at {here}; make them agree"
                )
            setattr(event, field, value)


def _labels(line: bytes, where: str, number: int) -> Labels | None:
    """A bad label stops the read: dropping its line would replay other posts than a worker sees."""
    try:
        keys = _decode_label_keys(line)
        return None if keys == _NO_KEYS else parse_labels(keys.label, keys.stance, keys.story, keys.split)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise UserError(f"{place(where, number)}: {error}") from None


def _root_first(by_time: list[Post]) -> list[Post]:
    root = next((index for index, post in enumerate(by_time) if post.parent_id is None), 0)
    by_time.insert(0, by_time.pop(root))
    return by_time
