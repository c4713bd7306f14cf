"""What the engine needs of a store, and the in-memory store."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from enum import IntEnum
from typing import Protocol

import msgspec


class Stored(msgspec.Struct, gc=False):
    revision: int  # from 1
    state: bytes
    posts: dict[str, bytes]  # by id: those that were asked for, and that the store holds


class Change(msgspec.Struct, gc=False):
    """A new state and some posts of one event, valid only if the event is still at `revision`."""

    event_id: str
    revision: int  # 0 for an event that the store does not hold
    state: bytes  # empty: drop the event
    posts: dict[str, bytes]
    step: int = 0  # a store that cannot write a batch at once writes higher steps first
    has_new_root: bool = False
    is_whole: bool = False  # `posts` has every post of the event


class Life(IntEnum):
    """How long a note lasts after it was last put."""

    EVENT = 0  # as long as a quiet event
    CASE = 1  # a month or, if that is longer, as long as a quiet event
    LASTING = 2


class Note(msgspec.Struct, gc=False):
    """A new value under a key, valid only if the key still holds `expected`. Empty bytes mean none."""

    key: str
    expected: bytes
    value: bytes
    life: Life
    indexed: bool = False  # every worker keeps it in memory, and so must hear when it changes
    step: int = 0  # as of a `Change`


class Conflict(Exception):
    """The store changed after it was read. Nothing was written; read again and redo the work."""


class EventReader(Protocol):
    def read(self, post_ids_by_event: Mapping[str, Collection[str]]) -> list[Stored | None]:
        """The state and the named posts of each event, in the order asked. None for an unknown event."""

    def read_all_posts(self, event_ids: Sequence[str]) -> list[dict[str, bytes]]:
        """Every stored post of each event, by post id."""

    def read_notes(self, keys: Sequence[str]) -> list[bytes]:
        """Empty where there is none."""

    def had_roots(self, event_ids: Sequence[str]) -> list[bool]:
        """Whether each event may ever have had a root, which tells an expired root from one yet to come.

        It can err towards True. A store in which nothing expires says False.
        """


class CaseReader(Protocol):
    """The cases stage has a store of its own, which holds only notes."""

    def read_notes(self, keys: Sequence[str]) -> list[bytes]:
        """Empty where there is none."""

    def changed_since(self, cursor: bytes) -> tuple[list[str], bytes, bool]:
        """The keys of the `indexed` notes that were written after `cursor`, oldest first, and a new cursor.

        The flag says that the list starts from nothing, because the cursor was empty or the store has since
        lost data. Whatever was built from earlier answers must then be dropped.
        """


class MemoryStore:
    """Holds events for as long as the process lives. It serves replay, evaluation and the demo."""

    def __init__(self) -> None:
        self._events: dict[str, Stored] = {}
        self._notes: dict[str, bytes] = {}

    def read(self, post_ids_by_event: Mapping[str, Collection[str]]) -> list[Stored | None]:
        return [
            Stored(event.revision, event.state, {id_: event.posts[id_] for id_ in ids if id_ in event.posts})
            if (event := self._events.get(event_id))
            else None
            for event_id, ids in post_ids_by_event.items()
        ]

    def read_all_posts(self, event_ids: Sequence[str]) -> list[dict[str, bytes]]:
        return [dict(event.posts) if (event := self._events.get(id_)) else {} for id_ in event_ids]

    def read_notes(self, keys: Sequence[str]) -> list[bytes]:
        return [self._notes.get(key, b"") for key in keys]

    def had_roots(self, event_ids: Sequence[str]) -> list[bool]:
        return [False] * len(event_ids)

    def event_ids(self) -> Iterator[str]:
        return iter(self._events)

    def write(self, changes: Sequence[Change], *, notes: Sequence[Note] = ()) -> None:
        """Apply all of the changes or, raising `Conflict`, none."""
        before = [self._events.get(change.event_id) for change in changes]
        for change, event in zip(changes, before, strict=True):
            if change.revision != (event.revision if event else 0):
                raise Conflict(f"event {change.event_id!r} has changed")
        if any(self._notes.get(note.key, b"") != note.expected for note in notes):
            raise Conflict("a note has changed")
        self._notes.update((note.key, note.value) for note in notes)
        for change, event in zip(changes, before, strict=True):
            if not change.state:
                self._events.pop(change.event_id, None)
                continue
            posts = event.posts if event else {}
            posts.update(change.posts)
            self._events[change.event_id] = Stored(change.revision + 1, change.state, posts)


class MemoryCaseStore:
    """The cases stage's notes, for as long as the process lives."""

    def __init__(self) -> None:
        self.notes: dict[str, bytes] = {}
        self._indexed: list[str] = []

    def read_notes(self, keys: Sequence[str]) -> list[bytes]:
        return [self.notes.get(key, b"") for key in keys]

    def changed_since(self, cursor: bytes) -> tuple[list[str], bytes, bool]:
        return self._indexed[int(cursor or 0) :], b"%d" % len(self._indexed), not cursor

    def write(self, notes: Sequence[Note]) -> None:
        """Apply all of the notes or, raising `Conflict`, none."""
        if self.read_notes([note.key for note in notes]) != [note.expected for note in notes]:
            raise Conflict("a note has changed")
        for note in notes:
            if note.value:
                self.notes[note.key] = note.value
            else:
                self.notes.pop(note.key, None)
        self._indexed += [note.key for note in notes if note.indexed]
