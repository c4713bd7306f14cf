"""Times as exports and spreadsheets spell them."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo

from dateutil import parser

from rumorwatch.core.errors import Ambiguous
from rumorwatch.core.records.posts import MAX_EPOCH_S, epoch_s

_NUMBER = re.compile(r"\d+([.,]\d+)?")
_YEAR_LAST = re.compile(r"(?<![\d:/.-])(\d{1,2})([/.-])(\d{1,2})\2(\d{4}|\d{2})(?![\d/.-])")
_ZONE_WITH_OFFSET = re.compile(r"\b(?:UTC|GMT) ?(?=[+-]\d)", re.IGNORECASE)  # dateutil would invert it
_UTC_NAMES = ("UTC", "GMT", "Z")
_PROBES = datetime(2000, 1, 1), datetime(2004, 3, 3)
_SPREADSHEET_DAYS = range(30_000, 70_000)
_MAX_CHARS = 64


@dataclass(frozen=True)
class Clock:
    zone: tzinfo = UTC  # of a time that names none
    day_first: bool | None = None

    def read(self, text: str, field: str) -> float:
        """Raises `Ambiguous` if it can be read in two ways, and `ValueError` if in none."""
        if len(text) > _MAX_CHARS:
            raise ValueError(f"`{field}` is too long for a time")
        if _NUMBER.fullmatch(text):
            return _from_number(float(text.replace(",", ".")), field)
        try:
            when = datetime.fromisoformat(text)
        except ValueError:
            when = self._from_words(text, field)
        return epoch_s(when if when.tzinfo else when.replace(tzinfo=self.zone), field)

    def _from_words(self, text: str, field: str) -> datetime:
        spelt = _ZONE_WITH_OFFSET.sub("", re.sub("[年月]", "-", text).replace("日", " "))
        if found := _YEAR_LAST.search(spelt):
            spelt = spelt.replace(found[0], self._year_first(found, field), 1)

        def zone_of(name: str | None, offset_s: int | None) -> int | None:
            if offset_s is None and name:
                raise Ambiguous(f"`{field}` has the zone {name}, which several places use; write its offset")
            return 0 if name in _UTC_NAMES and not offset_s else offset_s

        try:
            when, other = (parser.parse(spelt, default=probe, tzinfos=zone_of) for probe in _PROBES)
        except (parser.ParserError, ArithmeticError):
            raise ValueError(f"`{field}` is not a time: {text!r}") from None
        if when != other:
            raise ValueError(f"`{field}` lacks part of its date: {text!r}")
        return when

    def _year_first(self, found: re.Match[str], field: str) -> str:
        first, second, year = int(found[1]), int(found[3]), found[4]
        day_first = self.day_first
        if day_first is None:
            if first <= 12 and second <= 12 and first != second and found[2] != ".":
                raise Ambiguous(
                    f"`{field}` is {found[0]}, where either may be the month; give --date-order dmy or mdy"
                )
            day_first = second <= 12
        day, month = (first, second) if day_first else (second, first)
        if month > 12:
            raise Ambiguous(f"`{field}` is {found[0]}, which has no such month; check --date-order")
        return f"{year if len(year) == 4 else '20' + year}-{month:02}-{day:02}"


def _from_number(number: float, field: str) -> float:
    if int(number) in _SPREADSHEET_DAYS:
        raise Ambiguous(f"`{field}` is {number:g}, which may be a spreadsheet's day; format it as a date")
    if 19_700_101e6 < number < 30_000_101e6 or 19_700_101 < number < 30_000_101:
        raise Ambiguous(f"`{field}` is {number:.0f}, which may be a date or an epoch; write it as RFC 3339")
    for _ in ("milliseconds", "microseconds", "nanoseconds"):
        number /= 1000 if number >= MAX_EPOCH_S else 1
    return epoch_s(number, field)
