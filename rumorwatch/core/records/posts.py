"""Posts and deletions, and their JSON form on the posts topic and in `.jsonl` archives."""

import re
from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar, Literal, get_args

import msgspec
from msgspec import UNSET, Meta, UnsetType

from rumorwatch.core.errors import BadPost
from rumorwatch.core.records.json_input import decode_json
from rumorwatch.core.records.links import MAX_URL_CHARS, web_address

Stance = Literal["support", "deny", "query", "comment"]
STANCES: tuple[Stance, ...] = get_args(Stance)

MAX_TEXT_CHARS = 100_000  # Reddit allows 40,000 and X 25,000
MAX_ID_CHARS = 256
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
    url: str | None = None  # read it with `link_of`, which knows the links that need no storing


class Deletion(msgspec.Struct, gc=False):
    """Takes a post out of its event for good, whether it comes before or after that post."""

    id: str
    event_id: str
    deleted_at: float | None = None
    deleted: bool = True  # what marks the JSON form
    parent_id: ClassVar[None] = None


Entry = Post | Deletion


class Loose(msgspec.Struct, gc=False):
    """An entry from a platform where ids are global. Its `event_id` is empty unless the platform gave one."""

    entry: Entry
    version_id: str | None = None  # the new id that an edit has on X, where `entry` has the first
    quoted_id: str | None = None  # a post that it shows, and whose text the record does not hold


Time = Annotated[datetime, Meta(tz=True)] | float
_Text = Annotated[str, Meta(max_length=MAX_ID_CHARS)]
Id = Annotated[str, Meta(min_length=1, max_length=MAX_ID_CHARS)] | int
# Data frames write whole numbers as 1200.0.
_Count = Annotated[int, Meta(ge=0, le=2**53)] | Annotated[float, Meta(ge=0, le=2**53)]
_Authors = Annotated[tuple[Id, ...], Meta(max_length=MAX_LISTED_AUTHORS)]
# Any value, since a bad link must not cost the post.
_Link = Annotated[
    Any,
    Meta(description=f"Used if it is an http or https address of at most {MAX_URL_CHARS} characters."),
]


class PostRecord(msgspec.Struct, gc=False):
    """A post, with `created_at` and `text`; an edit, also with `edited_at`; or a deletion, with `deleted`."""

    id: Id
    event_id: Id
    created_at: Time | None = None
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
    edited_at: Time | None = None
    deleted: bool | Literal[0, 1] | None = None
    deleted_at: Time | None = None
    url: _Link = None


decode_record = msgspec.json.Decoder(PostRecord).decode
encode_post = msgspec.json.Encoder().encode
_FLOAT_SPELLING = re.compile(r"\d\.\d+[eE]\+?\d\d")


def decode_post(value: bytes | None) -> Entry:
    """Parse and check one JSON record. Raises `BadPost`, and nothing else, on any bad input."""
    return entry_of(decode_json(decode_record, value))


def entry_of(record: PostRecord) -> Entry:
    """It runs for every post, so it spares the calls that would change nothing."""
    post_id, event_id, parent_id, author_id = record.id, record.event_id, record.parent_id, record.author_id
    if type(post_id) is not str or "." in post_id:
        post_id = checked_id(post_id, "id")
    if type(event_id) is not str or "." in event_id:
        event_id = checked_id(event_id, "event_id")
    if record.deleted:
        at = record.deleted_at
        return Deletion(post_id, event_id, None if at is None else epoch_s(at, "deleted_at"))

    text, at = record.text, record.created_at
    if at is None or text is UNSET:
        raise BadPost("invalid_field", f"the post lacks `{'text' if text is UNSET else 'created_at'}`")
    if text and len(text) > MAX_TEXT_CHARS:
        raise BadPost("too_large", f"`text` has {len(text)} characters; the limit is {MAX_TEXT_CHARS}")
    if parent_id is not None and (type(parent_id) is not str or "." in parent_id):
        parent_id = checked_id(parent_id, "parent_id")
    if author_id is not None and (type(author_id) is not str or "." in author_id):
        author_id = checked_id(author_id, "author_id")
    if parent_id == post_id:
        raise BadPost("reply_cycle", "`parent_id` equals `id`; a root has no `parent_id`")
    followers, following, written = record.author_followers, record.author_following, record.author_posts
    return Post(
        post_id,
        event_id,
        epoch_s(at, "created_at"),
        text or "",
        parent_id or None,
        author_id or None,
        int(followers) if type(followers) is float else followers,  # type: ignore[arg-type]
        int(following) if type(following) is float else following,  # type: ignore[arg-type]
        int(written) if type(written) is float else written,  # type: ignore[arg-type]
        record.author_verified,
        record.has_media,
        _checked_ids(record.mentions, "mentions") if record.mentions else (),
        record.language,
        _checked_ids(record.follows, "follows") if record.follows else (),
        None if record.edited_at is None else epoch_s(record.edited_at, "edited_at"),
        None if record.url is None else web_address(record.url),
    )


def _checked_ids(values: tuple[Any, ...], field: str) -> tuple[str, ...]:
    for value in values:
        if type(value) is not str or "." in value:
            return tuple(checked_id(each, field) for each in values)
    return values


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


def rfc3339(epoch_s: float) -> str:
    text: str = msgspec.to_builtins(datetime.fromtimestamp(epoch_s, UTC))
    return text
