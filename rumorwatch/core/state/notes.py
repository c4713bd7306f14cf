"""Small values kept beside the events, such as claims and verdicts, as one batch reads and changes them."""

from collections.abc import Iterable, Sequence
from itertools import filterfalse

from rumorwatch.core.state.store import CaseReader, EventReader, Life, Note


class Notes:
    """An absent note is `b""`."""

    def __init__(self, store: EventReader | CaseReader) -> None:
        self._store = store
        self._stored: dict[str, bytes] = {}
        self._current: dict[str, bytes] = {}
        self._lives: dict[str, Life] = {}  # of those that were put
        self._indexed: set[str] = set()

    def fetch(self, keys: Iterable[str]) -> None:
        """Read these in one go, so that `get` need not."""
        if missing := list(dict.fromkeys(filterfalse(self._current.__contains__, keys))):
            found = dict(zip(missing, self._store.read_notes(missing), strict=True))
            self._stored |= found
            self._current |= found

    def get(self, key: str) -> bytes:
        if key not in self._current:
            self.fetch([key])
        return self._current[key]

    def get_all(self, keys: Sequence[str]) -> Iterable[bytes]:
        self.fetch(keys)
        return map(self._current.__getitem__, keys)

    def put(self, key: str, value: bytes, life: Life, indexed: bool = False) -> None:
        self._current[key], self._lives[key] = value, life
        if indexed:
            self._indexed.add(key)

    def changes(self) -> list[Note]:
        if unread := [key for key in self._lives if key not in self._stored]:
            self._stored.update(zip(unread, self._store.read_notes(unread), strict=True))
        return [
            Note(key, self._stored[key], self._current[key], life, key in self._indexed)
            for key, life in self._lives.items()
        ]
