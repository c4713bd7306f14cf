"""Gathers an export's posts, which come in any order and may name only a parent, into events."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from rumorwatch.core.errors import BadPost
from rumorwatch.core.records.accounts import DeletedAccount
from rumorwatch.core.records.posts import Deletion, Loose, Post
from rumorwatch.core.records.shown import with_shown
from rumorwatch.replay.archive import Event, Removal, size_of
from rumorwatch.replay.readers.labels import Labels
from rumorwatch.replay.readers.lines import Line, event_of
from rumorwatch.replay.readers.links import Links
from rumorwatch.replay.readers.losses import Losses
from rumorwatch.replay.sorter import Sorter
from rumorwatch.worker.formats.fields import Item
from rumorwatch.worker.formats.tables.layout import Layout, option
from rumorwatch.worker.formats.tables.rows import Copy

_STRAY = "deletion of a post that is not in the archive"
_UNPLACED = "repost or reply that does not say of which post"
_SKIPS = {"like": "like", "follow": "follow", "unplaced": _UNPLACED}


class Gathering:
    def __init__(self, losses: Losses, keep_removals: bool) -> None:
        """With `keep_removals`, what removes posts from beyond the archive is kept for live workers."""
        self.layout: Layout | None = None  # of the last table
        self._losses, self._keeps_removals = losses, keep_removals
        self._lines: Sorter[Line] = Sorter(Line, attrgetter("event_id", "where", "number"))
        self._loose: Sorter[Line] = Sorter(Line, attrgetter("number"))  # until their threads are known
        self._copies: Sorter[Line] = Sorter(Line, attrgetter("number"))  # until their originals are
        self._strays: Sorter[Deletion] = Sorter(Deletion, attrgetter("event_id"))
        self._links = Links()
        self._accounts: dict[str, DeletedAccount] = {}
        self._roots_name_threads = False
        self._replies = self._rootless = 0
        self._missing_root = ""

    @property
    def has_entries(self) -> bool:
        return bool(self._lines.count or self._loose.count or self._copies.count or self.removal_count)

    @property
    def removal_count(self) -> int:
        return self._strays.count + len(self._accounts) if self._keeps_removals else 0

    def removals(self) -> Iterator[Removal]:
        """Only once, after the last event."""
        yield from self._strays
        yield from self._accounts.values()

    def add(
        self,
        items: Sequence[Item | Copy],
        where: str,
        number: int,
        labels: Labels | None = None,
        layout: Layout | None = None,
    ) -> None:
        """The labels are the last item's. `layout` is that of the table which they came from."""
        for item in items:
            if isinstance(item, str):
                self._losses.count(_SKIPS.get(item) or f"{item} record")
            elif isinstance(item, BadPost):
                self._losses.describe(item.reason, where, number, item)
            elif isinstance(item, DeletedAccount):
                earlier = self._accounts.get(item.author_id, item)
                self._accounts[item.author_id] = max(earlier, item, key=attrgetter("until"))
            elif isinstance(item, Copy):
                line = Line("", where, number, item.repost, None, labels, True, copied_text=item.text)
                self._copies.add(line, size_of(item.repost) + 2 * len(item.text))
            else:
                self._add_entry(item, where, number, labels if item is items[-1] else None, layout)

    def _add_entry(
        self,
        item: Post | Deletion | Loose,
        where: str,
        number: int,
        labels: Labels | None,
        layout: Layout | None,
    ) -> None:
        entry = item.entry if isinstance(item, Loose) else item
        post, deletion = (entry, None) if isinstance(entry, Post) else (None, entry)
        line = Line(entry.event_id, where, number, post, deletion, labels, layout is not None)
        if isinstance(item, Loose):
            line.quoted_id, line.is_row = item.quoted_id, line.is_row and not item.version_id
            self._links.add(item)
            self._loose.add(line, size_of(entry))
        else:
            self._lines.add(line, size_of(entry))
        if layout and post:
            if layout.has_reposts:
                self._links.add_original(post, is_placed=item is post)
            if layout.thread_may_be_root:
                line.may_answer_thread = True
                self._roots_name_threads |= post.id == post.event_id

    def events(self) -> Iterator[Event]:
        self._place_copies()
        self._place_loose()
        for event_id, lines in groupby(self._lines, attrgetter("event_id")):
            event, strays = event_of(event_id, lines, self._losses, self._roots_name_threads)
            for stray in strays:
                self._keep_stray(stray)
            if event.posts:
                self._count_rootless(event)
                self._remove_accounts(event)
                yield event

    def notes(self) -> list[str]:
        notes, layout = [], self.layout
        if self._losses.counts[_UNPLACED] and layout:
            names = filter(None, map(layout.name_of, ("is_repost", "is_reply", "kind", "parent_id")))
            notes.append(
                f"By {' or '.join(map(repr, names)) or 'their text'}, some rows are reposts or replies, "
                "but no column says of which post; export that too, and name it with "
                "--columns repost_of=NAME or parent_id=NAME"
            )
        if 2 * self._rootless > self._replies:
            notes.append(
                f"{self._rootless:,} of {self._replies:,} replies cannot be scored, because the root that "
                f"starts their thread is not in the archive or was deleted, such as {self._missing_root!r}. "
                f"Put the missing posts in one folder with these{_suspect_column(layout) if layout else ''}"
            )
        return notes

    def _place_copies(self) -> None:
        for line in self._copies:
            if line.post and (original := self._links.original_of(line.copied_text)):
                line.post.parent_id, line.copied_text = original, ""
                self._links.add(Loose(line.post))
                self._loose.add(line, size_of(line.post))
            else:
                self._losses.count(_UNPLACED)

    def _place_loose(self) -> None:
        quoting: Sorter[Line] = Sorter(Line, attrgetter("number"))
        for line in self._loose:
            if (entry := line.post or line.deletion) and self._links.complete(entry):
                line.event_id = entry.event_id
                is_gone = line.post is None or line.post.author_id in self._accounts
                self._links.note_text(entry.id, "" if is_gone or not line.post else line.post.text)
                (quoting if line.quoted_id else self._lines).add(line, size_of(entry))
            elif line.deletion:
                self._keep_stray(line.deletion)
        for line in quoting:
            if line.post and line.quoted_id:
                line.post.text = with_shown(line.post.text, [self._links.text_of(line.quoted_id)])
                self._lines.add(line, size_of(line.post))

    def _keep_stray(self, deletion: Deletion) -> None:
        if self._keeps_removals:
            self._strays.add(deletion, size_of(deletion))
        else:
            self._losses.count(_STRAY)

    def _count_rootless(self, event: Event) -> None:
        replies = sum(post.parent_id is not None for post in event.posts)
        self._replies += replies
        if event.posts[0].parent_id:
            self._rootless += replies
            self._missing_root = self._missing_root or event.id

    def _remove_accounts(self, event: Event) -> None:
        """At the account's deletion or, if that has no time, after the event's last post."""
        if self._accounts:
            last = max(post.created_at for post in event.posts)
            for post in event.posts:
                if (account := self._accounts.get(post.author_id or "")) and post.created_at <= account.until:
                    event.revisions.append(
                        (account.deleted_at or last, Deletion(post.id, event.id, account.deleted_at))
                    )


def _suspect_column(layout: Layout) -> str:
    """Advice for a table whose replies may only seem to lack their roots."""
    own = layout.name_of("id") or layout.name_of("url")
    if name := layout.name_of("parent_id"):
        return f". If {name!r} does not hold the ids of {own!r}, give --columns parent_id=NAME"
    if layout.thread_may_be_root and not layout.thread_is_root and (name := layout.name_of("event_id")):
        return f". If {name!r} only numbers the threads, give --columns {option('event_id', name)}"
    return ""
