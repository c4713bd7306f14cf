"""What a row means: the root, reply, repost or deletion that the platform's own JSON would have given."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rumorwatch.core.records.posts import Deletion, Loose, Post
from rumorwatch.core.records.shown import with_shown
from rumorwatch.worker.formats import reddit, x_v1
from rumorwatch.worker.formats.fields import Item
from rumorwatch.worker.formats.tables.cells import ids_in, is_nothing, texts_in, truth_of
from rumorwatch.worker.formats.tables.names import LABEL_FIELDS
from rumorwatch.worker.formats.tables.written import NO_POST, WrittenRow

_REPOSTS = ("retweet", "retweeted", "repost", "reposted", "reblog", "share", "reshare")
_REPLIES = ("reply", "replied_to", "replied", "comment")
_MAY_NAME_A_QUOTE = re.compile("retweetorquote|source|referenced(tweet|post)id")
_SHORTEST_TWEET_ID = 10  # a shorter id is more likely the table's own
_SHORTEST_SNOWFLAKE = 16


class Copy(NamedTuple):
    """A repost that names no original, which only a search of the whole archive for its text can find."""

    repost: Post
    text: str


class Row(WrittenRow):
    def items(self) -> Sequence[Item | Copy]:
        post = self.as_written()
        if isinstance(post, Deletion):
            return [post if post.event_id else Loose(post)]
        kind = self._kind()
        if kind == "quote" and self.header.name_of("parent_id") == "parenturl":
            post.parent_id = None
        original = self._original(post)
        if self._is_repost(post, kind, original):
            return [self._as_repost(post, original)]
        if not post.parent_id and self._is_reply(post, kind):
            post.parent_id = (original if kind == "reply" else None) or self._thread_of(post)
            if not post.parent_id:
                return ["unplaced"]
        self._add_shown(post)
        if self.is_reddit:
            self._as_on_reddit(post)
        if self.given.get("removed") == reddit.AWAITS_REVIEW:
            return ["other"]
        if self._is_removed(post):
            post.text = ""
            # With no event, its replies can find their thread only through it.
            return (
                [Deletion(post.id, post.event_id)]
                if post.event_id
                else [Loose(post), Loose(Deletion(post.id, ""))]
            )
        return [self._on_x(post) if self.is_x else post if post.event_id else Loose(post)]

    def labels(self) -> dict[str, str]:
        return {field: self.given[field] for field in LABEL_FIELDS if field in self.given}

    def _kind(self) -> str:
        """Of words such as "RETWEET", "Twitter Reply" and "Quote Tweet"."""
        if "quote" in (words := self.given.get("kind", "").lower()):
            return "quote"
        last = words.rpartition(" ")[2]
        return "repost" if last in _REPOSTS else "reply" if last in _REPLIES else last

    def _thread_of(self, post: Post) -> str | None:
        return post.event_id if post.event_id not in ("", post.id) else None

    def _original(self, post: Post) -> str | None:
        """The post that this one reposts or, in a column that serves for all three, quotes or answers."""
        cell = self.given.get("repost_of", "")
        original = self.id_in("repost_of", next(iter(ids_in(cell)), "") if cell.startswith("{") else cell)
        return None if original in (post.id, *NO_POST) else original or self.referenced(*_REPOSTS)

    def _is_repost(self, post: Post, kind: str, original: str | None) -> bool:
        if kind in ("quote", "reply"):
            return False
        said, is_copy = truth_of(self.given.get("is_repost", "")), bool(x_v1.RETWEET_START.match(post.text))
        if said or kind == "repost":  # one with a parent may have words of its own, as on Weibo
            return bool(self.is_x or is_copy or original or not post.parent_id)
        if original:
            return said is None and (is_copy or not _MAY_NAME_A_QUOTE.match(self.header.name_of("repost_of")))
        is_told = kind or self.layout.places.keys() & {"repost_of", "is_repost", "references"}
        return self.is_x and is_copy and not (is_told or post.parent_id)

    def _is_reply(self, post: Post, kind: str) -> bool:
        """Of a row that names no parent."""
        if (said := truth_of(self.given.get("is_reply", ""))) is not None:
            return said
        if post.event_id == post.id:
            return False
        is_snowflake = post.event_id.isdecimal() and len(post.event_id) >= _SHORTEST_SNOWFLAKE
        if post.event_id and (
            self.layout.thread_is_root or (is_snowflake and "event_id" in self.layout.guessed)
        ):
            return True
        if "parent_id" in self.layout.places:  # a reply if the cell names users
            return self.given.get("parent_id", "[]") not in ("[]", "{}") and not self.parent_of(post.id)
        return kind == "reply"

    def _as_repost(self, post: Post, original: str | None) -> Loose | Post | Copy:
        text, thread = post.text, self._thread_of(post)
        post.text, post.mentions, post.url = "", (), None
        post.parent_id = original or post.parent_id or (thread if self.layout.thread_is_root else None)
        if post.parent_id and thread:
            return post
        post.event_id = ""
        return Loose(post) if post.parent_id else Copy(post, x_v1.RETWEET_START.sub("", text, 1))

    def _add_shown(self, post: Post) -> None:
        parts: list[str | None] = []
        if not post.parent_id:  # a comment's row may repeat the title and link of its post
            if (title := self.unescaped(self.given.get("title", ""))) and not post.text.startswith(title):
                post.text = "\n".join(filter(None, (title[:2000], post.text)))
            parts.append(reddit.outside_link(self.unescaped(self.given.get("link", ""))))
        for at in self.layout.shown:
            if not is_nothing(cell := self.cells[at].strip()):
                parts += map(self.unescaped, texts_in(cell))
        post.text = with_shown(post.text, parts)

    def _on_x(self, post: Post) -> Item:
        if len(post.id) >= _SHORTEST_TWEET_ID:
            post.url = post.url or x_v1.address_of(post.id)
        if post.event_id and not ("versions" in self.layout.places and self.layout.thread_is_root):
            return post
        versions = ids_in(self.given.get("versions", ""))
        if post.event_id in (post.id, *versions):
            post.event_id, post.parent_id = "", None
        return x_v1.as_version(post, versions[0] if versions else None)

    def _as_on_reddit(self, post: Post) -> None:
        post.event_id = post.event_id or ("" if post.parent_id else post.id)
        post.author_id = None if reddit.is_gone(post.author_id) else post.author_id
        post.url = reddit.address_of(post, self.given.get("url")) if post.event_id else post.url

    def _is_removed(self, post: Post) -> bool:
        """Many tables of Reddit's comments have no column that is Reddit's alone."""
        if self.header.is_own or self.is_x:
            return False
        fields = ("text", "long_text") if post.parent_id else ("text", "long_text", "title")
        return "removed" in self.given or any(reddit.is_gone(self.given.get(field)) for field in fields)
