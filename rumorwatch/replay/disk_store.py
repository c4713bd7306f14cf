"""The engine's store in a temporary SQLite database, for an archive too large for memory."""

import sqlite3
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import starmap

from msgspec.structs import astuple

from rumorwatch.core.state.store import Change, Conflict, Note, Stored

_CACHE_KIB = 128 * 1024


def scratch_database(schema: str) -> sqlite3.Connection:
    """SQLite keeps it in memory until its cache is full, then in an unnamed file under TMPDIR."""
    database = sqlite3.connect("")
    database.executescript(
        f"pragma journal_mode=off; pragma synchronous=off; pragma cache_size=-{_CACHE_KIB};"
    )
    database.executescript(schema)
    return database


class DiskStore:
    def __init__(self) -> None:
        # Posts are filed under their event's number, so that those of live events lie close together.
        self._database = scratch_database(
            """
            create table events (number integer primary key, id text unique, revision integer, state blob);
            create table posts (event integer, id text, packed blob, primary key (event, id)) without rowid;
            create table notes (key text primary key, value blob) without rowid;
            """
        )

    def read(self, post_ids_by_event: Mapping[str, Collection[str]]) -> list[Stored | None]:
        return list(starmap(self._read_event, post_ids_by_event.items()))

    def _read_event(self, event_id: str, post_ids: Collection[str]) -> Stored | None:
        ask = self._database.execute
        if not (
            event := ask("select number, revision, state from events where id = ?", [event_id]).fetchone()
        ):
            return None
        query = "select packed from posts where event = ? and id = ?"
        posts = {id_: row[0] for id_ in post_ids if (row := ask(query, (event[0], id_)).fetchone())}
        return Stored(event[1], event[2], posts)

    def read_all_posts(self, event_ids: Sequence[str]) -> list[dict[str, bytes]]:
        query = "select id, packed from posts where event = (select number from events where id = ?)"
        return [dict(self._database.execute(query, [event_id])) for event_id in event_ids]

    def read_notes(self, keys: Sequence[str]) -> list[bytes]:
        rows = (
            self._database.execute("select value from notes where key = ?", [key]).fetchone() for key in keys
        )
        return [row[0] if row else b"" for row in rows]

    def had_roots(self, event_ids: Sequence[str]) -> list[bool]:
        return [False] * len(event_ids)

    def event_ids(self) -> Iterator[str]:
        return (row[0] for row in self._database.execute("select id from events order by number"))

    def write(self, changes: Sequence[Change], *, notes: Sequence[Note] = ()) -> None:
        """Apply all of the changes or, raising `Conflict`, none."""
        run, query = self._database.execute, "select number, revision from events where id = ?"
        before = [run(query, [change.event_id]).fetchone() or (None, 0) for change in changes]
        if [revision for _, revision in before] != [change.revision for change in changes]:
            raise Conflict("an event has changed")
        if self.read_notes([note.key for note in notes]) != [note.expected for note in notes]:
            raise Conflict("a note has changed")
        posts = []
        for (event_id, revision, state, own, *_), (number, _) in zip(
            map(astuple, changes), before, strict=True
        ):
            if not state:
                run("delete from events where number = ?", [number])
                run("delete from posts where event = ?", [number])
                continue
            if number is None:
                number = run("insert into events values (null, ?, 1, ?)", (event_id, state)).lastrowid
            else:
                run(
                    "update events set revision = ?, state = ? where number = ?",
                    (revision + 1, state, number),
                )
            posts += [(number, *post) for post in own.items()]
        self._database.executemany("replace into posts values (?, ?, ?)", posts)
        self._database.executemany(
            "replace into notes values (?, ?)", [(note.key, note.value) for note in notes]
        )
