"""A row of a table, or a flat JSON object, whose columns are named by the user or by habit."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from rumorwatch.core.errors import Ambiguous
from rumorwatch.core.records.posts import Entry, Loose, PostRecord, checked_id, decode_post, encode_post
from rumorwatch.worker.formats.times import Clock

LABEL_FIELDS = ("label", "stance", "story", "split")
FIELDS = (*PostRecord.__struct_fields__, *LABEL_FIELDS)
NEEDED = ("id", "created_at", "text")

_USUAL_NAMES = {
    "id": "post_id tweet_id status_id",
    "event_id": "thread_id conversation_id root_id",
    "parent_id": "in_reply_to_id in_reply_to_status_id reply_to",
    "created_at": "timestamp datetime posted_at date",
    "text": "full_text body content",
    "author_id": "user_id",
    "language": "lang",
    "label": "verdict",
}
_NOTHING = frozenset(["", "null", "none", "nan", "na", "n/a", "#n/a", "<na>", "nat", "\\n", "-"])
_TRUTHS = dict.fromkeys(["true", "yes", "y", "t", "1", "1.0"], True) | dict.fromkeys(
    ["false", "no", "n", "f", "0", "0.0"], False
)
_WHOLE_FLOAT = re.compile(r"\d+\.0+")
_COMMA_FLOAT = re.compile(r"\d,\d+[eE]\+?\d\d")
_COUNT = re.compile(r"(\d{1,3}(?:[,.' \xa0\u202f]\d{3})+|\d+)(?:[.,]0{1,2})?")
_EXPONENT = re.compile(r"\d+([.,]\d+)?[eE]\+?\d\d?")
_UNKNOWN = "?"  # stands in for the event while the rest is checked


def plain(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name.lower())


def match_columns(names: Iterable[str], chosen: Mapping[str, str]) -> dict[str, str]:
    """The column of each field that has one. Raises `Ambiguous` if two could be it."""
    by_plain: dict[str, list[str]] = {}
    for name in names:
        by_plain.setdefault(plain(name), []).append(name)
    columns, taken = {}, set(map(plain, chosen.values()))
    for field in FIELDS:
        tiers = [[chosen[field]]] if field in chosen else [[field], _USUAL_NAMES.get(field, "").split()]
        for tier in tiers:
            keys = [key for key in map(plain, tier) if field in chosen or key not in taken]
            if found := [name for key in keys for name in by_plain.get(key, ())]:
                if len(found) > 1:
                    both = " and ".join(map(repr, found[:2]))
                    raise Ambiguous(f"both {both} could be `{field}`; name one with --columns, or drop one")
                columns[field] = found[0]
                break
    return columns


def entry_of(row: Mapping[str, Any], clock: Clock) -> Entry | Loose:
    """`row` is by field. Raises `Ambiguous`, or `ValueError` if it is no post."""
    record: dict[str, Any] = {"text": row["text"]} if "text" in row else {}
    for field, value in row.items():
        if field != "text" and field not in LABEL_FIELDS and not is_nothing(value):
            record[field] = _typed(field, value.strip() if isinstance(value, str) else value, clock)
    if record.get("parent_id") in (record.get("id"), "0", "-1") and record.get("event_id") in (
        record.get("id"),
        None,
    ):
        record.pop("parent_id", None)  # how tables that allow no null mark a root
    has_event = "event_id" in record
    entry = decode_post(encode_post({"event_id": _UNKNOWN} | record))
    if has_event:
        return entry
    entry.event_id = ""
    return Loose(entry)


def is_nothing(value: object) -> bool:
    return value is None or (isinstance(value, str) and len(value) < 9 and value.strip().lower() in _NOTHING)


def id_of(value: Any, field: str) -> Any:
    """Undoes what a data frame or spreadsheet does to an id, as long as no digit was lost."""
    if isinstance(value, float) and value.is_integer():
        value = f"{value:.1f}"
    if isinstance(value, str) and _WHOLE_FLOAT.fullmatch(value):
        if len(whole := value.partition(".")[0]) > 15:
            raise ValueError(f"`{field}` is a float, which has lost digits; export ids as text")
        return whole
    if isinstance(value, str) and _COMMA_FLOAT.fullmatch(value):
        value = value.replace(",", ".")
    return checked_id(value, field) if isinstance(value, str | int) and not isinstance(value, bool) else value


def _typed(field: str, value: Any, clock: Clock) -> Any:
    if field == "id" or field.endswith("_id"):
        return id_of(value, field)
    if field.endswith("_at"):
        return clock.read(str(value), field)
    if not isinstance(value, str):
        return value
    if field in ("mentions", "follows"):
        return re.findall(r"[^\s,;|\[\]'\"]+", value)
    if field in ("author_verified", "has_media", "deleted"):
        return _TRUTHS.get(value.lower(), value)
    if field.startswith("author_") and (count := _COUNT.fullmatch(value[:30])):
        return int(re.sub(r"\D", "", count[1]))
    if field.startswith("author_") and _EXPONENT.fullmatch(value):
        return float(value.replace(",", "."))
    return value
