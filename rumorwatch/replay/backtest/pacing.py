"""Releases entries at a multiple of the pace at which they were written."""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from rumorwatch.core.records.posts import Entry, Post
from rumorwatch.replay.archive import Removal

_CHUNK_ENTRIES = 20_000

_Paced = TypeVar("_Paced", bound=Entry | Removal)


def paced(entries: Iterable[_Paced], speed: float | None) -> Iterator[list[_Paced]]:
    """Yields the entries that are due, sleeping until some are. With no speed, all are due at once."""
    due: list[_Paced] = []
    started, origin = time.monotonic(), None
    for entry in entries:
        if speed and (at := entry.created_at if isinstance(entry, Post) else entry.deleted_at) is not None:
            origin = at if origin is None else origin
            due_at = started + (at - origin) / speed
            if due_at > time.monotonic() and due:
                yield due
                due = []
            if (wait_s := due_at - time.monotonic()) > 0:
                time.sleep(wait_s)
        due.append(entry)
        if len(due) == _CHUNK_ENTRIES:
            yield due
            due = []
    if due:
        yield due
