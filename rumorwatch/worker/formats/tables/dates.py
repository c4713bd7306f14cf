"""A row's time, which may be spread over columns for the day, the time of day and the zone."""

import re

from rumorwatch.core.errors import Ambiguous
from rumorwatch.worker.formats.tables.layout import Layout, option
from rumorwatch.worker.formats.times import Clock

_TIME_OF_DAY = re.compile(
    r"(?!0\.)(\d{1,2})[:.h](\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp]\.?[Mm]\.?)?"
    r"(?: ?[A-Z]{1,5})?(?: ?[+-][\d:]+)?)"
)
_HOUR = re.compile(r"\d{1,2}( ?[AaPp][Mm])?")
_EPOCH = re.compile(r"\d{9}")
_MIDNIGHT = re.compile(r"[ T](0?0:00(:00(\.0+)?)?|12:00(:00)? ?AM)$")
_MAX_GAP_S = 2 * 86_400  # between two spellings of one time, of which one has no hour and neither a zone


def has_clock(cell: str) -> bool:
    return ":" in _MIDNIGHT.sub("", cell) or _EPOCH.match(cell) is not None


def written_at(first: str, second: str, zone: str, layout: Layout, clock: Clock) -> float:
    """`first` is the cell for `created_at`, and `second` that for `time`, which may be empty."""
    zone = layout.zone or zone
    if not second:
        return clock.read(first, "created_at", zone)
    if _TIME_OF_DAY.fullmatch(first):
        first, second = second, first
    if has_clock(first):
        at = clock.read(first, "created_at", zone)
        if layout.header.name_of("time") == "date" and not _agrees(at, second, clock):
            one, other = layout.name_of("created_at"), layout.name_of("time")
            raise Ambiguous(
                f"{one!r} and {other!r} disagree, and both could be `created_at`; "
                f"give --columns {option('created_at', one)} or the other"
            )
        return at
    day = _MIDNIGHT.sub("", first)
    if len(day) == 5 and day.isdecimal():
        return clock.read(day, "created_at")  # which names it as a spreadsheet's
    if found := _TIME_OF_DAY.fullmatch(second):
        return clock.read(f"{day} {found[1]}:{found[2]}", "created_at", zone)
    if (found := _HOUR.fullmatch(second)) and (found[1] or layout.header.name_of("time") == "hour"):
        return clock.read(f"{day} {second if found[1] else second + ':00'}", "created_at", zone)
    if has_clock(second) or layout.header.name_of("time") == "date":
        return clock.read(second if has_clock(second) else first, "created_at", zone)
    raise Ambiguous(
        f"the column {layout.name_of('time')!r} has {second[:30]!r}, which is no time of day; "
        "format it as 14:30, or give --columns time=- to do without it"
    )


def _agrees(at: float, other: str, clock: Clock) -> bool:
    try:
        return abs(clock.read(other, "date") - at) < _MAX_GAP_S
    except (ValueError, Ambiguous):
        return True
