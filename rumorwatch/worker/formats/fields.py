"""Field types for platforms and data sets, so narrow that a worker takes any post made of them."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Annotated, Literal, TypeVar

from msgspec import Meta, Raw, Struct

from rumorwatch.core.errors import BadPost
from rumorwatch.core.records.accounts import DeletedAccount
from rumorwatch.core.records.posts import MAX_EPOCH_S, MAX_ID_CHARS, Entry, Loose

T = TypeVar("T")

# Reddit allows 40,000 characters. At six bytes each, once escaped, this still fits in a record.
Text = Annotated[str, Meta(max_length=50_000)]
Name = Annotated[str, Meta(max_length=MAX_ID_CHARS)]
Id = Annotated[str, Meta(min_length=1, max_length=MAX_ID_CHARS)]
Number = Annotated[int, Meta(ge=0, le=2**63 - 1)]
Count = Annotated[int, Meta(le=2**53)]  # crawls hold the odd negative one: pass it through `known`
Epoch = Annotated[float, Meta(ge=0, lt=MAX_EPOCH_S)]
Moment = Annotated[datetime, Meta(tz=True)]
Language = Annotated[str, Meta(max_length=35)]
FEW = Meta(max_length=1000)  # mentions and the like

# `unplaced` is a repost or a reply that does not say of what, and that must not pass for a root.
Skip = Literal["like", "follow", "private", "unplaced", "other"]
# What a record holds. A `BadPost` stands for one unusable item of a page, whose other items still count.
Item = Entry | Loose | DeletedAccount | Skip | BadPost

_MONTH_NAMES = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_MONTHS = {name: f"{number:02}" for number, name in enumerate(_MONTH_NAMES, 1)}


class Named(Struct, gc=False):
    """How X's API v1.1 gives an id."""

    id: Number | None = None
    id_str: Id | None = None

    @property
    def exact_id(self) -> str | None:
        return either_id(self.id_str, self.id)


def either_id(text: str | None, number: int | None) -> str | None:
    """The string form wins: tools that pass JSON through floats round the number."""
    return text or (None if number is None else str(number))


def leniently(decode: Callable[[Raw], T], raw: Raw) -> T | None:
    """For a part of a record that a post can do without, and that may be missing."""
    try:
        return decode(raw) if raw else None
    except ValueError:
        return None


def each_of(raws: Iterable[Raw], read: Callable[[Raw], Iterable[Item]]) -> list[Item]:
    items: list[Item] = []
    for number, raw in enumerate(raws, 1):
        try:
            items += read(raw)
        except ValueError as error:  # msgspec's errors are among them
            items.append(BadPost("invalid_field", f"item {number}: {error}"))
    return items


def known(count: int | None) -> int | None:
    return None if count is None or count < 0 else count


def checked_epoch(epoch_s: float) -> float:
    if not 0 <= epoch_s < MAX_EPOCH_S:
        raise ValueError("the time must lie between 1970 and 2999")
    return epoch_s


def api_time(text: str) -> float:
    """Parse `Wed Oct 22 13:58:31 +0000 2014`. `strptime` is ten times slower and follows the locale."""
    try:
        _, month, day, clock, zone, year = text.split()
        when = datetime.fromisoformat(f"{year}-{_MONTHS[month]}-{day}T{clock}{zone}")
    except (ValueError, KeyError):
        raise ValueError(f"{text[:40]!r} is not a time") from None
    return checked_epoch(when.timestamp())


def snowflake_time(tweet_id: str) -> float:
    """Since November 2010, a tweet's id starts with the millisecond in which it was made."""
    if not (tweet_id.isdecimal() and 2**35 < int(tweet_id) < 2**63):
        raise ValueError("the tweet has no `created_at`; ask the API for that field")
    return ((int(tweet_id) >> 22) + 1_288_834_974_657) / 1000
