"""Marks: the numbers by which the file knows what is erased, and what an erasure would touch."""

import sqlite3
from collections.abc import Iterable, Iterator
from hashlib import blake2b

from rumorwatch.core.engine.erasure import erasure_of
from rumorwatch.worker.console.desk.database import listed


def mark_of(erasure: str) -> int:
    """A number that stands for a line of the erasure ledger, and is quicker to index."""
    return int.from_bytes(blake2b(erasure.encode(), digest_size=8).digest(), signed=True)


def event_mark(event_id: str) -> int:
    return mark_of(erasure_of("event", event_id))


def marks_of(event_id: str, post_id: str, author_id: str | None) -> Iterator[int]:
    """Of every erasure that would cover a post, short of its whole event."""
    yield mark_of(erasure_of("post", post_id))
    yield mark_of(erasure_of("post-in-event", event_id, post_id))
    if author_id is not None:
        yield mark_of(erasure_of("author", author_id))


def erased_among(connection: sqlite3.Connection, marks: Iterable[int]) -> set[int]:
    query = "SELECT mark FROM erasures WHERE mark IN (SELECT value FROM json_each(?))"
    return {mark for (mark,) in connection.execute(query, [listed(marks)])}
