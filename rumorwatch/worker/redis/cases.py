"""The cases stage's notes in Redis. They share the home slot, so that a batch's notes commit together.

`worker.journal` copies them to Kafka and back. The methods from `restoring` down are for it alone.
"""

import secrets
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from rumorwatch.core.state.store import Conflict, Note
from rumorwatch.worker.records import Output
from rumorwatch.worker.redis.link import RedisLink, flattened, job_parts
from rumorwatch.worker.redis.lives import DEFAULT_TTL_S, lives_ms
from rumorwatch.worker.redis.outbox import Parcel, pack_outputs, parcel_name, waiting_parcels

PAGE_NOTES = 1000
_KEYS = ("meta", "notes", "names", "expiries", "changes", "unjournaled", "outbox", "sweeps", "nothing")
_PAGE_CHANGES = 10_000
_HEAD_BYTES = 17  # of a stored note; see lua/cases/common.lua


class Behind(Conflict):
    """Redis may have lost notes. Nothing was written; restore it from the journal, and redo the work."""


class Journaled(NamedTuple):
    """A record of the journal."""

    key: str
    offset: int
    time_ms: int
    packed: bytes  # empty for a tombstone


class RedisCases:
    """Reading needs nothing more. Writing raises `Behind` until this object has been restored."""

    def __init__(self, link: RedisLink, ttl_s: float = DEFAULT_TTL_S) -> None:
        self.link, self._redis, self._lives_ms = link, link.client, lives_ms(ttl_s)
        prefix = link.prefix + "cases:"
        self._keys = keys = [prefix + name for name in _KEYS]
        self._meta, self._notes, self._names, self._expiries, self._changes = keys[:5]
        self._unjournaled, self._outbox = keys[5:7]
        # A generation names one life of the store: an emptied Redis begins another.
        self._generation, self._connections = b"", -1

    def read_notes(self, keys: Sequence[str]) -> list[bytes]:
        """An expired note lasts until a worker's upkeep drops it."""
        pages = [
            ("HMGET", self._notes, *keys[at : at + PAGE_NOTES]) for at in range(0, len(keys), PAGE_NOTES)
        ]
        return [each[_HEAD_BYTES:] if each else b"" for each in chain(*self.link.ask_each(pages))]

    def pages_of_keys(self, prefix: str) -> Iterator[list[str]]:
        """The whole keys that begin so, in order."""
        after, last = b"[" + prefix.encode(), b"(" + prefix.encode() + b"\xff"
        while page := self._redis.zrangebylex(self._names, after, last, 0, PAGE_NOTES):
            yield [key.decode() for key in page]
            after = b"(" + page[-1]

    def changed_since(self, cursor: bytes) -> tuple[list[str], bytes, bool]:
        """See `CaseReader`. A key that was deleted or has expired is among them, for a day."""
        generation, clock = (each or b"0" for each in self._redis.hmget(self._meta, "generation", "clock"))
        known, _, after = cursor.partition(b" ")
        if from_nothing := known != generation or int(after) > int(clock):
            after = b"0"
        keys: list[str] = []
        while after != clock and (
            page := self._redis.zrangebyscore(self._changes, b"(" + after, clock, 0, _PAGE_CHANGES, True)
        ):
            keys += [key.decode() for key, _ in page]
            after = b"%d" % page[-1][1]
        return keys, generation + b" " + clock, from_nothing

    def write(
        self,
        notes: Sequence[Note],
        outputs: Sequence[Output] = (),
        *,
        partitions: Collection[str] = (),
        erasures: int | None = None,
        even_if_full: bool = False,
    ) -> list[Parcel]:
        """Store it all or, raising `Conflict`, nothing. An empty value deletes its note.

        `partitions` are those whose next reader must publish the outputs if this process dies. `erasures` is
        the size of the ledger that the work was held to.
        """
        parcel = Parcel(self._outbox, parcel_name(partitions), outputs)
        job = {
            "notes": [
                (each.key, each.expected, each.value, self._lives_ms[each.life], int(each.indexed))
                for each in notes
            ],
            "name": parcel.name,
            "outputs": pack_outputs(outputs) if outputs else None,
            "erasures": erasures,
            "even_if_full": even_if_full,
        }
        self._refuse_if_reconnected()
        if (verdict := self._run("write", job)) != b"ok":
            raise Conflict(f"the {verdict.decode()} changed")
        return [parcel] if outputs else []

    def check_intact(self) -> None:
        """Raises `Behind` where a write would."""
        self.records([])

    def unpublished(self, partitions: Collection[str]) -> list[Parcel]:
        return waiting_parcels(self.link, [self._outbox], partitions)

    def is_restored(self) -> bool:
        """False for a Redis that is new or was emptied, until it has been brought up to the journal's end."""
        return bool(self._redis.hexists(self._meta, "restored"))

    def restoring(self) -> tuple[dict[str, int], int]:
        """Begin. Returns the journal's offsets that Redis has reached, and a token for `restored`."""
        self.link.even_if_full("HSETNX", "cases:meta", "generation", secrets.token_hex(8))
        meta = self._redis.hgetall(self._meta)
        if (generation := meta.get(b"generation", b"")) != self._generation:
            self._generation, self._connections = generation, -1
        offsets = {
            name.decode().removeprefix("journal:"): int(at)
            for name, at in meta.items()
            if name.startswith(b"journal:")
        }
        return offsets, self.link.connections

    def restore(self, partition: str, start: int, end: int, records: Sequence[Journaled]) -> None:
        """Take the records between these offsets, where they are newer than what Redis holds."""
        job = {"partition": partition, "from": start, "to": end, "records": records}
        self._run("restore", job)

    def restored(self, token: int) -> None:
        self._mark({"restored": 1})
        self._connections = token

    def rewind(self, partitions: Collection[str]) -> None:
        """For a journal that was made anew: every note is to be journaled again."""
        for page in self.pages_of_keys(""):
            self._mark({}, page)
        self._mark({f"journal:{partition}": 0 for partition in partitions})

    def expire(self) -> int:
        """Drop some expired notes, which are then due their tombstones. Returns how many were looked at."""
        due = self._redis.zrangebyscore(self._expiries, 0, time.time_ns() // 10**6, 0, PAGE_NOTES)
        if keys := [key.decode() for key in due]:
            self._refuse_if_reconnected()
            self._run("expire", keys)
        return len(keys)

    def unjournaled(self) -> list[str]:
        """Some of the keys whose last change the journal may lack."""
        return [key.decode() for key in self._redis.srandmember(self._unjournaled, PAGE_NOTES)]

    def records(self, keys: Sequence[str], after_alerts: bool = False) -> list[bytes | None]:
        """What the journal should hold under these keys. With `after_alerts`, nothing while any waits."""
        records: list[bytes | None] = self._run("records", {"names": keys, "after_alerts": after_alerts})
        self._refuse_if_reconnected()
        return records

    def journaled(self, keys: Sequence[str], records: Sequence[bytes | None]) -> list[str]:
        """Once Kafka has these records. Returns the keys that have changed since, and must be sent again."""
        heads = [(key, (record or b"")[:_HEAD_BYTES]) for key, record in zip(keys, records, strict=True)]
        return [key.decode() for key in self._run("journaled", heads)]

    def _mark(self, fields: Mapping[str, int], unjournaled: Sequence[str] = ()) -> None:
        self._run("mark", {"fields": flattened(fields), "unjournaled": unjournaled})

    def _refuse_if_reconnected(self) -> None:
        """A restart or a failover can lose the last writes, and shows only as a new connection."""
        if self._connections != self.link.connections:
            raise Behind("Redis may have lost notes")

    def _run(self, script: str, job: Any) -> Any:
        reply = self.link.run(
            f"cases/{script}", self._keys, [self._generation, time.time_ns() // 1000, *job_parts(job)]
        )
        if reply == b"behind":
            raise Behind("Redis has lost notes")
        return reply
