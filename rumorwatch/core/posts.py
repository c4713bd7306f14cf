"""The post, and its JSON form on the posts topic and in `.jsonl` archives."""

from datetime import UTC, datetime
from typing import Annotated, Literal, get_args
from unicodedata import normalize

import msgspec
from msgspec import Meta

from rumorwatch.core.errors import BadPost

Stance = Literal["support", "deny", "query", "comment"]
STANCES: tuple[Stance, ...] = get_args(Stance)

MAX_RECORD_BYTES = 512 * 1024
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


_Text = Annotated[str, Meta(max_length=MAX_ID_CHARS)]
_Id = Annotated[str, Meta(min_length=1, max_length=MAX_ID_CHARS)] | int
_Count = Annotated[float, Meta(ge=0, le=2**53)]  # data frames write whole numbers as 1200.0
_Authors = Annotated[tuple[_Id, ...], Meta(max_length=MAX_LISTED_AUTHORS)]


class _PostRecord(msgspec.Struct, gc=False):
    """What producers may send: looser than `Post` in types, stricter in limits."""

    id: _Id
    event_id: _Id
    created_at: Annotated[datetime, Meta(tz=True)] | float
    text: str | None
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


_decode_record = msgspec.json.Decoder(_PostRecord).decode
encode_post = msgspec.json.Encoder().encode


def decode_post(value: bytes | None) -> Post:
    """Parse and check one JSON record. Raises `BadPost`, and nothing else, on any bad input."""
    if not value:
        raise BadPost("empty", "the record has no value")
    if len(value) > MAX_RECORD_BYTES:
        raise BadPost("too_large", f"the record has {len(value)} bytes; the limit is {MAX_RECORD_BYTES}")
    try:
        record = _decode_record(value)
    except msgspec.ValidationError as error:
        raise BadPost("invalid_field", str(error)) from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise BadPost("invalid_json", str(error)) from None
    except RecursionError:
        raise BadPost("invalid_json", "the JSON is nested too deeply") from None

    when = record.created_at
    created_at = when if isinstance(when, float) else when.timestamp()
    if not 0 <= created_at < MAX_EPOCH_S:
        raise BadPost("invalid_field", "`created_at` must lie between 1970 and 2999; epochs are in seconds")
    parent_id, author_id = record.parent_id, record.author_id
    post = Post(
        str(record.id),
        str(record.event_id),
        created_at,
        record.text or "",
        None if parent_id is None else str(parent_id) or None,
        None if author_id is None else str(author_id) or None,
        None if record.author_followers is None else int(record.author_followers),
        None if record.author_following is None else int(record.author_following),
        None if record.author_posts is None else int(record.author_posts),
        record.author_verified,
        record.has_media,
        tuple(map(str, record.mentions)) if record.mentions else (),
        record.language,
        tuple(map(str, record.follows)) if record.follows else (),
    )
    if len(post.id) > MAX_ID_CHARS or len(post.event_id) > MAX_ID_CHARS:  # an integer with that many digits
        raise BadPost("invalid_field", f"an id has more than {MAX_ID_CHARS} characters")
    if post.parent_id == post.id:
        raise BadPost("invalid_field", "`parent_id` equals `id`; a root has no `parent_id`")
    return post


def readable_text(text: str) -> str:
    """What the models read of a text: its start, without padding, and with accents spelt one way."""
    return normalize("NFC", text.strip()[:MAX_READ_CHARS])[:MAX_READ_CHARS]


def rfc3339(epoch_s: float) -> str:
    return datetime.fromtimestamp(epoch_s, UTC).isoformat().replace("+00:00", "Z")
