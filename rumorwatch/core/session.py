"""Drives both stages in process, with no services."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import islice
from typing import NamedTuple, Protocol

from rumorwatch.core.cases.alerts import Alert
from rumorwatch.core.cases.claims import Case
from rumorwatch.core.cases.files import CASE, unpack_case
from rumorwatch.core.cases.lookup import Final, final_scores, stored_states
from rumorwatch.core.cases.stage import Cases, Filed
from rumorwatch.core.engine.batch import score_batch
from rumorwatch.core.engine.outcomes import Outcomes
from rumorwatch.core.records.labels import Labels
from rumorwatch.core.records.posts import Entry, Loose
from rumorwatch.core.records.verdicts import Review
from rumorwatch.core.scoring.catalogue import Catalogue
from rumorwatch.core.state.event_state import EventState, unpack_state
from rumorwatch.core.state.store import Change, EventReader, MemoryCaseStore, MemoryStore, Note

BATCH_POSTS = 8192
_PAGE_EVENTS = 2000


class EventStore(EventReader, Protocol):
    def event_ids(self) -> Iterator[str]: ...

    def write(self, changes: Sequence[Change], *, notes: Sequence[Note] = ()) -> None: ...


class Outcome(NamedTuple):
    """Of one batch."""

    alerts: list[Alert]
    labels: list[Labels]
    outcomes: Outcomes


class Result(NamedTuple):
    """Where one event stands."""

    event_id: str
    state: EventState
    final: Final | None  # None without a score


class _States(Mapping[str, EventState]):
    def __init__(self, store: EventStore) -> None:
        self._store = store

    def __getitem__(self, event_id: str) -> EventState:
        if not (stored := self._store.read({event_id: ()})[0]):
            raise KeyError(event_id)
        return unpack_state(stored.state)

    def __iter__(self) -> Iterator[str]:
        return self._store.event_ids()

    def __len__(self) -> int:
        return sum(1 for _ in self)


class Session:
    def __init__(self, catalogue: Catalogue, store: EventStore | None = None) -> None:
        self.store: EventStore = store or MemoryStore()
        self.case_store = MemoryCaseStore()
        self.cases = Cases(catalogue, self.store, self.case_store)
        self.states: Mapping[str, EventState] = _States(self.store)  # of every event so far

    @property
    def catalogue(self) -> Catalogue:
        return self.cases.catalogue

    def feed(
        self, stream: Iterable[Entry | Loose | Review], batch_posts: int = BATCH_POSTS
    ) -> Iterator[Outcome]:
        """A review is a batch by itself, so that it meets the posts before it and none after."""
        entries: list[Entry | Loose] = []
        for item in stream:
            if len(entries) == batch_posts or (entries and isinstance(item, Review)):
                yield self._apply(entries)
                entries = []
            if isinstance(item, Review):
                yield self._apply([], [item])
            else:
                entries.append(item)
        if entries:
            yield self._apply(entries)

    def case(self, event_id: str) -> Case:
        return unpack_case(*self.case_store.read_notes([CASE + event_id]))

    def results(self, event_ids: Iterable[str] | None = None) -> Iterator[Result]:
        """Of those of these events that have come, or of all."""
        for page in _pages(self.store.event_ids() if event_ids is None else event_ids):
            states = stored_states(self.store, page)
            finals = final_scores(self.store, self.catalogue, states)
            yield from (Result(event_id, state, finals.get(event_id)) for event_id, state in states.items())

    def _apply(self, entries: Sequence[Entry | Loose], reviews: Sequence[Review] = ()) -> Outcome:
        scored = score_batch(entries, self.store, self.catalogue)
        alerts = self._store(self.cases.take(scored, reviews))
        self.store.write(scored.changes, notes=scored.notes)
        if claim_ids := self.cases.awaiting_look_back():
            search = self.cases.start_look_back(claim_ids)
            for page in _pages(self.store.event_ids() if search else ()):
                alerts += self._store(self.cases.look_back(search, page))
            self._store(self.cases.finish_look_back(claim_ids))
        alerts.sort(key=lambda alert: datetime.fromisoformat(alert.at))
        return Outcome(alerts, scored.labels, scored.outcomes)

    def _store(self, filed: Filed) -> list[Alert]:
        self.case_store.write(filed.notes)
        return filed.alerts


def _pages(event_ids: Iterable[str]) -> Iterator[list[str]]:
    remaining = iter(event_ids)
    while page := list(islice(remaining, _PAGE_EVENTS)):
        yield page
