"""One event from the lines of an export that belong to it, among which an id may come again."""

from collections.abc import Iterable
from operator import attrgetter

import msgspec

from rumorwatch.core.errors import UserError
from rumorwatch.core.records.posts import Deletion, Post
from rumorwatch.replay.archive import Event
from rumorwatch.replay.readers.labels import Labels
from rumorwatch.replay.readers.losses import Losses, place

_EVENT_FIELDS = {"label": "is_rumour", "story": "story", "split": "split"}


class Line(msgspec.Struct, array_like=True, gc=False):
    event_id: str
    where: str
    number: int
    post: Post | None
    deletion: Deletion | None
    labels: Labels | None
    is_row: bool  # of a table, where nothing promises that an id names one post
    # With no parent, it answers the post whose id is its thread's, if threads are so named.
    may_answer_thread: bool = False
    quoted_id: str | None = None
    copied_text: str = ""

    @property
    def place(self) -> str:
        return place(self.where, self.number)


def event_of(
    event_id: str, lines: Iterable[Line], losses: Losses, roots_name_threads: bool
) -> tuple[Event, list[Deletion]]:
    """And the deletions of posts that it does not have."""
    event, latest = Event(event_id, []), 0.0  # the latest time among the lines so far
    firsts: dict[str, Line] = {}
    posts: dict[str, Post] = {}
    given_at: dict[str, str] = {}
    for line in lines:
        at, post = latest, line.post
        if post and roots_name_threads and line.may_answer_thread and post.id != event_id:
            post.parent_id = post.parent_id or event_id
        if line.deletion:
            event.revisions.append((at := line.deletion.deleted_at or at, line.deletion))
        elif post and (first := posts.setdefault(post.id, post)) is post:
            at, firsts[post.id] = post.created_at, line
        elif post and _is_edit(first, post, line) and post.edited_at is not None:
            event.revisions.append((at := max(post.edited_at, first.created_at), post))
        elif post:
            _leave_out(first, firsts[post.id].place, post, line, losses)
        latest = max(at, latest)
        if line.labels:
            _apply(event, line.labels, post, line.place, given_at)
    strays = [entry for _, entry in event.revisions if isinstance(entry, Deletion) and entry.id not in posts]
    event.revisions = [revision for revision in event.revisions if revision[1].id in posts]
    if by_time := sorted(posts.values(), key=attrgetter("created_at")):
        roots = [at for at, post in enumerate(by_time) if post.parent_id is None] or [0]
        root = next((at for at in roots if by_time[at].id == event_id), roots[0])
        event.posts = [by_time.pop(root), *by_time]
    return event, strays


def _is_edit(first: Post, post: Post, line: Line) -> bool:
    return post.edited_at != first.edited_at and not (line.is_row and post.created_at != first.created_at)


def _leave_out(first: Post, first_place: str, post: Post, line: Line, losses: Losses) -> None:
    """Raises `UserError` if a table has two posts under one id, since its threads are then mixed up."""
    authors = {first.author_id, post.author_id} - {None}
    shorter, longer = sorted((first.text, post.text), key=len)
    says_same = shorter == longer or longer.startswith(f"{shorter}\n")  # with more or less of what it shows
    if says_same and len(authors) < 2 and first.parent_id == post.parent_id:
        losses.count("duplicate")
    elif first.edited_at is not None and post.edited_at is None and not line.is_row:
        losses.count("earlier version of a post")
    elif first.created_at == post.created_at and len(authors) < 2 and _is_reworded(first, post):
        detail = f"the id {post.id!r} has different content than at {first_place}, which stays"
        losses.describe("changed copy of a post", line.where, line.number, detail)
    elif not line.is_row or _is_global(post.id):
        detail = f"the same id, {post.id!r}, holds a different post at {first_place}, which stays"
        losses.describe("different post with the same id", line.where, line.number, detail)
    else:
        remedy = _remedy(post, first_place.startswith(f"{line.where},"))
        raise UserError(
            f"equal ids hold different posts: the id {post.id!r} is one post at {first_place} "
            f"and another at {line.place}; {remedy}"
        )


def _is_global(post_id: str) -> bool:
    """An address, or a long number that no spreadsheet has rounded."""
    return "://" in post_id or (len(post_id) > 15 and post_id.isdecimal() and not post_id.endswith("000"))


def _is_reworded(first: Post, post: Post) -> bool:
    words, others = set(first.text.split()), set(post.text.split())
    has_author = first.author_id is not None and post.author_id is not None
    return first.parent_id == post.parent_id and (
        has_author or 2 * len(words & others) >= min(len(words), len(others))
    )


def _remedy(post: Post, in_one_file: bool) -> str:
    if len(post.id) > 15 and post.id.isdecimal():
        return "a spreadsheet has rounded them, so export them again as text"
    if not in_one_file:
        return "if each file numbers its own posts, read each alone"
    return (
        "give --columns id=NAME if another column has each row's own id, or --columns channel=NAME "
        "if each channel numbers its own posts"
    )


def _apply(event: Event, labels: Labels, post: Post | None, here: str, given_at: dict[str, str]) -> None:
    if labels.stance and post:
        event.stances.setdefault(post.id, labels.stance)
    event.source = event.source or labels.source
    for key, field in _EVENT_FIELDS.items():
        if (value := getattr(labels, key)) is None:
            continue
        first = given_at.setdefault(key, here)
        if getattr(event, field) not in (None, value):
            raise UserError(
                f"event {event.id!r} has one {key} at {first} and another at {here}; make them agree"
            )
        setattr(event, field, value)
