"""Drives the engine in process, with no services."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from rumorwatch.core.catalogue import Catalogue
from rumorwatch.core.engine import Outcome, apply_batch
from rumorwatch.core.posts import Entry
from rumorwatch.core.state import EventState
from rumorwatch.core.store import MemoryStore

BATCH_POSTS = 8192


class Session:
    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self.store = MemoryStore()
        self.states: dict[str, EventState] = {}  # of every event so far

    def feed(self, posts: Sequence[Entry], batch_posts: int = BATCH_POSTS) -> Iterator[Outcome]:
        for start in range(0, len(posts), batch_posts):
            outcome = apply_batch(posts[start : start + batch_posts], self.store, self.catalogue)
            self.store.write(outcome.changes)
            self.states |= outcome.states
            outcome.alerts.sort(key=lambda alert: datetime.fromisoformat(alert.at))
            yield outcome
