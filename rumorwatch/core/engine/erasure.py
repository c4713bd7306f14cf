"""What has been erased, and its removal from a stored event. Only digests of the ids are kept."""

from collections.abc import Iterable, Mapping
from hashlib import blake2b
from math import inf
from typing import Literal, get_args

from rumorwatch.core.engine.removal import remove
from rumorwatch.core.records.accounts import DeletedAccount
from rumorwatch.core.records.posts import Entry, Post
from rumorwatch.core.state.event_state import EventState
from rumorwatch.core.state.stored_posts import REMOVED, unpack_post

Kind = Literal["post", "event", "author", "post-in-event"]
KINDS: tuple[Kind, ...] = get_args(Kind)


def erasure_of(kind: Kind, *ids: str) -> str:
    """The ledger's line for one thing. A `post-in-event` has the event's id, then the post's."""
    named = "".join(f"{len(each)}:{each}" for each in ids)
    return f"{kind}:{blake2b(named.encode(), digest_size=16).hexdigest()}"


def erasure_of_account(account: DeletedAccount) -> str:
    """A deleted account may come back, so the line says up to when its posts are erased."""
    author = erasure_of("author", account.author_id)
    return author if account.deleted_at is None else f"{author}@{account.deleted_at:.6f}"


class Ledger:
    def __init__(self, erasures: Iterable[str] = ()) -> None:
        self._until: dict[str, float] = {}  # by erasure: the time of the last posts that it covers
        self._kinds: set[str] = set()
        self.add(erasures)

    def __bool__(self) -> bool:
        return bool(self._until)

    def add(self, lines: Iterable[str]) -> None:
        for erasure, until in map(_parts_of, lines):
            self._until[erasure] = max(until, self._until.get(erasure, 0.0))
            self._kinds.add(erasure.partition(":")[0])

    def lacking(self, lines: set[str]) -> set[str]:
        return {line for line in lines if not self.holds(*_parts_of(line))}

    def has(self, kind: Kind, *ids: str, at: float = inf) -> bool:
        return kind in self._kinds and self.holds(erasure_of(kind, *ids), at)

    def holds(self, erasure: str, at: float = inf) -> bool:
        """For what was posted at that time."""
        return at <= self._until.get(erasure, -inf)

    def covers(self, entry: Entry) -> bool:
        return (
            self.has("event", entry.event_id)
            or self.has("post", entry.id)
            or self.has("post-in-event", entry.event_id, entry.id)
            or (
                isinstance(entry, Post)
                and entry.author_id is not None
                and self.has("author", entry.author_id, at=entry.created_at)
            )
        )

    def erased_among(self, event_id: str, stored: Mapping[str, bytes]) -> list[Post]:
        posts = (unpack_post(event_id, id_, packed)[0] for id_, packed in stored.items() if packed != REMOVED)
        return [post for post in posts if self.covers(post)]


def _parts_of(line: str) -> tuple[str, float]:
    erasure, _, until = line.partition("@")
    return erasure, float(until) if until.replace(".", "", 1).isdecimal() else inf


def erase_posts(state: EventState, event_id: str, stored: Mapping[str, bytes]) -> dict[str, bytes]:
    """Changes the state, and returns what to store in the posts' places."""
    for post_id, packed in stored.items():
        remove(state, unpack_post(event_id, post_id, packed)[0], packed)
    return dict.fromkeys(stored, REMOVED)
