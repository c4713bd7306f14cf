"""Migrates the state of release 0.4.0, format 3, which lay wholly in the home slot.

Every step can be done again, and drops nothing before its copy is stored. So a worker that is killed halfway,
or two that work at once, lose nothing.
"""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

from rumorwatch.core.cases.migration import (
    OldEvent,
    convert_cases,
    convert_claims,
    converted_state,
    quoted_posts,
    root_id,
)
from rumorwatch.core.state.event_state import STATE_FORMAT
from rumorwatch.core.state.store import Conflict, Note
from rumorwatch.worker.journal import Journal
from rumorwatch.worker.redis.buckets import EVENT, NOTE, pages_of_keys, raise_fields
from rumorwatch.worker.redis.format import MIGRATING, RELEASED_FORMAT, is_unmigrated
from rumorwatch.worker.redis.leases import Lease
from rumorwatch.worker.redis.ledger import StoredLedger
from rumorwatch.worker.redis.link import flattened, job_parts
from rumorwatch.worker.redis.store import STATE, RedisStore

log = logging.getLogger(__name__)

_WAIT_S = 0.25
_PAGE = 2000
_OLD_ERASURES = "old-erasures"

_Copy = tuple[int, str, int | None, Any]  # a bucket, a name in it, a life in ms, and a string or flat fields


def migrate(store: RedisStore, journal: Journal, carry_on: Callable[[], None]) -> None:
    """Returns once Redis holds no state of the release. `carry_on` is called often, and may raise."""
    lease = Lease(store.link, "migration")
    while is_unmigrated(store.link):
        if lease.take_if_free():
            log.info("migrating the state of rumorwatch 0.4.0")
            for _ in lease.holding(Migration(store, journal).pages()):
                carry_on()
            lease.release()
            log.info("the migration is done")
        else:
            time.sleep(_WAIT_S)
            carry_on()


class Migration:
    def __init__(self, store: RedisStore, journal: Journal) -> None:
        self._store, self._journal, self._buckets = store, journal, store.buckets
        self._link, self._redis, self._home = store.link, store.link.client, store.link.prefix

    def pages(self) -> Iterator[None]:
        """Yields after each small step."""
        home, cases = self._home, self._journal.cases
        keys = [home + name for name in ("format", "erasures", _OLD_ERASURES, "nothing")]
        self._link.run("migration/begin", keys, job_parts({"from": RELEASED_FORMAT, "to": MIGRATING}))
        yield from self._journal.follow()
        erasures = (each.decode() for each in self._redis.sscan_iter(home + _OLD_ERASURES, count=_PAGE))
        StoredLedger(self._buckets).add(erasures)
        for ids in self._names(NOTE + "claim:"):
            old = dict(zip(ids, self._strings(NOTE + "claim:", ids), strict=True))
            self._write(partial(convert_claims, cases, old))
            yield
        for ids in self._names(NOTE + "case:"):
            self._convert_cases(self._states(ids))
            yield
        for ids in self._names(EVENT):
            yield from self._convert_events({id_: state for id_, state in self._states(ids).items() if state})
        for names in self._names(NOTE):
            self._clear_notes(names)
            yield
        if self._link.is_cluster:
            yield from self._spread_the_rest()
        self._drop([_OLD_ERASURES, "swept", "sweeper"])
        self._link.even_if_full("SET", "format", STATE_FORMAT)

    def _convert_cases(self, states: dict[str, bytes]) -> None:
        asked = {
            id_: [*filter(None, [root_id(state)]), *quoted_posts(state)] if state else []
            for id_, state in states.items()
        }
        reads = [("HMGET", self._home + EVENT + id_, STATE, *post_ids) for id_, post_ids in asked.items()]
        notes = self._strings(NOTE + "case:", [*states])
        events = [
            OldEvent(
                id_,
                note,
                states[id_],
                {k: post for k, post in zip(asked[id_], found[1:], strict=True) if post},
            )
            for id_, note, found in zip(states, notes, self._link.ask_each(reads), strict=True)
        ]
        self._write(partial(convert_cases, self._journal.cases, events))

    def _convert_events(self, states: dict[str, bytes]) -> Iterator[None]:
        # An alert can outlive its `case:` note, and an erasure drops that note before the retraction is sent.
        self._convert_cases({id_: state for id_, state in states.items() if quoted_posts(state)})
        self._store.note_roots([id_ for id_, state in states.items() if root_id(state)])
        converted = {id_: (old, new) for id_, old in states.items() if (new := converted_state(old))}
        keys = [self._home + "nothing", *(self._home + EVENT + id_ for id_ in converted)]
        self._link.run("migration/convert", keys, job_parts([*converted.values()]))
        yield
        if self._link.is_cluster:
            yield from self._spread_events([*states])

    def _spread_events(self, event_ids: list[str]) -> Iterator[None]:
        lives = self._link.ask_each([("PTTL", self._home + EVENT + id_) for id_ in event_ids])
        left = {id_: (b"0", life_ms) for id_, life_ms in zip(event_ids, lives, strict=True) if life_ms > 0}
        while left:
            keys, count = [self._home + EVENT + id_ for id_ in left], 10 * _PAGE // len(left) + 1
            pages = self._link.run("events/scan_posts", keys, [count, *(each[0] for each in left.values())])
            found = list(zip(left.items(), pages, strict=True))
            self._copy(
                [
                    (self._buckets.of_event(id_), EVENT + id_, ms, fields)
                    for (id_, (_, ms)), (_, fields) in found
                ]
            )
            left = {id_: (cursor, ms) for (id_, (_, ms)), (cursor, _) in found if cursor != b"0"}
            yield
        self._drop([EVENT + id_ for id_ in event_ids])

    def _clear_notes(self, keys: list[str]) -> None:
        """Only posts' notes stay, and they now last longer."""
        of_posts = [key for key in keys if key.startswith("post:")]
        if self._link.is_cluster:
            found = zip(of_posts, self._strings(NOTE, of_posts), strict=True)
            life_ms = self._store.note_ms
            self._copy(
                [(self._buckets.of_note(key), NOTE + key, life_ms, note) for key, note in found if note]
            )
            self._drop([NOTE + key for key in keys])
        else:
            self._store.renew(of_posts)
            self._drop([NOTE + key for key in keys if not key.startswith("post:")])

    def _spread_the_rest(self) -> Iterator[None]:
        home, buckets = self._home, self._buckets
        unsettled = (each.decode() for each in self._redis.sscan_iter(home + "unsettled", count=_PAGE))
        while page := list(islice(unsettled, _PAGE)):
            self._store.unsettle(page)
            yield
        self._copy([(0, "outbox", None, flattened(self._redis.hgetall(home + "outbox")))])
        raise_fields(self._link, buckets.keys("offsets"), self._redis.hgetall(home + "offsets"))
        self._drop(["unsettled", "outbox", "offsets"])

    def _write(self, convert: Callable[[], list[Note]]) -> None:
        while notes := convert():
            try:
                return self._journal.write(notes)
            except Conflict:  # another worker is at it too
                continue

    def _copy(self, copies: Sequence[_Copy]) -> None:
        by_prefix: defaultdict[str, list[_Copy]] = defaultdict(list)
        for copy in copies:
            by_prefix[self._buckets.prefixes[copy[0]]].append(copy)
        calls = [
            (
                [prefix + "offsets", *(prefix + name for _, name, _, _ in own)],
                job_parts([(life_ms and str(life_ms), value) for _, _, life_ms, value in own]),
            )
            for prefix, own in by_prefix.items()
        ]
        self._link.run_each("migration/adopt", calls, replicated=True)

    def _names(self, kind: str) -> Iterator[list[str]]:
        prefix = self._home + kind
        for keys in pages_of_keys(self._link, prefix, prefix + "*"):
            yield list(dict.fromkeys(key.removeprefix(prefix) for key in keys))

    def _states(self, event_ids: Sequence[str]) -> dict[str, bytes]:
        states = self._link.ask_each([("HGET", self._home + EVENT + id_, STATE) for id_ in event_ids])
        return {id_: state or b"" for id_, state in zip(event_ids, states, strict=True)}

    def _strings(self, kind: str, names: Sequence[str]) -> list[bytes]:
        return [each or b"" for each in self._link.ask_each([("GET", self._home + kind + n) for n in names])]

    def _drop(self, names: Sequence[str]) -> None:
        if names:
            self._link.ask_each([("UNLINK", *(self._home + name for name in names))])
