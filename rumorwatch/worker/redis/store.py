"""Events, posts' notes, source offsets and pending output in Redis. docs/architecture.md has the keys."""

import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import chain, compress
from typing import Any

import msgspec

from rumorwatch.core.engine.threads import note_key
from rumorwatch.core.state.store import Change, Conflict, Note, Stored
from rumorwatch.worker.redis.buckets import EVENT, NOTE, Buckets
from rumorwatch.worker.redis.format import check_format, is_unmigrated
from rumorwatch.worker.redis.link import Call, RedisLink
from rumorwatch.worker.redis.lives import DEFAULT_TTL_S, RENEWALS_PER_TTL, post_note_ms
from rumorwatch.worker.redis.lone import unpack_lone
from rumorwatch.worker.redis.offsets import Advance, OffsetMoved, Offsets
from rumorwatch.worker.redis.outbox import Parcel, parcel_name, waiting_parcels
from rumorwatch.worker.redis.staging import Staging
from rumorwatch.worker.redis.writing import Caused, Part, rounds_of

# 0xFF never occurs in UTF-8, so no post id can name these fields.
REVISION, STATE = b"\xffrevision", b"\xffstate"
_PAGE_POSTS, _PAGE_NOTES, _PAGE_EVENTS = 2000, 10_000, 200
_SCANNED_AT_ONCE = 20_000  # posts

_encode = msgspec.msgpack.Encoder().encode


class PartlyStored(Conflict):
    """Some buckets took the batch and some did not. Redo it, less the records that `has_taken` names."""


class RedisStore:
    def __init__(self, link: RedisLink, ttl_s: float = DEFAULT_TTL_S, will_migrate: bool = False) -> None:
        """Raises `UserError` if Redis holds state in another format."""
        if not (will_migrate and is_unmigrated(link)):
            check_format(link)
        self.link, self.buckets = link, Buckets(link)
        self._offsets = Offsets(self.buckets)
        self._ttl_ms, self.note_ms = round(ttl_s * 1000), post_note_ms(ttl_s)

    def read(self, post_ids_by_event: Mapping[str, Collection[str]]) -> list[Stored | None]:
        if not post_ids_by_event:
            return []
        groups, asked_of = self.buckets.events_by_bucket(post_ids_by_event), post_ids_by_event.__getitem__
        calls = [(self._event_keys(at, ids), [_encode([*map(asked_of, ids)])]) for at, ids in groups.items()]
        replies = chain(*self.link.run_each("events/read", calls))
        found = {
            event_id: _stored(event_id, reply, asked_of(event_id))
            for event_id, reply in zip(chain(*groups.values()), replies, strict=True)
            if reply
        }
        return [*map(found.get, post_ids_by_event)]

    def read_all_posts(self, event_ids: Sequence[str]) -> list[dict[str, bytes]]:
        posts: dict[str, dict[str, bytes]] = {event_id: {} for event_id in event_ids}
        for event_id, page in self.pages_of_posts(event_ids):
            posts[event_id] |= page
        return list(posts.values())

    def pages_of_posts(self, event_ids: Sequence[str]) -> Iterator[tuple[str, dict[str, bytes]]]:
        """So that huge events do not block Redis. A post may come twice."""
        cursors = dict.fromkeys(event_ids, b"0")
        while cursors:
            groups = self.buckets.events_by_bucket(cursors)
            count = min(_SCANNED_AT_ONCE // len(cursors) + 1, _PAGE_POSTS)
            calls: list[Call] = [
                (self._event_keys(bucket, ids), [count, *map(cursors.__getitem__, ids)])
                for bucket, ids in groups.items()
            ]
            pages = chain(*self.link.run_each("events/scan_posts", calls))
            for event_id, (cursor, flat) in zip(chain(*groups.values()), pages, strict=True):
                fields = zip(flat[::2], flat[1::2], strict=True)
                yield event_id, {id_.decode(): post for id_, post in fields if id_ not in (REVISION, STATE)}
                cursors[event_id] = cursor
            cursors = {event_id: cursor for event_id, cursor in cursors.items() if cursor != b"0"}

    def pages_of_events(self) -> Iterator[list[str]]:
        """The id of every stored event. One may come twice."""
        return self.buckets.pages_of_events()

    def read_notes(self, keys: Sequence[str]) -> list[bytes]:
        groups = self.buckets.notes_by_bucket(keys)
        commands = [
            ("MGET", *self._note_keys(bucket, own[at : at + _PAGE_NOTES]))
            for bucket, own in groups.items()
            for at in range(0, len(own), _PAGE_NOTES)
        ]
        values = dict(zip(chain(*groups.values()), chain(*self.link.ask_each(commands)), strict=True))
        return [values[key] or b"" for key in keys]

    def had_roots(self, event_ids: Sequence[str]) -> list[bool]:
        return list(map(bool, self.link.ask_each([("GETBIT", *self._root_bit(id_)) for id_ in event_ids])))

    def note_roots(self, event_ids: Sequence[str]) -> None:
        """For events that did not get theirs by `write`."""
        self.link.ask_each([("SETBIT", *self._root_bit(id_), 1) for id_ in event_ids])

    def _root_bit(self, event_id: str) -> tuple[str, int]:
        buckets = self.buckets
        return buckets.prefixes[buckets.of_event(event_id)] + "rooted", buckets.root_bit(event_id)

    def write(
        self,
        changes: Sequence[Change],
        advances: Sequence[Advance] = (),
        outputs: Sequence[Caused] = (),
        *,
        notes: Sequence[Note] = (),
        erasures: int | None = None,
        settled: Collection[str] = (),
        on_progress: Callable[[], None] = lambda: None,
    ) -> list[Parcel]:
        """Each bucket stores all of its part or, raising `Conflict`, nothing. Returns what to publish.

        This is the fence: a stale worker's batch starts from an offset that is no longer the stored one.
        `erasures` is the size of the ledger that the batch was held to.
        """
        rounds = rounds_of(self.buckets, changes, notes, outputs, settled)
        last = rounds[-1]
        last |= {bucket: last[bucket] for bucket in range(len(self.buckets)) if advances}
        staging, parcels = Staging(self.buckets, on_progress), list[Parcel]()
        # Offsets move with the last round, so a shard that loses any of the batch loses those too.
        fences = [Advance(name, at, at) for name, at, _ in advances if at is not None]
        try:
            staging.stage_largest(changes)
            for parts in rounds:
                shared = {
                    "name": (name := parcel_name([advance.partition for advance in advances])),
                    "erasures": erasures,
                    "now_ms": time.time() * 1000,
                    "ttl_ms": str(self._ttl_ms),
                    "note_ms": str(self.note_ms),
                    # A write that no record brought cannot tell whether its events' posts have notes.
                    "period_ms": self._ttl_ms / RENEWALS_PER_TTL if notes or not advances else None,
                }
                moves = advances if parts is last else fences
                verdicts = self._write_round(parts, moves, staging, shared, replicated=parts is not last)
                stored = [bucket for bucket, verdict in verdicts.items() if verdict == "ok"]
                if parts is last:
                    self._offsets.note_stored(stored, advances)
                _raise_for(verdicts.values(), partly=bool(stored) or parts is not rounds[0])
                parcels += [
                    Parcel(self.buckets.prefixes[bucket] + "outbox", name, part.outputs)
                    for bucket, part in parts.items()
                    if part.outputs
                ]
        except Conflict:
            staging.discard()
            raise
        return parcels

    def _write_round(
        self,
        parts: Mapping[int, Part],
        advances: Sequence[Advance],
        staging: Staging,
        shared: dict[str, Any],
        replicated: bool,
    ) -> dict[int, str]:
        calls = [
            part.call(self.buckets, at, self._offsets.in_bucket(at, advances), staging.events, shared)
            for at, part in parts.items()
        ]
        verdicts = self.link.run_each("events/write", calls, replicated)
        return {bucket: verdict.decode() for bucket, verdict in zip(parts, verdicts, strict=True)}

    def offsets(self, partitions: Collection[str]) -> dict[str, int | None]:
        """How far every bucket has got. None for a partition that some bucket has never heard of."""
        return self._offsets.least(partitions)

    def forget_offsets(self, partitions: Collection[str]) -> None:
        self.buckets.ask_all("HDEL", "offsets", *partitions)

    def check_offsets(self, advances: Sequence[Advance]) -> None:
        """Raises `OffsetMoved` where a write of these advances would."""
        if advances and self.offsets([each.partition for each in advances]) != {
            each.partition: each.stored for each in advances
        }:
            raise OffsetMoved("the stored offset is not where this batch began")

    def take_over(self, advances: Sequence[Advance], ends: Mapping[str, int]) -> None:
        """Before reading partitions: go from what `offsets` gave to where reading resumes."""
        moves = self._offsets.take_over(advances, ends)
        calls = [Part().call(self.buckets, bucket, own, {}, {}) for bucket, own in enumerate(moves) if own]
        _raise_for([verdict.decode() for verdict in self.link.run_each("events/write", calls)], partly=False)

    @property
    def is_uneven(self) -> bool:
        """Whether some buckets are past the offsets being read."""
        return bool(self._offsets.ahead)

    def has_taken(self, event_id: str, partition: str, offset: int) -> bool:
        """Whether the event's bucket is past that record, though reading is not."""
        return offset < self._offsets.ahead.get(partition, {}).get(self.buckets.of_event(event_id), 0)

    def unpublished(self, partitions: Collection[str]) -> list[Parcel]:
        """Output that was stored but never acknowledged, of batches of these partitions."""
        return waiting_parcels(self.link, self.buckets.keys("outbox"), partitions)

    def unsettled(self) -> list[str]:
        """Some of the events that an erasure has changed, and that a worker has yet to score and report."""
        return self._some_of("unsettled")

    def unsettle(self, event_ids: Sequence[str]) -> None:
        """Have a worker score and report these events, stored or not. It works even if Redis is full."""
        calls = [
            ([self.buckets.prefixes[at] + name for name in ("unsettled", "nothing")], own)
            for at, own in self.buckets.events_by_bucket(event_ids).items()
        ]
        self.link.run_each("events/unsettle", calls)

    def renew_notes(self) -> Iterator[None]:
        """Make the notes of living events' posts last as long as those events. Yields after each page."""
        while event_ids := self._some_of("renewals"):
            keys: list[str] = []
            for _, posts in self.pages_of_posts(event_ids):
                keys += map(note_key, posts)
                if len(keys) >= _PAGE_POSTS:
                    self.renew(keys)
                    keys = []
                    yield
            self.renew(keys)
            groups = self.buckets.events_by_bucket(event_ids).items()
            self.link.ask_each([("SREM", self.buckets.prefixes[at] + "renewals", *ids) for at, ids in groups])
            yield

    def renew(self, keys: Sequence[str]) -> None:
        """Those of these notes that exist."""
        groups = self.buckets.notes_by_bucket(keys).items()
        calls = [(self._note_keys(bucket, own), [self.note_ms]) for bucket, own in groups if own]
        self.link.run_each("events/renew", calls)

    def _some_of(self, name: str) -> list[str]:
        found = self.buckets.ask_all("SRANDMEMBER", name, _PAGE_EVENTS // len(self.buckets))
        return [event_id.decode() for event_id in chain(*found)]

    def _event_keys(self, bucket: int, event_ids: Sequence[str]) -> list[str]:
        prefix = self.buckets.prefixes[bucket] + EVENT
        return [prefix + event_id for event_id in event_ids]

    def _note_keys(self, bucket: int, keys: Sequence[str]) -> list[str]:
        prefix = self.buckets.prefixes[bucket] + NOTE
        return [prefix + key for key in keys]


def _stored(event_id: str, reply: Any, asked: Collection[str]) -> Stored:
    if type(reply) is bytes:
        return unpack_lone(event_id, reply, asked)
    revision, state, *posts = reply
    return Stored(int(revision), state, dict(compress(zip(asked, posts, strict=True), posts)))


def _raise_for(verdicts: Collection[str], partly: bool) -> None:
    if "offset" in verdicts:
        raise OffsetMoved("the stored offset is not where this batch began")
    if refusals := sorted(set(verdicts) - {"ok"}):
        raise (PartlyStored if partly else Conflict)(f"the {' and the '.join(refusals)} changed")
