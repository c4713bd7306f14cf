"""Drives the engine in process, with no services."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime

from rumorwatch.core.engine.batch import Outcome, apply_batch
from rumorwatch.core.records.posts import Entry, Loose
from rumorwatch.core.records.verdicts import Verdict
from rumorwatch.core.scoring.catalogue import Catalogue
from rumorwatch.core.state.event_state import EventState, unpack_state
from rumorwatch.core.state.store import MemoryStore
from rumorwatch.replay.disk_store import DiskStore

BATCH_POSTS = 8192


class _States(Mapping[str, EventState]):
    def __init__(self, store: MemoryStore | DiskStore) -> None:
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
    def __init__(self, catalogue: Catalogue, on_disk: bool = False) -> None:
        self.catalogue = catalogue
        self.store = DiskStore() if on_disk else MemoryStore()
        self.states: Mapping[str, EventState] = _States(self.store)  # of every event so far

    def feed(
        self, stream: Iterable[Entry | Loose | Verdict], batch_posts: int = BATCH_POSTS
    ) -> Iterator[Outcome]:
        verdicts: list[Verdict] = []
        entries: list[Entry | Loose] = []
        for item in stream:
            if len(entries) == batch_posts or (
                entries and isinstance(item, Verdict)
            ):  # verdicts lead a batch
                yield self._apply(entries, verdicts)
                verdicts, entries = [], []
            if isinstance(item, Verdict):
                verdicts.append(item)
            else:
                entries.append(item)
        if entries or verdicts:
            yield self._apply(entries, verdicts)

    def _apply(self, entries: list[Entry | Loose], verdicts: list[Verdict]) -> Outcome:
        outcome = apply_batch(entries, self.store, self.catalogue, verdicts=verdicts)
        self.store.write(outcome.changes, notes=outcome.notes)
        outcome.alerts.sort(key=lambda alert: datetime.fromisoformat(alert.at))
        return outcome
