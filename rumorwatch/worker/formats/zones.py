"""Time zones as exports name them: by offset, by place, or by an abbreviation such as CET."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo, available_timezones

_UTC_NAMES = ("UTC", "GMT", "Z", "COORDINATED UNIVERSAL TIME")
_OFFSET = re.compile(r"(?:UTC|GMT)? ?([+-]?)(\d\d?)(?::?([0-5]\d))?", re.IGNORECASE)


@lru_cache(maxsize=256)
def zone_named(name: str, year: int, home: tzinfo) -> tzinfo | None:
    """An abbreviation means what it does at `home`, or else the one thing that it means anywhere."""
    if name.upper() in _UTC_NAMES:
        return UTC
    if (offset := _OFFSET.fullmatch(name)) and int(offset[2]) < 15:
        span = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-span if offset[1] == "-" else span)
    if "/" in name:
        return ZoneInfo(name) if name in _places() else None
    if not (name.isalpha() and name.isupper()):
        return None
    offsets = _abbreviations((home,), year).get(name) or _everywhere(year).get(name, set())
    return timezone(next(iter(offsets))) if len(offsets) == 1 else None


@lru_cache(maxsize=1)
def _places() -> dict[str, tzinfo]:
    return {name: ZoneInfo(name) for name in available_timezones() if "/" in name}


@lru_cache(maxsize=64)
def _everywhere(year: int) -> dict[str, set[timedelta]]:
    return _abbreviations(tuple(_places().values()), year)


def _abbreviations(zones: tuple[tzinfo, ...], year: int) -> dict[str, set[timedelta]]:
    offsets: dict[str, set[timedelta]] = {}
    for moment in (datetime(year, month, 15, tzinfo=zone) for zone in zones for month in (1, 7)):
        offsets.setdefault(moment.tzname() or "", set()).add(moment.utcoffset() or timedelta())
    return offsets
