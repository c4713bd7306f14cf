"""Erasure in Redis. The erasures topic is the record; Redis has a copy for workers to check posts by."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import islice

from rumorwatch.core.cases.claims import CASE, CLAIM, pack, unpack_case, unpack_claim, without_event
from rumorwatch.core.engine.erasure import Ledger, erase_posts, remnant
from rumorwatch.core.state.event_state import pack_state, unpack_state
from rumorwatch.core.state.stored_posts import REMOVED
from rumorwatch.worker.kafka.broker import TopicReader
from rumorwatch.worker.kafka.connection import Kafka
from rumorwatch.worker.redis.link import flattened
from rumorwatch.worker.redis.store import RedisStore

_PAGE = 500
_LEASE_MS = 30_000
_SETTLED_AT_ONCE = 200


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

    def sweep(self) -> Iterator[int]:
        """Erase from every event. Yields after each small step, with how many events it finished."""
        ledger, size = self.ledger, self.size
        for page in self._store.pages_of_keys(self._store.event_prefix):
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
        for page in self._store.pages_of_keys(self._store.note_prefix + CASE):
            self._forget_cases([event_id for event_id in page if ledger.has("event", event_id)])
            self.take_lease()
            yield 0
        self._finish(size)

    def sweep_only(self, targets: Mapping[str, Sequence[str] | None]) -> None:
        """When nothing else is left to erase: these posts of each event or, with None, all of it."""
        for event_id, post_ids in targets.items():
            self._erase(event_id, post_ids)
        self._forget_cases([event_id for event_id, post_ids in targets.items() if post_ids is None])
        self._finish(self.size)

    def _finish(self, size: int) -> None:
        self._link.even_if_full("SET", "swept", size)
        self._redis.unlink(self._prefix + "sweeper")

    def unsettled(self) -> list[str]:
        """Some of the events that a sweep has changed, and that a worker has yet to score and report."""
        return [
            each.decode() for each in self._redis.srandmember(self._prefix + "unsettled", _SETTLED_AT_ONCE)
        ]

    def _forget_cases(self, event_ids: Sequence[str]) -> None:
        """Take erased events out of their claims. A claim keeps its verdict, and the hashes of its roots."""
        keys = [CASE + event_id for event_id in event_ids]
        for event_id, key, packed in zip(event_ids, keys, self._store.read_notes(keys), strict=True):
            if claim_id := unpack_case(packed).claim_id:
                claim_key = self._store.note_prefix + CLAIM + claim_id
                while stored := self._redis.get(claim_key):  # until no worker writes it in between
                    claim = without_event(unpack_claim(stored), event_id)
                    if self._link.run(
                        "amend_note", [claim_key, self._prefix + "nothing"], [stored, pack(claim)]
                    ):
                        break
            self._redis.unlink(self._store.note_prefix + key)

    def _erase(self, event_id: str, post_ids: Iterable[str] | None) -> None:
        """Those posts, or with None the whole event."""
        asked, keys = list(post_ids or ()), [self._store.event_prefix + event_id, self._prefix + "unsettled"]
        while True:  # until no worker writes the event in between
            [stored] = self._store.read({event_id: asked})
            if not stored:
                return
            state = unpack_state(stored.state)
            posts_before = state.posts
            if post_ids is None:
                left, written = remnant(state) or (None, {})
            else:
                present = {id_: packed for id_, packed in stored.posts.items() if packed != REMOVED}
                left, written = state, erase_posts(state, event_id, present)
            head = (stored.revision, event_id, int(post_ids is None), pack_state(left) if left else b"")
            if self._link.run("erase", keys, [*head, *flattened(written)]):
                posts = posts_before - (left.posts if left else 0)
                self.removed.update(posts=posts, events=int(posts > 0))
                return
