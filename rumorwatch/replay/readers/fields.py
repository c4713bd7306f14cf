"""Field types for the data sets' records, so narrow that a worker takes any post made of them."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta

from rumorwatch.core.posts import MAX_EPOCH_S, MAX_ID_CHARS

# Reddit allows 40,000 characters. At six bytes each, once escaped, this still fits in a record.
Text = Annotated[str, Meta(max_length=50_000)]
Name = Annotated[str, Meta(max_length=MAX_ID_CHARS)]
Id = Annotated[str, Meta(min_length=1, max_length=MAX_ID_CHARS)]
Number = Annotated[int, Meta(ge=0, le=2**63 - 1)]
Count = Annotated[int, Meta(le=2**53)]  # crawls hold the odd negative one: pass it through `known`
Epoch = Annotated[float, Meta(ge=0, lt=MAX_EPOCH_S)]

_MONTH_NAMES = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_MONTHS = {name: f"{number:02}" for number, name in enumerate(_MONTH_NAMES, 1)}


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
