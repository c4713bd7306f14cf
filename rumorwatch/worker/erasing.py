"""Erasure in Redis. The erasures topic is the record; Redis has a copy for workers to check posts by."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import islice

import msgspec

from rumorwatch.core.alerts import SCHEMA
from rumorwatch.core.erasure import Ledger, erase_posts, remnant
from rumorwatch.core.state import REMOVED, pack_state, unpack_state
from rumorwatch.worker.broker import TopicReader
from rumorwatch.worker.kafka_settings import Kafka
from rumorwatch.worker.records import Output
from rumorwatch.worker.redis_link import flattened
from rumorwatch.worker.redis_store import RedisStore

_PAGE = 500
_LEASE_MS = 30_000
_SETTLED_AT_ONCE = 200


def erasure_record(topic: str, erasure: str) -> Output:
    """The key is what counts: compaction keeps one record for each."""
    return Output(topic, erasure.encode(), msgspec.json.encode({"schema": SCHEMA, "erasure": erasure}))


class Erasures:
    def __init__(self, store: RedisStore, kafka: Kafka, topic: str) -> None:
        self.topic = topic
        self.ledger, self.size = Ledger(), 0
        self.removed: Counter[str] = Counter()  # "posts" and "events", by this object's sweeps
        self._store, self._link, self._kafka = store, store.link, kafka
        self._redis, self._prefix = store.link.client, store.link.prefix

    def refresh(self) -> bool:
        """Follow Redis's ledger. False if that has shrunk, so that Redis must have lost data."""
        key, before = self._prefix + "erasures", self.size
        if self._redis.scard(key) != before:
            erasures = {each.decode() for each in self._redis.sscan_iter(key, count=10_000)}
            self.ledger, self.size = Ledger(erasures), len(erasures)
        return self.size >= before

    def copy_from_topic(self, ends: Mapping[str, int]) -> None:
        """Bring Redis's ledger up to these offsets of the topic."""
        copied = {name: offset or 0 for name, offset in self._store.offsets(ends).items()}
        if copied != ends:
            # Beyond the end: the topic was made anew.
            starts = {name: offset if offset <= ends[name] else 0 for name, offset in copied.items()}
            with closing(TopicReader(self._kafka, self.topic)) as reader:
                keys = (record.key for record in reader.read(starts, ends) if record.key)
                while page := [key.decode(errors="replace") for key in islice(keys, _PAGE)]:
                    self._link.even_if_full("SADD", "erasures", *page)
            self._link.even_if_full("HSET", "offsets", *flattened(ends))
        self.refresh()

    def is_swept(self) -> bool:
        """Whether all that the ledger names has been taken out of the stored events."""
        return int(self._redis.get(self._prefix + "swept") or 0) >= self.size

    def take_lease(self, if_free: bool = False) -> bool:
        """One sweeper is enough. If it dies, its lease runs out and a worker takes over."""
        return bool(self._link.even_if_full("SET", "sweeper", 1, "PX", _LEASE_MS, *["NX"] * if_free))

    def sweep(self, event_ids: Sequence[str] | None = None) -> Iterator[int]:
        """Erase from these events, or from all. Yields after each small step, with the events it finished."""
        ledger, size = self.ledger, self.size
        for page in self._pages_of_events() if event_ids is None else [event_ids]:
            whole = {event_id for event_id in page if ledger.has("event", event_id)}
            found: defaultdict[str, set[str]] = defaultdict(set)
            read = 0
            for event_id, posts in self._store.pages_of_posts([each for each in page if each not in whole]):
                if erased := ledger.erased_among(event_id, posts):
                    found[event_id].update(post.id for post in erased)
                if (read := read + len(posts)) > 10 * _PAGE:
                    read = 0
                    self.take_lease()
                    yield 0
            for event_id in whole:
                self._erase(event_id, None)
            for event_id, post_ids in found.items():
                self._erase(event_id, post_ids)
            self.take_lease()
            yield len(page)
        self._link.even_if_full("SET", "swept", size)
        self._redis.unlink(self._prefix + "sweeper")

    def unsettled(self) -> list[str]:
        """Some of the events that a sweep has changed, and that a worker has yet to score and report."""
        return [
            each.decode() for each in self._redis.srandmember(self._prefix + "unsettled", _SETTLED_AT_ONCE)
        ]

    def _pages_of_events(self) -> Iterator[Sequence[str]]:
        cursor, prefix = b"0", self._store.event_prefix
        while True:
            cursor, keys = self._link.run(
                "scan_keys", [self._prefix + "format"], [cursor, prefix + "*", _PAGE]
            )
            yield [key.decode().removeprefix(prefix) for key in keys]
            if cursor == b"0":
                return

    def _erase(self, event_id: str, post_ids: Iterable[str] | None) -> None:
        """Those posts, or with None the whole event."""
        asked, keys = list(post_ids or ()), [self._store.event_prefix + event_id, self._prefix + "unsettled"]
        while True:  # until no worker writes the event in between
            [stored] = self._store.read({event_id: asked})
            if not stored.state:
                return
            state = unpack_state(stored.state)
            posts_before = state.posts
            if post_ids is None:
                left, written = remnant(state) or (None, {})
            else:
                present = {id_: packed for id_, packed in stored.found(asked).items() if packed != REMOVED}
                left, written = state, erase_posts(state, event_id, present)
            head = (stored.revision, event_id, int(post_ids is None), pack_state(left) if left else b"")
            if self._link.run("erase", keys, [*head, *flattened(written)]):
                posts = posts_before - (left.posts if left else 0)
                self.removed.update(posts=posts, events=int(posts > 0))
                return
