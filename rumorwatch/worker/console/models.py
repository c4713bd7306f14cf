"""The console's own copy of the models, which explains stored events and scores pasted text."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rumorwatch.core.errors import UserError
from rumorwatch.core.scoring.catalogue import Catalogue, model_folders, open_catalogue
from rumorwatch.settings.console import ConsoleSettings


class Models:
    """They load in the background, so that the queue need not wait for them."""

    def __init__(self, settings: ConsoleSettings) -> None:
        model_folders(settings.model)  # a wrong name is refused at once
        self._settings, self._lock = settings, threading.Lock()
        self._catalogue: Catalogue | None = None
        threading.Thread(target=self._load).start()

    @contextmanager
    def catalogue(self) -> Iterator[Catalogue]:
        """For one thread at a time. Raises `UserError` if a model cannot be loaded."""
        with self._lock:
            self._catalogue = self._catalogue or open_catalogue(
                self._settings.model, self._settings.threshold
            )
            yield self._catalogue

    def _load(self) -> None:
        with suppress(UserError), self.catalogue():  # whoever needs them next is told why
            pass
