"""Finds each post's thread in an archive whose posts may name only their parent.

Unlike a worker's `ThreadFinder`, it sees the whole archive first, so no post has to wait or move.
"""

from rumorwatch.core.records.posts import Entry, Loose, Post
from rumorwatch.replay.disk_store import scratch_database


class Links:
    def __init__(self) -> None:
        self._database = scratch_database(
            """
            create table posts (id text primary key, above text, event text) without rowid;
            create table versions (id text primary key, first text) without rowid;
            """
        )
        self._has_versions = False

    def add(self, loose: Loose) -> None:
        if isinstance(post := loose.entry, Post):
            row = (post.id, post.event_id or post.parent_id, None if post.parent_id else post.id)
            self._database.execute("insert or ignore into posts values (?, ?, ?)", row)
            if loose.version_id:
                self._has_versions = True
                self._database.execute(
                    "insert or ignore into versions values (?, ?)", (loose.version_id, post.id)
                )

    def complete(self, entry: Entry) -> bool:
        """Give the entry its event, and edited posts their first ids. False if it deletes no known post."""
        entry.id = self._first_id(entry.id)
        if isinstance(entry, Post) and entry.parent_id:
            entry.parent_id = self._first_id(entry.parent_id)
        run, top, chain = self._database.execute, entry.id, dict[str, None]()
        while top not in chain and (
            row := run("select above, event from posts where id = ?", [top]).fetchone()
        ):
            if row[1]:
                entry.event_id = row[1]
                break
            chain[top], top = None, self._first_id(row[0])
        else:  # the chain ends at a missing post, or in a cycle
            if not chain:
                return False
            entry.event_id = top
        self._database.executemany(
            "update posts set event = ? where id = ?", [(entry.event_id, each) for each in chain]
        )
        return True

    def _first_id(self, post_id: str) -> str:
        query = "select first from versions where id = ?"
        row = self._database.execute(query, [post_id]).fetchone() if self._has_versions else None
        return row[0] if row else post_id
