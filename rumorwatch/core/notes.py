"""Small values kept beside the events, such as claims and verdicts, as one batch reads and changes them."""

from collections.abc import Iterable

from rumorwatch.core.store import EventReader, Life, Note


class Notes:
    """An absent note is `b""`."""

    def __init__(self, store: EventReader) -> None:
        self._store = store
        self._stored: dict[str, bytes] = {}
        self._changed: dict[str, tuple[bytes, Life]] = {}

    def fetch(self, keys: Iterable[str]) -> None:
        """Read these in one go, so that `get` and `put` need not."""
        if missing := list({key: None for key in keys if key not in self._stored}):
            self._stored.update(zip(missing, self._store.read_notes(missing), strict=True))

    def get(self, key: str) -> bytes:
        if key in self._changed:
            return self._changed[key][0]
        if key not in self._stored:
            self.fetch([key])
        return self._stored[key]

    def put(self, key: str, value: bytes, life: Life) -> None:
        self._changed[key] = value, life

    def changes(self) -> list[Note]:
        self.fetch(self._changed)
        return [Note(key, self._stored[key], *change) for key, change in self._changed.items()]
