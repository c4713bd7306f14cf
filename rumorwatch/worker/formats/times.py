"""Times as exports and spreadsheets spell them."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo

from dateutil import parser

from rumorwatch.core.errors import Ambiguous
from rumorwatch.core.records.posts import MAX_EPOCH_S, epoch_s
from rumorwatch.worker.formats.fields import api_time
from rumorwatch.worker.formats.zones import zone_named

_NUMBER = re.compile(r"\d+([.,]\d+)?")
_API_TIME = re.compile(r"\w{3} \w{3} \d\d \d\d:\d\d:\d\d [+-]\d{4} \d{4}")
_YEAR_LAST = re.compile(r"(?<![\d:/.-])(\d{1,2})([/.-])(\d{1,2})\2(\d{4}|\d{2})(?![\d/.-])")
_ZONE_WITH_OFFSET = re.compile(r"\b(?:UTC|GMT) ?(?=[+-]\d)", re.IGNORECASE)  # dateutil would invert it
# After the time of day: CET, Europe/Paris, or as Windows has it, W. Europe Standard Time.
_ZONE_NAME = re.compile(r"(.*:\d\d(?:[.,]\d+)?(?: ?[AP]M)?) (?![AP]\.?M\b)([^\W\d][^\d:]+)", re.IGNORECASE)
_FILLER = re.compile(r" · | at | - |(?<=\d) \(\D*\)$|日")
_PROBE, _OTHER_PROBE = datetime(2000, 12, 28), datetime(2004, 3, 3)  # dateutil fills gaps from these
_SPREADSHEET_DAYS = range(30_000, 70_000)
_FIRST_YEAR = 2006  # of any microblog
_MAX_CHARS = 100


@dataclass(frozen=True)
class Clock:
    zone: tzinfo = UTC  # of a time that names none
    day_first: bool | None = None
    year_first: bool = False  # in a date whose year has two digits

    def read(self, text: str, field: str, zone: str = "") -> float:
        """Raises `Ambiguous` if it can be read in two ways, and `ValueError` if in none.

        `zone` is what the table says elsewhere of its zone.
        """
        if len(text) > _MAX_CHARS:
            raise ValueError(f"`{field}` is too long for a time")
        if _NUMBER.fullmatch(text):
            return _from_number(float(text.replace(",", ".")), field)
        if _API_TIME.fullmatch(text):
            return api_time(text)
        spelt, name = named.groups() if (named := _ZONE_NAME.fullmatch(text)) else (text, "")
        try:
            when = datetime.fromisoformat(spelt)
        except ValueError:
            when, inner_name = self._from_words(spelt, field)
            name = name or inner_name
        return epoch_s(
            when if when.tzinfo else when.replace(tzinfo=self._zone(name, zone, when, field)), field
        )

    def _zone(self, name: str, stated: str, when: datetime, field: str) -> tzinfo:
        if not (first := name or stated[:_MAX_CHARS]):
            return self.zone
        if zone := zone_named(first, when.year, self.zone):
            return zone
        if self.zone is not UTC and not first.isupper():  # a name in words, which the user has translated
            return self.zone
        if zone := zone_named(stated[:_MAX_CHARS], when.year, self.zone):
            return zone
        raise Ambiguous(
            f"`{field}` has the zone {first}, which does not name one place; "
            "give --timezone with a place that uses it, such as America/Chicago for CST"
        )

    def _from_words(self, text: str, field: str) -> tuple[datetime, str]:
        """And the name of its zone, if it has one in place of an offset."""
        spelt, names = _ZONE_WITH_OFFSET.sub("", _FILLER.sub(" ", re.sub("[年月]", "-", text))), [""]
        if found := _YEAR_LAST.search(spelt):
            spelt = spelt.replace(found[0], self._year_first(found, field), 1)

        def offset_of(name: str | None, offset_s: int | None) -> int | None:
            names.append(name or "")
            return offset_s

        try:
            when = other = parser.parse(spelt, default=_PROBE, tzinfos=offset_of)
            if when.year == _PROBE.year or when.month == _PROBE.month or when.day == _PROBE.day:
                other = parser.parse(spelt, default=_OTHER_PROBE, tzinfos=offset_of)
        except (parser.ParserError, ArithmeticError):
            raise ValueError(f"`{field}` is not a time: {text!r}") from None
        if when != other:
            raise ValueError(f"`{field}` lacks part of its date: {text!r}")
        return when, names[-1]

    def _year_first(self, found: re.Match[str], field: str) -> str:
        first, second, year = int(found[1]), int(found[3]), int(found[4])
        if year < 100 and self.year_first:
            return f"{2000 + first}-{second:02}-{year:02}"
        day_first = self.day_first
        if day_first is None:
            if 0 < year < _FIRST_YEAR - 2000:
                raise Ambiguous(
                    f"`{field}` is {found[0]}, whose year may be first; give --date-order ymd, dmy or mdy"
                )
            if first <= 12 and second <= 12 and first != second and found[2] != ".":
                raise Ambiguous(
                    f"`{field}` is {found[0]}, where either may be the month; give --date-order dmy or mdy"
                )
            day_first = second <= 12
        day, month = (first, second) if day_first else (second, first)
        if month > 12:
            raise Ambiguous(f"`{field}` is {found[0]}, which has no such month; check --date-order")
        return f"{year if len(found[4]) == 4 else 2000 + year:04}-{month:02}-{day:02}"


def _from_number(number: float, field: str) -> float:
    if int(number) in _SPREADSHEET_DAYS:
        raise Ambiguous(f"`{field}` is {number:g}, which may be a spreadsheet's day; format it as a date")
    if 19_700_101e6 < number < 30_000_101e6 or 19_700_101 < number < 30_000_101:
        raise Ambiguous(f"`{field}` is {number:.0f}, which may be a date or an epoch; write it as RFC 3339")
    for _ in ("milliseconds", "microseconds", "nanoseconds"):
        number /= 1000 if number >= MAX_EPOCH_S else 1
    return epoch_s(number, field)
