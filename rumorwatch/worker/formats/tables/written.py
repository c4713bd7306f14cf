"""A row as it is written: its ids, time, text and details, in rumorwatch's spelling."""

import re
from collections.abc import Sequence
from contextlib import suppress
from hashlib import blake2b
from typing import Any

import msgspec

from rumorwatch.core.errors import Ambiguous
from rumorwatch.core.records.posts import MAX_ID_CHARS, Entry, Post, decode_post, encode_post
from rumorwatch.worker.formats import mastodon
from rumorwatch.worker.formats.tables.cells import count_of, id_of, ids_in, is_nothing, language_in, truth_of
from rumorwatch.worker.formats.tables.dates import written_at
from rumorwatch.worker.formats.tables.layout import Layout
from rumorwatch.worker.formats.times import Clock

NO_POST = ("0", "-1")  # how tables that allow no null mark a root
_UNKNOWN = "?"  # stands in for the event while the rest is checked
_ESCAPE = re.compile("&(amp|lt|gt);")  # X and Reddit escape no others
_ESCAPED = {"amp": "&", "lt": "<", "gt": ">"}
_REDDIT_KIND = re.compile(r"t[13]_(?=[a-z0-9]+$)")
_REDDIT_PATH = re.compile(r"/comments/([a-z0-9]+)(?:/[^/]*/([a-z0-9]+))?")
# A tweet's address, or its id behind the "x" that rtweet adds.
_TWEET_ID = re.compile(r"(?:https?://[\w.]*\b(?:twitter|x)\.com/[\w/]+?/status(?:es)?/|x(?=\d{6,}$))(\d+)")
_ANSWERED_IN_OBJECT = re.compile(r"reply_to_msg_id\W{1,4}(\d+)")  # as Telethon prints it
_REFERENCE = re.compile(r"""["']type["']: ?["'](\w+)""")
_COUNTS = ("author_followers", "author_following", "author_posts")
_TRUTHS = ("author_verified", "has_media", "deleted")
_DETAILS = {*_COUNTS, *_TRUTHS, "author_id", "mentions", "follows", "language", "edited_at", "deleted_at"}


class WrittenRow:
    """Its methods raise `Ambiguous`, or `ValueError` if it is no post."""

    def __init__(self, cells: Sequence[str], layout: Layout, clock: Clock) -> None:
        self.cells, self.layout, self.header, self._clock = cells, layout, layout.header, clock
        self.given = given = {
            field: cell
            for field, at in layout.places.items()
            if (cell := cells[at].strip()) and not is_nothing(cell)
        }
        # A dashboard's table mixes platforms, so a row can tell more than the header does.
        self.is_x = self.header.is_x or (
            not self.header.is_own and bool(_TWEET_ID.match(given.get("url", "")))
        )
        above = given.get("parent_id") or given.get("event_id", "")
        self.is_reddit = self.header.is_reddit or bool(
            _REDDIT_KIND.match(above) and not (self.header.is_own or _REDDIT_KIND.match(given.get("id", "")))
        )

    def as_written(self) -> Entry:
        """Its `event_id` is empty if the row names none."""
        given, (own, event_id, parent_id) = self.given, self._ids()
        record: dict[str, Any] = {
            "event_id": event_id or _UNKNOWN,
            "parent_id": parent_id,
            "url": given.get("url"),
        }
        if own:
            record["id"] = own
        if "created_at" in given:
            day, time = given["created_at"].strip('"'), given.get("time", "")
            record["created_at"] = written_at(day, time, given.get("zone", ""), self.layout, self._clock)
        if "text" in self.layout.places or "title" in self.layout.places:
            record["text"] = self._text("long_text" if "long_text" in given else "text")
        for field in _DETAILS.intersection(given):
            record[field] = self._detail(field, given[field])
        entry = decode_post(encode_post(record))
        entry.event_id = event_id or ""
        if isinstance(entry, Post) and entry.has_media is None and "media" in self.layout.places:
            entry.has_media = given.get("media", "[]") != "[]"
        return entry

    def id_in(self, field: str, cell: str | None = None) -> str | None:
        if not (cell := cell or self.given.get(field)):
            return None
        text: str = id_of(cell, field)
        if self.is_x and (tweet := _TWEET_ID.match(text)):
            text = tweet[1]
        elif self.is_reddit and _REDDIT_KIND.match(text):
            text = text[3:]
        return f"{self.given['channel']}/{text}" if "channel" in self.given and text not in NO_POST else text

    def parent_of(self, own: str) -> str | None:
        """A column such as `reply_to` may hold users, which say nothing of the post that is answered."""
        if not (cell := self.given.get("parent_id")):
            return self.referenced("replied_to")
        if found := _ANSWERED_IN_OBJECT.search(cell):
            return self.id_in("parent_id", found[1])
        if cell.startswith(("[", "{", "@")) and not own.startswith(cell[0]):
            return None
        parent_id = self.id_in("parent_id") or ""
        is_vague = "parent_id" in self.layout.guessed and self.header.name_of("parent_id").endswith("to")
        return None if is_vague and own.isdecimal() and not parent_id.lstrip("-").isdecimal() else parent_id

    def referenced(self, *kinds: str) -> str | None:
        """From X's list of references, in JSON or in Python's notation."""
        for reference in self.given.get("references", "").split("}"):
            kind = _REFERENCE.search(reference)
            if kind and kind[1] in kinds and (ids := ids_in("{" + reference)):
                return self.id_in("parent_id", ids[0])
        return None

    def unescaped(self, text: str) -> str:
        if self.header.is_twarc and self.given.get("created_at", "").startswith('"'):  # --json-encode-text
            with suppress(ValueError):
                text = msgspec.json.decode(text, type=str)
        elif self.header.is_twarc:
            text = text.replace("\\n", "\n")
        if text.startswith("<p") and text.endswith("</p>") and not self.header.is_own:
            return mastodon.text_of(text)
        if "&" in text and (self.layout.is_escaped or self.is_x or self.is_reddit):
            return _ESCAPE.sub(lambda found: _ESCAPED[found[1]], text)
        return text

    def _ids(self) -> tuple[str | None, str | None, str | None]:
        """Its own, its event's and its parent's."""
        own, event_id, address = self.id_in("id"), self.id_in("event_id"), self.given.get("url", "")
        if self.is_reddit and (path := _REDDIT_PATH.search(address)) and "channel" not in self.given:
            if own and self.header.numbers_by_place:  # 2_1 is the first answer to the second comment
                return f"{path[1]}_{own}", path[1], f"{path[1]}_{own}".rpartition("_")[0]
            own, event_id = own or path[2] or path[1], event_id or path[1]
        elif not own and self.header.name_of("id") == "commentid" and self.layout.thread_is_root:
            own = event_id  # the row of the post itself, among those of its comments
        elif not own and address and not self.header.is_own:
            is_long = len(address) > MAX_ID_CHARS
            own = blake2b(address.encode(), digest_size=16).hexdigest() if is_long else self.id_in("url")
        parent_id, may_be_root = self.parent_of(own or ""), event_id in (own, None)
        if (parent_id == own and may_be_root) or (
            parent_id in NO_POST and (may_be_root or self.layout.thread_is_root)
        ):
            parent_id = None
        return own, event_id, parent_id

    def _text(self, field: str) -> str:
        if field not in self.given and "title" in self.layout.places:
            return ""  # not a data frame's NaN, for a post that is only a title
        return self.unescaped(self.cells[self.layout.places[field]])

    def _detail(self, field: str, cell: str) -> object:
        """A bad cell gives None in a guessed column, and otherwise a value that is then refused."""
        is_guess = field in self.layout.guessed
        try:
            value = self._typed(field, cell)
        except (ValueError, Ambiguous):
            if not is_guess:
                raise
            return None
        if is_guess:
            return (
                None
                if isinstance(value, str) and len(value) > (35 if field == "language" else MAX_ID_CHARS)
                else value
            )
        is_unread = value is None and field in (*_COUNTS, *_TRUTHS)
        return cell if is_unread and not cell.startswith("#") else value  # a formula's error, such as #REF!

    def _typed(self, field: str, cell: str) -> object:
        if field == "author_id":
            return id_of(cell, field)
        if field == "language":
            return language_in(cell.strip('"'))
        if field in _COUNTS:
            return count_of(cell)
        if field in _TRUTHS:
            return truth_of(cell)
        if field.endswith("_at"):  # Reddit has `false` for no edit
            return (
                self._clock.read(cell, field, self.given.get("zone", "")) if truth_of(cell) is None else None
            )
        return ids_in(cell)
