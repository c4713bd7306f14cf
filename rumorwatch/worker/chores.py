"""The work that a worker does beside its batches, a page of each chore in each turn."""

import logging
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import takewhile

from rumorwatch.core.cases.stage import Filed
from rumorwatch.core.engine.rescoring import rescored_pages
from rumorwatch.core.state.store import Conflict
from rumorwatch.worker.records import label_records
from rumorwatch.worker.redis.erasing import Sweeper
from rumorwatch.worker.redis.leases import Lease
from rumorwatch.worker.redis.ledger import SCOPES
from rumorwatch.worker.steps import Steps

log = logging.getLogger(__name__)

# Accounts are deleted all day, so sweeps would never end. Resting keeps each to a tenth of one worker's time.
_REST_PER_SECOND_SWEPT, _LONGEST_REST_S = 9, 3600
_IN_FLIGHT_S = 5.0  # by when other workers have stored the batches that they began before a confirmation
_UPKEEP_S = 30.0  # of the journal; reading it holds up a batch for a moment
_FINISHED = object()


class Chores:
    def __init__(self, steps: Steps) -> None:
        self._steps, self._link = steps, steps.store.link
        self._sweeper = Sweeper(steps.store, steps.journal.cases, steps.erasures)
        self._running: dict[str, Iterator[object]] = {}
        self._upkeep_at = 0.0
        self._second_look_at: dict[str, float] = {}  # for each claim that awaits a look-back

    def __bool__(self) -> bool:
        return bool(self._running)

    def advance(self) -> None:
        if self._steps.holding.events:
            self._running.setdefault("rescoring", self._rescore_held())
        for name, chore in list(self._running.items()):
            if next(chore, _FINISHED) is _FINISHED:
                del self._running[name]

    def abandon(self) -> None:
        """After a failure, which a cursor may not have survived."""
        self._running.clear()

    def start_those_due(self) -> None:
        steps, running = self._steps, self._running
        running.setdefault("renewal", steps.store.renew_notes())
        if time.monotonic() >= self._upkeep_at:
            self._upkeep_at = time.monotonic() + _UPKEEP_S
            running.setdefault("journal", steps.journal.upkeep())
        for scope in SCOPES:
            name = f"sweep-{scope}"
            if not (name in running or steps.erasures.is_swept(scope)):
                self._start_alone(name, self._sweeper.sweep(scope), rests=True)
        if "look-back" not in running:
            self._start_look_back(steps.cases.awaiting_look_back())

    def _rescore_held(self) -> Iterator[None]:
        """Gives up on an event that is no longer held, since another worker may have its partition."""
        holding = self._steps.holding
        while holding.events:
            event_id = next(iter(holding.events))
            log.info("scoring an event again in pages", extra={"event_id": event_id})
            try:
                for _ in self._rescore(event_id):
                    yield
                    if event_id not in holding.events:
                        break
                holding.release(event_id)
            except Conflict as conflict:
                self._steps.prepare_redo(conflict)
            yield

    def _rescore(self, event_id: str) -> Iterator[None]:
        steps, store = self._steps, self._steps.store
        history = (posts for _, posts in store.pages_of_posts([event_id]))
        for changes, labels in rescored_pages(event_id, store, history, steps.cases.catalogue):
            if changes:
                steps.publish(store.write(changes, outputs=label_records(labels, steps.topics)))
            yield

    def _start_alone(self, name: str, chore: Iterator[object], rests: bool) -> None:
        if (lease := Lease(self._link, name)).take_if_free():
            self._running[name] = _holding(lease, chore, rests)

    def _start_look_back(self, claim_ids: list[str]) -> None:
        """A first look, cut short if need be, answers soon. A second, full one finds what was in flight."""
        known, now = self._second_look_at, time.monotonic()
        self._second_look_at = times = {each: known.get(each, now + _IN_FLIGHT_S) for each in claim_ids}
        due = list(takewhile(lambda claim_id: times[claim_id] <= now, claim_ids))
        if due or times.keys() - known.keys():
            self._start_alone("look-back", self._look_back(claim_ids, due), rests=False)

    def _look_back(self, claim_ids: list[str], due: list[str]) -> Iterator[None]:
        """Finds the stored copies of confirmed claims. For those that are `due`, this is the second look."""
        steps = self._steps
        search = steps.cases.start_look_back(claim_ids)
        for page in steps.store.pages_of_events() if search else ():
            self._file(partial(steps.cases.look_back, search, page, steps.erasures.ledger))
            if not due and time.monotonic() >= self._second_look_at[claim_ids[0]]:
                return
            yield
        if due:
            self._file(partial(steps.cases.finish_look_back, due))

    def _file(self, consider: Callable[[], Filed]) -> None:
        while True:
            try:
                return self._steps.file(consider())
            except Conflict as conflict:
                self._steps.prepare_redo(conflict)


def _holding(lease: Lease, chore: Iterator[object], rests: bool) -> Iterator[None]:
    busy_s, since = 0.0, time.monotonic()
    for _ in lease.holding(chore):
        busy_s += time.monotonic() - since
        yield
        since = time.monotonic()
    lease.release(min(_REST_PER_SECOND_SWEPT * busy_s, _LONGEST_REST_S) if rests else 0.0)
