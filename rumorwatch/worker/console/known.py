"""The console's own index of the known claims, which follows the cases store as a worker's does."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from rumorwatch.core.matching.known import KNOWN, KnownClaim, KnownClaims
from rumorwatch.core.state.store import CaseReader
from rumorwatch.worker.console.services import Services
from rumorwatch.worker.known_claims.keeping import claims_under

_PAGE = 2000


class KnownIndex:
    """Its methods raise `UserError` while the store is away."""

    def __init__(self, services: Services) -> None:
        self._services, self._lock = services, threading.Lock()
        self._cursor, self._claims, self._keys = b"", KnownClaims(), dict[str, None]()

    @contextmanager
    def current(self) -> Iterator[KnownClaims]:
        """For one thread at a time."""
        with self._lock:
            with self._services.cases() as store:
                self._follow(store)
            yield self._claims

    def page(self, offset: int, limit: int) -> tuple[int, list[KnownClaim]]:
        """How many there are, and some of them, the last imported first."""
        with self._lock, self._services.cases() as store:
            self._follow(store)
            keys = list(reversed(self._keys))[offset : offset + limit]
            return len(self._keys), list(claims_under([keys], store))

    def _follow(self, store: CaseReader) -> None:
        changed, cursor, starts_over = store.changed_since(self._cursor)
        if starts_over:
            self._claims, self._keys = KnownClaims(), {}
        keys = [key for key in changed if key.startswith(KNOWN)]
        for start in range(0, len(keys), _PAGE):
            page = keys[start : start + _PAGE]
            notes = dict(zip(page, store.read_notes(page), strict=True))
            self._claims.update(notes)
            for key, note in notes.items():
                self._keys.pop(key, None)
                if note:
                    self._keys[key] = None
        self._cursor = cursor
