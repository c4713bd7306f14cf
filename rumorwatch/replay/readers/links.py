"""Finds each post's thread in an archive whose posts may name only their parent.

Unlike a worker's `ThreadFinder`, it sees the whole archive first, so no post has to wait or move.
"""

from hashlib import blake2b

from rumorwatch.core.records.posts import Entry, Loose, Post
from rumorwatch.replay.disk_store import scratch_database

_COPIED_CHARS = 100  # a retweet has 140, less the original author's name


class Links:
    def __init__(self) -> None:
        self._database = scratch_database(
            """
            create table posts (id text primary key, above text, event text) without rowid;
            create table versions (id text primary key, first text) without rowid;
            create table quoted (id text primary key, text text);
            create table originals (start blob primary key, id text, at real) without rowid;
            """
        )
        self._has_versions = self._has_quotes = False

    def add(self, loose: Loose) -> None:
        if isinstance(post := loose.entry, Post):
            row = (post.id, post.event_id or post.parent_id, None if post.parent_id else post.id)
            self._database.execute("insert or ignore into posts values (?, ?, ?)", row)
            if loose.version_id:
                self._has_versions = True
                self._database.execute(
                    "insert or ignore into versions values (?, ?)", (loose.version_id, post.id)
                )
            if loose.quoted_id:
                self._has_quotes = True
                self._database.execute("insert or ignore into quoted values (?, null)", [loose.quoted_id])

    def add_original(self, post: Post, is_placed: bool) -> None:
        """A post that a repost may name, or only copy. One that `is_placed` knows its event."""
        if is_placed:
            self._database.execute(
                "insert or ignore into posts values (?, null, ?)", (post.id, post.event_id)
            )
        if post.text:
            self._database.execute(
                "insert into originals values (?, ?, ?) on conflict (start) "
                "do update set id = excluded.id, at = excluded.at where excluded.at < at",
                (_start_of(post.text), post.id, post.created_at),
            )

    def original_of(self, copied_text: str) -> str | None:
        """The earliest post that starts with that text."""
        row = self._database.execute(
            "select id from originals where start = ?", [_start_of(copied_text)]
        ).fetchone()
        return row[0] if row else None

    def note_text(self, post_id: str, text: str) -> None:
        """Keeps the first text of a post that another quotes. An empty one, for a deletion, always stands."""
        if self._has_quotes:
            query = "update quoted set text = :text where id = :id and (text is null or :text = '')"
            self._database.execute(query, {"text": text, "id": post_id})

    def text_of(self, quoted_id: str) -> str | None:
        row = self._database.execute("select text from quoted where id = ?", [quoted_id]).fetchone()
        return row[0] if row else None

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


def _start_of(text: str) -> bytes:
    return blake2b(" ".join(text.split())[:_COPIED_CHARS].encode(), digest_size=12).digest()
