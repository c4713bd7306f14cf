"""A team's own files: JSON lines, JSON and tables, in rumorwatch's format or a platform's."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import groupby
from operator import attrgetter
from typing import Any

import msgspec

from rumorwatch.core.errors import Ambiguous, BadPost, UserError
from rumorwatch.core.records.json_input import decode_json
from rumorwatch.core.records.posts import Deletion, Entry, Loose, Post
from rumorwatch.replay.archive import Event, size_of
from rumorwatch.replay.readers.labels import Labels, parse_labels
from rumorwatch.replay.readers.links import Links
from rumorwatch.replay.readers.losses import Losses, place
from rumorwatch.replay.readers.member import Member
from rumorwatch.replay.readers.tables import NoHeader, rows_of
from rumorwatch.replay.sorter import Sorter
from rumorwatch.worker.formats import MAX_PAGE_BYTES, Dialect, rows
from rumorwatch.worker.formats.fields import Item

_EVENT_FIELDS = {"label": "is_rumour", "story": "story", "split": "split"}
_STRAY = "deletion of a post that is not in the archive"
_HAS_LABEL_KEY = re.compile(rb'"(?:label|stance|story|split)"').search
_decode_keys = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class _Line(msgspec.Struct, array_like=True, gc=False):
    event_id: str
    where: str
    number: int
    post: Post | None
    deletion: Deletion | None
    labels: Labels | None


class ExportReader:
    needs = (
        "write UTF-8 with a post a line, each with id, event_id, created_at and text. With --columns, even "
        "just id=id, JSON may have other names and spell its numbers and times as a table does"
    )

    def __init__(self, dialect: Dialect) -> None:
        self.losses = Losses()
        self.is_labelled = False
        self._dialect = dialect
        self._lines: Sorter[_Line] = Sorter(_Line, attrgetter("event_id", "where", "number"))
        self._loose: Sorter[_Line] = Sorter(_Line, attrgetter("number"))  # until their threads are known
        self._links = Links()

    @property
    def has_posts(self) -> bool:
        return bool(self._lines.count or self._loose.count)

    def take_json(self, member: Member) -> None:
        for number, value in member.json_values(MAX_PAGE_BYTES):
            self._take(member.where, number, self._items_of_json, value)

    def take_table(self, member: Member) -> None:
        try:
            number = 0
            for number, row in rows_of(member, self._dialect.columns, rows.NEEDED):
                self._take(member.where, number, self._items_of_row, row)
            if not number:
                raise NoHeader(f"{member.where} has a header and no row; export it again")
        except NoHeader as error:
            if member.is_alone:
                raise
            self.losses.describe("table that holds no posts", member.where, 0, error)

    def events(self) -> Iterator[Event]:
        """In the order of their ids. `losses` is complete only after the last."""
        for line in self._loose:
            if entry := line.post or line.deletion:
                if self._links.complete(entry):
                    line.event_id = entry.event_id
                    self._lines.add(line, size_of(entry))
                else:
                    self.losses.count(_STRAY)
        for event_id, lines in groupby(self._lines, attrgetter("event_id")):
            event = _event_of(event_id, lines, self.losses)
            if event.posts:
                yield event

    def _take(
        self, where: str, number: int, read: Callable[[Any], tuple[list[Item], Labels | None]], raw: Any
    ) -> None:
        try:
            items, labels = read(raw)
        except (Ambiguous, _BadLabel) as error:
            raise UserError(f"{place(where, number)}: {error}") from None
        self.is_labelled |= labels is not None and labels.label is not None
        for item in items:
            if isinstance(item, str):
                self.losses.count(item if item in ("like", "follow") else f"{item} record")
            elif isinstance(item, BadPost):
                self.losses.describe(item.reason, where, number, item)
            else:
                entry = item.entry if isinstance(item, Loose) else item
                post, deletion = (entry, None) if isinstance(entry, Post) else (None, entry)
                line = _Line(
                    entry.event_id, where, number, post, deletion, labels if item is items[-1] else None
                )
                if isinstance(item, Loose):
                    self._links.add(item)
                (self._loose if isinstance(item, Loose) else self._lines).add(line, size_of(entry))

    def _items_of_json(self, value: bytes) -> tuple[list[Item], Labels | None]:
        items = self._dialect.read(value)
        if isinstance(items[-1], str | BadPost) or not (self._dialect.columns or _HAS_LABEL_KEY(value)):
            return items, None
        try:
            keys = decode_json(_decode_keys, value, MAX_PAGE_BYTES)
            if self._dialect.columns:
                return items, _labels(self._dialect.row_of(keys))
            return items, _labels(
                {key: msgspec.json.decode(keys[key]) for key in rows.LABEL_FIELDS if key in keys}
            )
        except BadPost:  # an array, which carries no labels
            return items, None
        except ValueError as error:
            raise _BadLabel(str(error)) from None

    def _items_of_row(self, row: Mapping[str, str] | BadPost) -> tuple[list[Item], Labels | None]:
        if isinstance(row, BadPost):
            return [row], None
        try:
            entry = rows.entry_of(row, self._dialect.clock)
        except ValueError as error:
            return [error if isinstance(error, BadPost) else BadPost("invalid_field", str(error))], None
        return [entry], _labels({key: value for key, value in row.items() if not rows.is_nothing(value)})


class _BadLabel(Exception):
    """It stops the read: dropping its line would replay other posts than a worker sees."""


def _labels(row: Mapping[str, object]) -> Labels | None:
    values = [row.get(key) for key in rows.LABEL_FIELDS]
    try:
        return parse_labels(*values) if values.count(None) < len(values) else None
    except ValueError as error:
        raise _BadLabel(str(error)) from None


def _event_of(event_id: str, lines: Iterable[_Line], losses: Losses) -> Event:
    event, latest = Event(event_id, []), 0.0  # the latest time among the lines so far
    posts: dict[str, Post] = {}
    given_at: dict[str, str] = {}
    for line in lines:
        at, post = latest, line.post
        if line.deletion:
            event.revisions.append((at := line.deletion.deleted_at or at, line.deletion))
        elif post and posts.setdefault(post.id, post) is post:
            at = post.created_at
        elif post and post.edited_at is not None and post.edited_at != posts[post.id].edited_at:
            event.revisions.append((at := max(post.edited_at, posts[post.id].created_at), post))
        else:
            losses.count("duplicate")
        latest = max(at, latest)
        if line.labels:
            _apply(event, line.labels, post, place(line.where, line.number), given_at)
    losses.count(_STRAY, sum(entry.id not in posts for _, entry in event.revisions))
    event.revisions = [revision for revision in event.revisions if revision[1].id in posts]
    if by_time := sorted(posts.values(), key=attrgetter("created_at")):
        root = next((index for index, post in enumerate(by_time) if post.parent_id is None), 0)
        event.posts = [by_time.pop(root), *by_time]
    return event


def _apply(event: Event, labels: Labels, post: Entry | None, here: str, given_at: dict[str, str]) -> None:
    if labels.stance and post:
        event.stances.setdefault(post.id, labels.stance)
    for key, field in _EVENT_FIELDS.items():
        if (value := getattr(labels, key)) is None:
            continue
        first = given_at.setdefault(key, here)
        if getattr(event, field) not in (None, value):
            raise UserError(
                f"event {event.id!r} has one {key} at {first} and another at {here}; make them agree"
            )
        setattr(event, field, value)
