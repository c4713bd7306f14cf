"""Opens the console's file, lends connections to threads, and wipes removed text from it."""

import json
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from queue import Empty, SimpleQueue

from rumorwatch.core.errors import UserError

FORMAT = 1
_APPLICATION = int.from_bytes(b"rmrw")
_REST_AFTER_WIPE = 20  # times as long as the wipe took, so that it holds up writers for 5% of the time


def listed(values: Iterable[str | int]) -> str:
    """One parameter for `IN (SELECT value FROM json_each(?))`, however many values there are."""
    return json.dumps(list(values))


def ask_for_wipe(connection: sqlite3.Connection) -> None:
    connection.execute("INSERT OR IGNORE INTO unwiped VALUES (1)")


class Database:
    """Any number of threads read at once, and one at a time writes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.changes = 0  # pages ask for this to learn that they are out of date
        self._write_lock = threading.Lock()
        self._readers: SimpleQueue[sqlite3.Connection] = SimpleQueue()
        self._next_wipe_at = 0.0
        self._log_has_text = True  # the last run may have ended halfway through a wipe
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)
            self._writer = self._connect()
            self._prepare()
        except (OSError, sqlite3.DatabaseError) as error:
            raise UserError(f"cannot keep the console's data in {path} ({error}); give --database") from None

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, timeout=30, isolation_level=None, check_same_thread=False)
        connection.row_factory = sqlite3.Row
        connection.executescript(
            "PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY; PRAGMA mmap_size = 1073741824"
        )
        return connection

    def _prepare(self) -> None:
        application, version, tables = self._writer.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if tables and application != _APPLICATION:
            raise UserError(f"{self.path} belongs to another program; give --database a file of its own")
        if version > FORMAT:
            raise UserError(f"{self.path} is in format {version}; upgrade rumorwatch to read it")
        # A record is about 2 KB, and would leave half of a page of the usual size empty.
        self._writer.executescript("PRAGMA page_size = 16384; PRAGMA journal_mode = WAL")
        if not tables:
            schema = (files(__package__) / "schema.sql").read_text("utf-8")
            stamp = f"PRAGMA application_id = {_APPLICATION}; PRAGMA user_version = {FORMAT};"
            self._writer.executescript(f"BEGIN; {schema} {stamp} COMMIT;")

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """All that is read inside is of one moment."""
        try:
            connection = self._readers.get_nowait()
        except Empty:
            connection = self._connect()
        try:
            with connection:
                connection.execute("BEGIN")
                yield connection
        finally:
            self._readers.put(connection)

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """All that is written inside is kept or, if it raises, none of it."""
        with self._write_lock:
            with self._writer as connection:
                connection.execute("BEGIN IMMEDIATE")
                yield connection
            self.changes += 1

    def wipe_when_due(self) -> None:
        """A removed row's words stay in the search index until it is merged, and its pages in the log."""
        if time.monotonic() < self._next_wipe_at:
            return
        with self._write_lock:
            started = time.monotonic()
            if self._writer.execute("SELECT 1 FROM unwiped").fetchone():
                self._writer.execute("INSERT INTO search (search) VALUES ('optimize')")
                self._writer.execute("DELETE FROM unwiped")
                self._log_has_text = True
            if self._log_has_text:  # it stays so if a slow reader is in the way
                self._log_has_text = self._writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
            self._next_wipe_at = started + _REST_AFTER_WIPE * (time.monotonic() - started)

    def close(self) -> None:
        while not self._readers.empty():
            self._readers.get().close()
        with self._write_lock:
            self._writer.close()
