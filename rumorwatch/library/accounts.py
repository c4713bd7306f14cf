"""Turns a deleted account into deletions of its posts, for a detector, which has no store to sweep."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from rumorwatch.core.records.accounts import DeletedAccount
from rumorwatch.core.records.posts import Deletion, Entry, Loose, Post

_Written = tuple[float, str, str, bool]  # when, the post's id and its event's, and whether it came loose


class Accounts:
    def __init__(self) -> None:
        self._written: defaultdict[str, set[_Written]] = defaultdict(set)
        self._deleted: dict[str, DeletedAccount] = {}

    def entries(self, items: Iterable[Entry | Loose | DeletedAccount]) -> Iterator[Entry | Loose]:
        for item in items:
            if isinstance(item, DeletedAccount):
                known = self._deleted.get(item.author_id, item)
                self._deleted[item.author_id] = max(known, item, key=lambda each: each.until)
                yield from self._deletions(item.author_id)
                continue
            post = item.entry if isinstance(item, Loose) else item
            if isinstance(post, Post) and post.author_id:
                self._written[post.author_id].add((post.created_at, post.id, post.event_id, post is not item))
                if (account := self._deleted.get(post.author_id)) and post.created_at <= account.until:
                    yield from self._deletions(post.author_id)
            yield item

    def _deletions(self, author_id: str) -> Iterator[Deletion | Loose]:
        account, written = self._deleted[author_id], self._written[author_id]
        for each in sorted(each for each in written if each[0] <= account.until):
            written.remove(each)
            _, post_id, event_id, is_loose = each
            deletion = Deletion(post_id, event_id, account.deleted_at)
            yield Loose(deletion) if is_loose else deletion
