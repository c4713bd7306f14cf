"""Finds the event of a post whose platform names only its parent, and of a deletion that names only the post.

A note says where each such post went. A reply whose parent's thread is unknown waits in an event named after
that parent, and moves once, when the chain reaches a root.

A store may write a batch in parts, and be stopped between any two. It writes a post's note together with the
event of the same id, and higher steps before lower. So posts reach their new event first, and a holder is
dropped only after all that waited below it. Doing the batch again then finishes the move.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from hashlib import blake2b

import msgspec
from msgspec.structs import replace

from rumorwatch.core.records.posts import Deletion, Entry, Loose, Post
from rumorwatch.core.state.event_state import STAND_IN, unpack_state
from rumorwatch.core.state.notes import Notes
from rumorwatch.core.state.store import Change, EventReader, Life, Note
from rumorwatch.core.state.stored_posts import REMOVED, unpack_post

RECEIVING_STEP = 2**62  # of an event that takes in stored posts


class _Place(msgspec.Struct, array_like=True, frozen=True, gc=False):
    event_id: str = ""  # empty until the post has come
    final: bool = False
    awaited: bool = False  # other posts wait in an event that has its id
    deleted: bool = False  # before it came, so it is deleted again if it comes again
    same_as: str = ""  # the id is that of a later version of this post


_UNKNOWN = _Place()
_encode, _decode = msgspec.msgpack.Encoder().encode, msgspec.msgpack.Decoder(_Place).decode


def note_key(post_id: str) -> str:
    return "post:" + blake2b(post_id.encode(), digest_size=10).hexdigest()


class ThreadFinder:
    def __init__(self, store: EventReader) -> None:
        self.emptied: list[Change] = []  # drop the events whose posts have moved
        self.strays: dict[str, Deletion] = {}  # of posts that are not known, by post id
        self.counts: Counter[str] = Counter()  # the outcomes of arrivals that `place` does not return
        self.derived: dict[int, Entry] = {}  # by `id`: returned though no arrivals, like posts that move
        self.origins: list[int] = []  # for each entry returned, which arrival brought it
        self.receivers: set[str] = set()  # the events that take in those posts
        self._store, self._notes = store, Notes(store)
        # By post id. A post's note is looked at several times, and hashed, read and packed only once.
        self._keys: dict[str, str] = {}
        self._places: dict[str, _Place] = {}
        self._changed: dict[str, _Place] = {}
        self._steps: dict[str, int] = {}  # of notes, by key
        self._placed: list[Entry | None] = []
        self._slots: defaultdict[str, list[int]] = defaultdict(list)  # in `_placed`, by event

    def place(self, entries: Sequence[Entry | Loose]) -> list[Entry]:
        """The entries with their events, and the stored posts that can now move to theirs."""
        named = [each.entry for each in entries if isinstance(each, Loose)]
        self._fetch({id_ for each in named for id_ in (each.id, each.event_id, each.parent_id) if id_})
        origins: list[int] = []
        for origin, each in enumerate(entries):
            if not isinstance(each, Loose):
                self._placed.append(each)
            elif isinstance(each.entry, Deletion):
                self._place_deletion(each.entry)
            else:
                self._place_post(each.entry, each.version_id)
            origins += [origin] * (len(self._placed) - len(origins))
        self.origins = [at for at, entry in zip(origins, self._placed, strict=True) if entry is not None]
        return [entry for entry in self._placed if entry is not None]

    def notes(self) -> list[Note]:
        """To be written with the events."""
        for post_id, place in self._changed.items():
            self._notes.put(self._keys[post_id], _encode(place), Life.EVENT)
        notes = self._notes.changes()
        for note in notes if self._steps else ():
            note.step = self._steps.get(note.key, 0)
        return notes

    def _place_deletion(self, deletion: Deletion) -> None:
        post_id, place = self._locate(deletion.id)
        if place.event_id:
            event_id = place.event_id if place.final else self._event_under(place.event_id)[0]
            self._put(post_id, place)
            self._emit(replace(deletion, id=post_id, event_id=event_id))
        else:
            self._put(post_id, replace(place, deleted=True))
            self.counts["unknown_post"] += 1
            self.strays[post_id] = deletion

    def _place_post(self, post: Post, version_id: str | None) -> None:
        _, before = self._locate(post.id)
        place, parent_id = before, post.parent_id and self._locate(post.parent_id)[0]
        if not before.final:
            # The note of a post that waits may have been written without its holder, so that is asked again.
            event_id, final = (
                self._event_under(before.event_id) if before.event_id else self._event_of(post, parent_id)
            )
            place = _Place(event_id, final, before.awaited and not final, before.deleted)
        if before.deleted:
            self._emit(deletion := Deletion(post.id, place.event_id))
            self.derived[id(deletion)] = deletion
        self._put(post.id, place)
        holders = [post.id] if before.awaited and place.final else []
        if version_id and not (version := self._get(version_id)).same_as:
            self._put(version_id, _Place(same_as=post.id))
            holders += [version_id] if version.awaited and place.final else []

        entries: list[Entry] = [replace(post, event_id=place.event_id, parent_id=parent_id)]
        if holders:
            moved = self._release(holders, place.event_id)
            self.derived |= {id(entry): entry for entry in moved}
            # Replies that come before their root are scored in time order, along with those that wait for it.
            entries = entries + moved if parent_id else moved + entries
        for entry in entries:
            self._emit(entry)

    def _event_of(self, post: Post, parent_id: str | None) -> tuple[str, bool]:
        """And whether that is final."""
        if parent_id is None:
            return post.id, True
        event_id, final = self._event_under(post.event_id or parent_id)
        return event_id, final or bool(post.event_id)

    def _event_under(self, post_id: str) -> tuple[str, bool]:
        """Where a reply to this post goes, and whether that is final.

        The post's note is put again, so that a worker that changes it meanwhile conflicts with this one.
        """
        post_id, place = self._locate(post_id)
        self._put(post_id, replace(place, awaited=not place.final))
        return (place.event_id, True) if place.final else (post_id, False)

    def _release(self, tops: list[str], event_id: str) -> list[Entry]:
        """Settle all that waits under these posts. Returns those that have to move to the event."""
        moved: list[Entry] = []
        holders = [(top, 0) for top in tops]  # each with the step of its note
        while holders:
            holder, step = holders.pop()
            take = holder != event_id
            [stored] = self._store.read({holder: ()})
            if take and stored:
                if (root := unpack_state(stored.state).root) and root.id != STAND_IN:
                    continue
                self.emptied.append(Change(holder, stored.revision, b"", {}, step))
                self.receivers.add(event_id)
            waiting, step = self._waiting_in(holder, bool(stored), take), step + bool(stored)
            self._fetch({entry.id for entry in waiting})
            for entry in waiting:
                place = self._get(entry.id)
                if place.awaited:
                    holders.append((entry.id, step))
                if (settled := _Place(event_id, final=True, deleted=place.deleted)) != place:
                    self._put(entry.id, settled)
                    self._steps[note_key(entry.id)] = step
                if take:
                    moved.append(entry := replace(entry, event_id=event_id))
                    if isinstance(entry, Post) and entry.parent_id:
                        entry.parent_id = self._locate(entry.parent_id)[0]
        return sorted(moved, key=lambda entry: (getattr(entry, "created_at", 0.0), entry.id))

    def _waiting_in(self, holder: str, is_stored: bool, take: bool) -> list[Entry]:
        """The latest form of each post, whether it is stored or in this batch."""
        latest: dict[str, Entry] = {
            id_: Deletion(id_, holder) if packed == REMOVED else unpack_post(holder, id_, packed)[0]
            for id_, packed in (self._store.read_all_posts([holder])[0] if is_stored else {}).items()
            if id_ != STAND_IN
        }
        for slot in self._slots.pop(holder, []) if take else self._slots[holder]:
            if entry := self._placed[slot]:
                if is_news := _supersedes(entry, latest.get(entry.id)):
                    latest[entry.id] = entry
                if take:
                    self._placed[slot] = None
                    if id(entry) not in self.derived:
                        self.counts["applied" if is_news else "duplicate"] += 1
        return list(latest.values())

    def _emit(self, entry: Entry) -> None:
        self._slots[entry.event_id].append(len(self._placed))
        self._placed.append(entry)

    def _locate(self, post_id: str) -> tuple[str, _Place]:
        place = self._get(post_id)
        return (place.same_as, self._get(place.same_as)) if place.same_as else (post_id, place)

    def _get(self, post_id: str) -> _Place:
        if post_id not in self._places:
            self._fetch({post_id})
        return self._places[post_id]

    def _fetch(self, post_ids: set[str]) -> None:
        keys = {id_: note_key(id_) for id_ in post_ids if id_ not in self._keys}
        self._keys |= keys
        for post_id, packed in zip(keys, self._notes.get_all([*keys.values()]), strict=True):
            self._places[post_id] = _decode(packed) if packed else _UNKNOWN

    def _put(self, post_id: str, place: _Place) -> None:
        """Of a post whose note has been got."""
        self._places[post_id] = self._changed[post_id] = place


def _supersedes(entry: Entry, earlier: Entry | None) -> bool:
    if not (isinstance(entry, Post) and isinstance(earlier, Post)):
        return not isinstance(earlier, Deletion)
    return (entry.edited_at or -1.0) > (earlier.edited_at or -1.0)
