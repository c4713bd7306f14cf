"""Keeps a huge write from blocking Redis.

An event that was scored again is built beside the stored one, a page at a time. The batch's script then only
renames it, if the stored one has not changed meanwhile.
"""

import secrets
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from rumorwatch.core.state.store import Change, Conflict
from rumorwatch.worker.redis.buckets import EVENT, Buckets
from rumorwatch.worker.redis.link import job_parts

MOST_POSTS_AT_ONCE = 20_000  # which Redis writes in about 50 ms
_PAGE_POSTS = 5000
_SMALLEST_STAGED = 100
_STAGED_MS = 300_000  # a dead worker's copy holds text, so it must not last


class Staged(NamedTuple):
    key: str
    size: int


class Staging:
    def __init__(self, buckets: Buckets, on_progress: Callable[[], None]) -> None:
        self.events: dict[str, Staged] = {}  # by id
        self._buckets, self._link, self._on_progress = buckets, buckets.link, on_progress

    def stage_largest(self, changes: Sequence[Change]) -> None:
        left = sum(len(change.posts) for change in changes)
        if left <= MOST_POSTS_AT_ONCE:
            return
        for change in sorted(changes, key=lambda change: -len(change.posts)):
            if left <= MOST_POSTS_AT_ONCE or len(change.posts) < _SMALLEST_STAGED:
                return
            prefix = self._buckets.prefixes[self._buckets.of_event(change.event_id)]
            # Copying an event for the sake of a few new posts would make a flood cost quadratic time.
            key = prefix + EVENT + change.event_id
            if change.revision <= 1 or self._link.client.hlen(key) <= 2 * len(change.posts):
                self._stage(prefix, change)
                left -= len(change.posts)

    def discard(self) -> None:
        """Those that were not put in place."""
        self._link.ask_each([("UNLINK", staged.key) for staged in self.events.values()])

    def _stage(self, prefix: str, change: Change) -> None:
        keys = [f"{prefix}staged:{secrets.token_hex(8)}", prefix + EVENT + change.event_id]
        self.events[change.event_id] = Staged(keys[0], 0)
        for page in _pages(change.posts):
            self._add(change.event_id, keys, {"ids": [*page], "posts": [*page.values()]})
        if change.is_whole:
            return
        cursor = b"0"
        while (cursor := self._add(change.event_id, keys, {"cursor": cursor, "count": _PAGE_POSTS})) != b"0":
            pass

    def _add(self, event_id: str, keys: list[str], job: dict[str, Any]) -> bytes:
        job |= {"size": self.events[event_id].size, "ttl_ms": _STAGED_MS}
        if not (reply := self._link.run("events/stage", keys, job_parts(job))):
            raise Conflict("the staged event was lost")
        self.events[event_id] = Staged(keys[0], reply[0])
        self._on_progress()
        return bytes(reply[1])


def _pages(posts: dict[str, bytes]) -> Iterator[dict[str, bytes]]:
    items = iter(posts.items())
    while page := dict(islice(items, _PAGE_POSTS)):
        yield page
