"""Takes what the ledger names out of the stored events, and leaves those for a worker to score and report."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from rumorwatch.core.cases.files import CASE, unpack_case
from rumorwatch.core.cases.forgetting import is_touched
from rumorwatch.core.engine.erasure import Ledger, erase_posts
from rumorwatch.core.state.event_state import pack_state, unpack_state
from rumorwatch.core.state.stored_posts import REMOVED
from rumorwatch.worker.redis.cases import RedisCases
from rumorwatch.worker.redis.ledger import SCOPES, Scope, StoredLedger
from rumorwatch.worker.redis.link import job_parts
from rumorwatch.worker.redis.store import RedisStore

_PAGE_POSTS = 5000


class Sweeper:
    def __init__(self, store: RedisStore, cases: RedisCases, erasures: StoredLedger) -> None:
        self.removed: Counter[str] = Counter()  # "posts", the "events" that held them, and "cases" to correct
        self._store, self._cases, self._erasures = store, cases, erasures

    def sweep(self, scope: Scope) -> Iterator[int]:
        """Yields after each small step, with how many events it has finished searching.

        Cases are few, so sweeping them corrects alerts soon. It also finds those whose events have expired.
        """
        size, ledger = self._erasures.begin_sweep(), self._erasures.ledger
        if scope == "events":
            for event_ids in self._store.pages_of_events():
                yield from self._search(event_ids, ledger)
                yield len(event_ids)
        else:
            for keys in self._cases.pages_of_keys(CASE):
                touched = self._touched([key.removeprefix(CASE) for key in keys], ledger)
                yield from self._search(touched, ledger)
                self._unsettle(touched)
                yield 0
        self._erasures.end_sweep(scope, size)

    def sweep_only(self, targets: Mapping[str, Sequence[str] | None], is_all: bool) -> None:
        """These posts of each event or, with None, all of it. `is_all`: nothing else is left to erase."""
        size = self._erasures.begin_sweep()
        touched = self._touched([*targets], self._erasures.ledger)
        for event_id, post_ids in targets.items():
            self._erase(event_id, post_ids)
        self._unsettle(touched)
        for scope in SCOPES if is_all else ():
            self._erasures.end_sweep(scope, size)

    def _touched(self, event_ids: Sequence[str], ledger: Ledger) -> list[str]:
        stored = zip(event_ids, self._cases.read_notes([CASE + id_ for id_ in event_ids]), strict=True)
        return [id_ for id_, packed in stored if packed and is_touched(id_, unpack_case(packed), ledger)]

    def _unsettle(self, event_ids: Sequence[str]) -> None:
        self.removed["cases"] += len(event_ids)
        self._store.unsettle(event_ids)

    def _search(self, event_ids: Sequence[str], ledger: Ledger) -> Iterator[int]:
        whole = {event_id for event_id in event_ids if ledger.has("event", event_id)}
        found: defaultdict[str, set[str]] = defaultdict(set)
        read = 0
        for event_id, posts in self._store.pages_of_posts([id_ for id_ in event_ids if id_ not in whole]):
            if erased := ledger.erased_among(event_id, posts):
                found[event_id].update(post.id for post in erased)
            if (read := read + len(posts)) > _PAGE_POSTS:
                read = 0
                yield 0
        for event_id in whole:
            self._erase(event_id, None)
        for event_id, post_ids in found.items():
            ids = sorted(post_ids)
            for at in range(0, len(ids), _PAGE_POSTS):
                self._erase(event_id, ids[at : at + _PAGE_POSTS])

    def _erase(self, event_id: str, post_ids: Collection[str] | None) -> None:
        """Those posts, or with None the whole event. It tries until no worker writes the event in between."""
        while stored := self._store.read({event_id: [*(post_ids or ())]})[0]:
            state, job = unpack_state(stored.state), {"event_id": event_id, "revision": stored.revision}
            posts = state.posts
            if post_ids is not None:
                present = {id_: packed for id_, packed in stored.posts.items() if packed != REMOVED}
                if not (posts := len(present)):
                    return
                written = erase_posts(state, event_id, present)
                job |= {"state": pack_state(state), "ids": [*written], "posts": [*written.values()]}
            if self._store.link.run("events/erase", self._keys(event_id), job_parts(job)):
                self.removed.update(posts=posts, events=int(posts > 0))
                return

    def _keys(self, event_id: str) -> list[str]:
        buckets = self._store.buckets
        prefix = buckets.prefixes[buckets.of_event(event_id)]
        return [buckets.key_of_event(event_id), prefix + "unsettled", prefix + "nothing"]
