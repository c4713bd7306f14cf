"""From a row's cells to the post that the platform's own JSON would have given."""

import re
from collections.abc import Sequence
from contextlib import suppress
from hashlib import blake2b
from typing import Any, NamedTuple

import msgspec

from rumorwatch.core.errors import Ambiguous
from rumorwatch.core.records.posts import MAX_ID_CHARS, Deletion, Loose, Post, decode_post, encode_post
from rumorwatch.core.records.shown import with_shown
from rumorwatch.worker.formats import mastodon, reddit, x_v1
from rumorwatch.worker.formats.fields import Item
from rumorwatch.worker.formats.tables import cells as spelling
from rumorwatch.worker.formats.tables.cells import id_of, ids_in, is_nothing, truth_of
from rumorwatch.worker.formats.tables.dates import written_at
from rumorwatch.worker.formats.tables.layout import Layout
from rumorwatch.worker.formats.tables.names import LABEL_FIELDS
from rumorwatch.worker.formats.times import Clock

_UNKNOWN = "?"  # stands in for the event while the rest is checked
_NO_POST = ("0", "-1")  # how tables that allow no null mark a root
_REPOSTS = ("retweet", "retweeted", "repost", "reposted", "reblog", "share", "reshare")
_REPLIES = ("reply", "replied_to", "replied", "comment")
_ESCAPE = re.compile("&(amp|lt|gt);")
_ESCAPED = {"amp": "&", "lt": "<", "gt": ">"}
_REDDIT_KIND = re.compile(r"t[13]_(?=[a-z0-9]+$)")
_REDDIT_PATH = re.compile(r"/comments/([a-z0-9]+)(?:/[^/]*/([a-z0-9]+))?")
_TWEET_ID = re.compile(r"(?:https?://[\w.]*\b(?:twitter|x)\.com/[\w/]+?/status(?:es)?/|x(?=\d{6,}$))(\d+)")
_ANSWERED_IN_OBJECT = re.compile(r"reply_to_msg_id\W{1,4}(\d+)")  # as Telethon prints it
_REFERENCE = re.compile(r"""["']type["']: ?["'](\w+)""")
_COUNTS = ("author_followers", "author_following", "author_posts")
_TRUTHS = ("author_verified", "has_media", "deleted")
_DETAILS = (*_COUNTS, *_TRUTHS, "author_id", "mentions", "follows", "language", "edited_at", "deleted_at")


class Copy(NamedTuple):
    """A repost that names no original, which only a search of the whole archive for its text can find."""

    repost: Post
    text: str


class Row:
    """Its methods raise `Ambiguous`, or `ValueError` if it is no post."""

    def __init__(self, cells: Sequence[str], layout: Layout, clock: Clock) -> None:
        self.layout, self._header, self._cells, self._clock = layout, layout.header, cells, clock
        self.given = {
            field: cell
            for field, at in layout.places.items()
            if (cell := cells[at].strip()) and not is_nothing(cell)
        }
        self._has_bare_ids = not _REDDIT_KIND.match(self.given.get("id", ""))
        self._is_reddit = self._header.is_reddit or (
            self._has_bare_ids and _REDDIT_KIND.match(self.given.get("parent_id", "")) is not None
        )

    def items(self) -> Sequence[Item | Copy]:
        entry = self._as_written()
        if isinstance(entry, Deletion):
            return [entry if entry.event_id else Loose(entry)]
        post, (original, is_repost) = entry, self._reposted(entry)
        if is_repost:
            return [self._repost(post, original)]
        if not post.parent_id and self._is_reply(post):
            if post.event_id in ("", post.id) and not original:
                return ["unplaced"]
            post.parent_id = original or post.event_id
        self._add_shown(post)
        if self._is_reddit:
            return self._on_reddit(post)
        if self._header.is_x and len(post.id) > 9:  # a shorter one is more likely the table's own
            post.url = post.url or x_v1.address_of(post.id)
        if "versions" in self.layout.places:
            versions = ids_in(self.given.get("versions", ""))
            if post.event_id in (post.id, *versions):
                post.event_id, post.parent_id = "", None
            return [x_v1.as_version(post, versions[0] if versions else None)]
        return [post if post.event_id else Loose(post)]

    def labels(self) -> dict[str, str]:
        return {field: self.given[field] for field in LABEL_FIELDS if field in self.given}

    def _as_written(self) -> Post | Deletion:
        given, (own, event_id) = self.given, self._own_and_event()
        record: dict[str, Any] = {"id": own} if own else {}
        parent_id = self._parent(own)
        if not (
            parent_id in (own, *_NO_POST)
            and (event_id in (own, None) or (parent_id != own and self.layout.thread_is_root))
        ):
            record["parent_id"] = parent_id
        if "created_at" in given:
            first, second, zone = (given.get(field, "") for field in ("created_at", "time", "zone"))
            record["created_at"] = written_at(first.strip('"'), second, zone, self.layout, self._clock)
        if self.layout.places.keys() & {"text", "title"}:
            record["text"] = self._text("long_text" if "long_text" in given else "text")
        for field in _DETAILS:
            if field in given and (value := self._detail(field, given[field])) is not None:
                record[field] = value
        if "url" in given:
            record["url"] = given["url"]
        entry = decode_post(encode_post(record | {"event_id": event_id or _UNKNOWN}))
        entry.event_id = event_id or ""
        if isinstance(entry, Post) and "media" in self.layout.places and entry.has_media is None:
            entry.has_media = given.get("media", "[]") != "[]"
        return entry

    def _own_and_event(self) -> tuple[str | None, str | None]:
        own, event_id = self._id("id"), self._id("event_id")
        address = self.given.get("url", "")
        if self._is_reddit and (path := _REDDIT_PATH.search(address)) and "channel" not in self.given:
            return own or path[2] or path[1], event_id or path[1]
        if not own and self._header.name_of("id") == "commentid" and self.layout.thread_is_root:
            own = event_id  # the row of the post itself, among those of its comments
        if not own and address and not self._header.is_own:
            long_name = blake2b(address.encode(), digest_size=16).hexdigest()
            own = self._id("url") if len(address) <= MAX_ID_CHARS else long_name
        return own, event_id

    def _id(self, field: str, cell: str | None = None) -> str | None:
        if not (cell := cell or self.given.get(field)):
            return None
        text: str = id_of(cell, field)
        if not text.isdecimal():
            if (self._header.is_x or field == "url" or "id" not in self.layout.places) and (
                tweet := _TWEET_ID.match(text)
            ):
                text = tweet[1]
            elif self._is_reddit and _REDDIT_KIND.match(text):
                text = text[3:]
        return f"{self.given['channel']}/{text}" if "channel" in self.given and text not in _NO_POST else text

    def _parent(self, own: str | None) -> str | None:
        """A column such as `reply_to` may hold users, which say nothing of the post that is answered."""
        if not (cell := self.given.get("parent_id")):
            return self._referenced("replied_to")
        if found := _ANSWERED_IN_OBJECT.search(cell):
            return self._id("parent_id", found[1])
        if cell.startswith(("[", "{", "@")) and not (own or "").startswith(cell[0]):
            return None
        parent_id = self._id("parent_id")
        is_vague = "parent_id" in self.layout.guessed and self._header.name_of("parent_id").endswith("to")
        is_name = is_vague and (own or "").isdecimal() and not (parent_id or "").lstrip("-").isdecimal()
        return None if is_name else parent_id

    def _referenced(self, *kinds: str) -> str | None:
        for reference in self.given.get("references", "").split("}"):
            if (
                (kind := _REFERENCE.search(reference))
                and kind[1] in kinds
                and (ids := ids_in("{" + reference))
            ):
                return self._id("parent_id", ids[0])
        return None

    def _is_reply(self, post: Post) -> bool:
        if (said := truth_of(self.given.get("is_reply", ""))) is not None:
            return said
        if post.event_id == post.id:
            return False
        if post.event_id and (self.layout.thread_is_root or self._is_snowflake(post.event_id)):
            return True
        if "parent_id" in self.layout.places:  # a reply if the cell names users
            return self.given.get("parent_id", "[]") not in ("[]", "{}") and not self._parent(post.id)
        return self.given.get("kind", "").lower() in _REPLIES

    def _is_snowflake(self, event_id: str) -> bool:
        return "event_id" in self.layout.guessed and event_id.isdecimal() and len(event_id) > 15

    def _reposted(self, post: Post) -> tuple[str | None, bool]:
        """The post that this one reposts or, by its kind, answers; and whether it is a repost."""
        if not self.layout.has_reposts:
            return None, False
        cell, kind = self.given.get("repost_of", ""), self.given.get("kind", "").lower()
        original = self._id("repost_of", next(iter(ids_in(cell)), "") if cell.startswith("{") else cell)
        original = None if original in (post.id, *_NO_POST) else original or self._referenced(*_REPOSTS)
        if kind.startswith("quote") or kind in _REPLIES:
            return (original if kind in _REPLIES else None), False
        said = truth_of(self.given.get("is_repost", ""))
        looks_it = self._header.is_x and x_v1.RETWEET_START.match(post.text) is not None
        if said or (kind in _REPOSTS and (self._header.is_x or original or not post.parent_id)):
            return original, True
        if original and said is None:
            may_be_quote = re.match(
                "retweetorquote|source|referenced(tweet|post)id", self._header.name_of("repost_of")
            )
            return (original, True) if looks_it or not may_be_quote else (None, False)
        is_told = self.layout.places.keys() & {"repost_of", "is_repost", "references"} or kind
        return None, looks_it and not is_told and not post.parent_id

    def _repost(self, post: Post, original: str | None) -> Loose | Post | Copy:
        text, thread = post.text, post.event_id if post.event_id != post.id else ""
        post.text, post.mentions, post.url = "", (), None
        post.parent_id = original or post.parent_id or (thread if self.layout.thread_is_root else None)
        if post.parent_id and thread:
            return post
        post.event_id = ""
        return Loose(post) if post.parent_id else Copy(post, x_v1.RETWEET_START.sub("", text, 1))

    def _on_reddit(self, post: Post) -> list[Item]:
        post.event_id = post.event_id or ("" if post.parent_id else post.id)
        post.author_id = None if reddit.is_gone(post.author_id) else post.author_id
        post.url = reddit.address_of(post, self.given.get("url")) if post.event_id else post.url
        fields = ("text", "long_text") if post.parent_id else ("text", "long_text", "title")
        if (removed := self.given.get("removed")) == reddit.AWAITS_REVIEW:
            return ["other"]
        if not (removed or any(reddit.is_gone(self.given.get(field)) for field in fields)):
            return [post if post.event_id else Loose(post)]
        if post.event_id:
            return [Deletion(post.id, post.event_id)]
        post.text = ""  # its replies find their thread only through it
        return [Loose(post), Loose(Deletion(post.id, ""))]

    def _text(self, field: str) -> str:
        text = self._cells[self.layout.places[field]] if field in self.layout.places else ""
        if field not in self.given and self.layout.places.keys() & {"title"}:
            return ""  # a data frame's NaN, for a post that is only a title
        return self._unescaped(text)

    def _unescaped(self, text: str) -> str:
        if self._header.is_twarc:
            if self.given.get("created_at", "").startswith('"'):  # --json-encode-text
                with suppress(ValueError):
                    text = msgspec.json.decode(text, type=str)
            else:
                text = text.replace("\\n", "\n")
        if text.startswith("<p") and text.endswith("</p>") and not self._header.is_own:
            return mastodon.text_of(text)
        if "&" in text and (self.layout.is_escaped or self._is_reddit):
            return _ESCAPE.sub(lambda found: _ESCAPED[found[1]], text)
        return text

    def _add_shown(self, post: Post) -> None:
        parts: list[str | None] = []
        if not post.parent_id:  # a comment's row may repeat the title and link of its post
            if (title := self._unescaped(self.given.get("title", ""))) and not post.text.startswith(title):
                post.text = "\n".join(filter(None, (title[:2000], post.text)))
            parts.append(reddit.outside_link(self._unescaped(self.given.get("link", ""))))
        for at in self.layout.shown:
            if not is_nothing(cell := self._cells[at].strip()):
                parts += map(self._unescaped, spelling.texts_in(cell))
        post.text = with_shown(post.text, parts)

    def _detail(self, field: str, cell: str) -> object:
        """A value that the check of the whole record will refuse, or None, if the cell is unusable."""
        is_guess = field in self.layout.guessed
        try:
            value = self._typed(field, cell)
        except (ValueError, Ambiguous):
            if not is_guess:
                raise
            return None
        if is_guess and isinstance(value, str) and len(value) > (35 if field == "language" else MAX_ID_CHARS):
            return None
        return cell if value is None and not is_guess and field in (*_COUNTS, *_TRUTHS) else value

    def _typed(self, field: str, cell: str) -> object:
        if field == "author_id":
            return id_of(cell, field)
        if field == "language":
            return spelling.language_in(cell.strip('"'))
        if field in _COUNTS:
            return spelling.count_of(cell)
        if field in _TRUTHS:
            return truth_of(cell)
        if field.endswith("_at"):
            return (
                None
                if truth_of(cell) is not None
                else self._clock.read(cell, field, self.given.get("zone", ""))
            )
        return ids_in(cell)
