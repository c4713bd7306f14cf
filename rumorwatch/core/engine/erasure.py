"""What has been erased, and its removal from a stored event. Only digests of the ids are kept."""

from collections.abc import Iterable, Mapping
from hashlib import blake2b
from typing import Literal, get_args

from rumorwatch.core.engine.removal import remove
from rumorwatch.core.records.posts import Entry, Post
from rumorwatch.core.state.event_state import EventState
from rumorwatch.core.state.stored_posts import REMOVED, unpack_post

Kind = Literal["post", "event", "author", "post-in-event"]
KINDS: tuple[Kind, ...] = get_args(Kind)


def erasure_of(kind: Kind, *ids: str) -> str:
    """The ledger's line for one thing. A `post-in-event` has the event's id, then the post's."""
    named = "".join(f"{len(each)}:{each}" for each in ids)
    return f"{kind}:{blake2b(named.encode(), digest_size=16).hexdigest()}"


class Ledger:
    def __init__(self, erasures: Iterable[str] = ()) -> None:
        self._erasures = set(erasures)
        self._kinds = {erasure.partition(":")[0] for erasure in self._erasures}

    def __bool__(self) -> bool:
        return bool(self._erasures)

    def lacking(self, erasures: set[str]) -> set[str]:
        return erasures - self._erasures

    def has(self, kind: Kind, *ids: str) -> bool:
        return kind in self._kinds and erasure_of(kind, *ids) in self._erasures

    def holds(self, erasure: str) -> bool:
        return erasure in self._erasures

    def covers(self, entry: Entry) -> bool:
        author_id = entry.author_id if isinstance(entry, Post) else None
        return (
            self.has("event", entry.event_id)
            or self.has("post", entry.id)
            or self.has("post-in-event", entry.event_id, entry.id)
            or (author_id is not None and self.has("author", author_id))
        )

    def erased_among(self, event_id: str, stored: Mapping[str, bytes]) -> list[Post]:
        posts = (unpack_post(event_id, id_, packed)[0] for id_, packed in stored.items() if packed != REMOVED)
        return [post for post in posts if self.covers(post)]


def erase_posts(state: EventState, event_id: str, stored: Mapping[str, bytes]) -> dict[str, bytes]:
    """Changes the state, and returns what to store in the posts' places."""
    for post_id, packed in stored.items():
        remove(state, unpack_post(event_id, post_id, packed)[0], packed)
    return dict.fromkeys(stored, REMOVED)
