"""Posts and deletions, and their JSON form on the posts topic and in `.jsonl` archives."""

import re
from datetime import UTC, datetime
from typing import Annotated, Literal, get_args
from unicodedata import normalize

import msgspec
from msgspec import UNSET, Meta, UnsetType

from rumorwatch.core.errors import BadPost
from rumorwatch.core.json_input import decode_json

Stance = Literal["support", "deny", "query", "comment"]
STANCES: tuple[Stance, ...] = get_args(Stance)

MAX_TEXT_CHARS = 100_000  # Reddit allows 40,000 and X 25,000
MAX_ID_CHARS = 256
MAX_READ_CHARS = 1000
MAX_LISTED_AUTHORS = 5000
# The start of the year 3000. An epoch in milliseconds lands beyond it and is refused, not misread.
MAX_EPOCH_S = 32_503_680_000


class Post(msgspec.Struct, omit_defaults=True, gc=False):
    """One post of an event. Author counts are as they stood when it was written."""

    id: str
    event_id: str
    created_at: float  # epoch seconds
    text: str
    parent_id: str | None = None
    author_id: str | None = None
    author_followers: int | None = None
    author_following: int | None = None
    author_posts: int | None = None
    author_verified: bool | None = None
    has_media: bool | None = None
    mentions: tuple[str, ...] = ()  # author ids
    language: str | None = None
    follows: tuple[str, ...] = ()  # ids of authors whom this author follows
    edited_at: float | None = None  # of the versions of one post, the one edited last stands


class Deletion(msgspec.Struct, gc=False):
    """Takes a post out of its event for good, whether it comes before or after that post."""

    id: str
    event_id: str
    deleted_at: float | None = None
    deleted: bool = True  # what marks the JSON form


Entry = Post | Deletion


class Loose(msgspec.Struct, gc=False):
    """An entry from a platform where ids are global. Its `event_id` is empty unless the platform gave one."""

    entry: Entry
    version_id: str | None = None  # the new id that an edit has on X, where `entry` has the first


_Time = Annotated[datetime, Meta(tz=True)] | float
_Text = Annotated[str, Meta(max_length=MAX_ID_CHARS)]
Id = Annotated[str, Meta(min_length=1, max_length=MAX_ID_CHARS)] | int
# Data frames write whole numbers as 1200.0.
_Count = Annotated[int, Meta(ge=0, le=2**53)] | Annotated[float, Meta(ge=0, le=2**53)]
_Authors = Annotated[tuple[Id, ...], Meta(max_length=MAX_LISTED_AUTHORS)]


class PostRecord(msgspec.Struct, gc=False):
    """A post, with `created_at` and `text`; an edit, also with `edited_at`; or a deletion, with `deleted`."""

    id: Id
    event_id: Id
    created_at: _Time | None = None
    text: str | UnsetType | None = UNSET
    parent_id: _Text | int | None = None
    author_id: _Text | int | None = None
    author_followers: _Count | None = None
    author_following: _Count | None = None
    author_posts: _Count | None = None
    author_verified: bool | None = None
    has_media: bool | None = None
    mentions: _Authors | None = None
    language: Annotated[str, Meta(max_length=35)] | None = None
    follows: _Authors | None = None
    edited_at: _Time | None = None
    deleted: bool | Literal[0, 1] | None = None
    deleted_at: _Time | None = None


_decode_record = msgspec.json.Decoder(PostRecord).decode
encode_post = msgspec.json.Encoder().encode
_FLOAT_SPELLING = re.compile(r"\d\.\d+[eE]\+?\d\d")


def decode_post(value: bytes | None) -> Entry:
    """Parse and check one JSON record. Raises `BadPost`, and nothing else, on any bad input."""
    record = decode_json(_decode_record, value)
    post_id, event_id = checked_id(record.id, "id"), checked_id(record.event_id, "event_id")
    if record.deleted:
        at = record.deleted_at
        return Deletion(post_id, event_id, None if at is None else epoch_s(at, "deleted_at"))

    text, parent_id, author_id = record.text, record.parent_id, record.author_id
    if record.created_at is None or text is UNSET:
        raise BadPost("invalid_field", f"the post lacks `{'text' if text is UNSET else 'created_at'}`")
    if text and len(text) > MAX_TEXT_CHARS:
        raise BadPost("too_large", f"`text` has {len(text)} characters; the limit is {MAX_TEXT_CHARS}")
    post = Post(
        post_id,
        event_id,
        epoch_s(record.created_at, "created_at"),
        text or "",
        None if parent_id is None else checked_id(parent_id, "parent_id") or None,
        None if author_id is None else checked_id(author_id, "author_id") or None,
        int(followers) if isinstance(followers := record.author_followers, float) else followers,
        int(following) if isinstance(following := record.author_following, float) else following,
        int(written) if isinstance(written := record.author_posts, float) else written,
        record.author_verified,
        record.has_media,
        tuple([checked_id(each, "mentions") for each in record.mentions]) if record.mentions else (),
        record.language,
        tuple(checked_id(each, "follows") for each in record.follows) if record.follows else (),
        None if record.edited_at is None else epoch_s(record.edited_at, "edited_at"),
    )
    if post.parent_id == post_id:
        raise BadPost("reply_cycle", "`parent_id` equals `id`; a root has no `parent_id`")
    return post


def checked_id(value: str | int, field: str) -> str:
    if isinstance(value, str):
        if "." in value and _FLOAT_SPELLING.fullmatch(value):
            raise BadPost("invalid_field", f"`{field}` is a float, which has lost digits; export ids as text")
        return value
    if len(text := str(value)) > MAX_ID_CHARS:
        raise BadPost("invalid_field", f"`{field}` has more than {MAX_ID_CHARS} characters")
    return text


def epoch_s(when: datetime | float, field: str) -> float:
    seconds = when if isinstance(when, float) else when.timestamp()
    if not 0 <= seconds < MAX_EPOCH_S:
        raise BadPost("invalid_field", f"`{field}` must lie between 1970 and 2999; epochs are in seconds")
    return seconds


def readable_text(text: str) -> str:
    """What the models read of a text: its start, without padding, and with accents spelt one way."""
    start = text.strip()[:MAX_READ_CHARS]
    return start if start.isascii() else normalize("NFC", start)[:MAX_READ_CHARS]


def rfc3339(epoch_s: float) -> str:
    return datetime.fromtimestamp(epoch_s, UTC).isoformat().replace("+00:00", "Z")
