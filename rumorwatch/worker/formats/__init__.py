"""Reads a record in any format that rumorwatch knows, on the posts topic or in an archive."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Raw

from rumorwatch.core.errors import BadPost
from rumorwatch.core.records.json_input import MAX_RECORD_BYTES, decode_json
from rumorwatch.core.records.posts import Loose, Post, decode_post
from rumorwatch.settings.formats import FormatSettings
from rumorwatch.worker.formats import bluesky, mastodon, reddit, rows, x_v1, x_v2
from rumorwatch.worker.formats.fields import Item, each_of
from rumorwatch.worker.formats.times import Clock

MAX_PAGE_BYTES = 16 * 2**20  # of a platform's record: a page of 500 tweets with all expansions has about 3 MB
OWN_MARK = b'"event_id"'

_READERS: dict[str, Callable[[bytes | Raw], Iterable[Item]]] = {
    "bluesky": bluesky.read,
    "x-v1": x_v1.read,
    "x-v2": x_v2.read,
    "mastodon": mastodon.read,
    "reddit": reddit.read,
}
_TWEET_MARKS = {"conversation_id", "edit_history_tweet_ids", "referenced_tweets", "public_metrics"}
_decode_keys = msgspec.json.Decoder(dict[str, Raw] | list[Raw]).decode


@dataclass(frozen=True)
class Dialect:
    """How a feed is written: the values of `--format`, `--columns`, `--timezone` and `--date-order`."""

    format: str = "auto"
    columns: Mapping[str, str] = field(default_factory=dict)
    clock: Clock = field(default_factory=Clock)

    @property
    def takes_own_records(self) -> bool:
        return self.format in ("auto", "rumorwatch") and not self.columns

    def read(self, value: bytes | None) -> list[Item]:
        """What the record holds, and never nothing. Raises `Ambiguous` for a row, and nothing else."""
        try:
            if self.takes_own_records:
                if not value or self.format == "rumorwatch":
                    return [decode_post(value)]
                if value.find(OWN_MARK) > 0:  # nearly always ours, and then it is parsed only once
                    try:
                        return [decode_post(value)]
                    except BadPost:
                        pass
            parsed = decode_json(_decode_keys, value, MAX_PAGE_BYTES)
            if isinstance(parsed, dict):
                return list(map(_checked, self._read_object(value or b"", parsed)))
            if items := each_of(parsed, self._read_element):
                return list(map(_checked, items))
            raise ValueError("the array is empty, where an object was expected")
        except (ValueError, RecursionError) as error:
            # A new error, since the one raised holds every frame that it passed, and the record with them.
            reason = error.reason if isinstance(error, BadPost) else "invalid_field"
            if reason == "invalid_json" and value and len(value) > MAX_RECORD_BYTES:  # no platform's page
                return [BadPost("too_large", f"the record is past the limit of {MAX_RECORD_BYTES} bytes")]
            return [BadPost(reason, str(error))]

    def row_of(self, keys: Mapping[str, Raw]) -> dict[str, Any]:
        """An object's values by field. A chosen column may be a path, such as user.id."""
        names = (*keys, *(name for name in self.columns.values() if "." in name and name not in keys))
        row = {}
        for field_name, name in _match(names, tuple(self.columns.items())).items():
            first, *rest = [name] if name in keys else name.split(".")
            value = msgspec.json.decode(keys.get(first, b"null"))
            for part in rest:
                value = value.get(part) if isinstance(value, dict) else None
            row[field_name] = value
        return row

    def _read_element(self, raw: Raw) -> Iterable[Item]:
        if not isinstance(keys := _decode_keys(raw), dict):
            raise ValueError("an array may hold only objects")
        return self._read_object(raw, keys)

    def _read_object(self, value: bytes | Raw, keys: Mapping[str, Raw]) -> list[Item]:
        if self.columns:
            return [rows.entry_of(self.row_of(keys), self.clock)]
        if (name := recognise(keys) if self.format == "auto" else self.format) not in _READERS:
            return [decode_post(bytes(value))]
        try:
            return list(_READERS[name](value))
        except ValueError as error:
            raise ValueError(f"as {name}: {error}") from None


def dialect_of(args: FormatSettings) -> Dialect:
    day_first = {"dmy": True, "mdy": False, None: None}[args.date_order]
    return Dialect(args.format, args.columns or {}, Clock(args.timezone, day_first))


def recognise(keys: Mapping[str, Raw]) -> str:
    """By keys that a mistyped post of our own would not have, since that must be a dead letter."""
    if "event_id" in keys:
        return ""
    if "did" in keys and "time_us" in keys:
        return "bluesky"
    if "created_utc" in keys or ("data" in keys and "kind" in keys):
        return "reddit"
    if "account" in keys and "content" in keys:
        return "mastodon"
    if ("event" in keys and ("payload" in keys or "stream" in keys)) or "descendants" in keys:
        return "mastodon" if _is_mastodon_message(keys) else ""
    if "id_str" in keys or "in_reply_to_status_id" in keys or "search_metadata" in keys:
        return "x-v1"
    if len(keys) == 1 and keys.keys() & {"delete", "statuses", *x_v1.NOTICES}:
        return "x-v1"
    if keys.keys() & _TWEET_MARKS or {"id", "action", "reason"} <= keys.keys():
        return "x-v2"
    if "data" in keys:
        data = bytes(keys["data"])
        marks = (*_TWEET_MARKS, "event_at")
        is_x = keys.keys() & {"includes", "matching_rules"} or any(
            f'"{mark}"'.encode() in data for mark in marks
        )
        return "x-v2" if is_x or b'"result_count"' in bytes(keys.get("meta", b"")) else ""
    is_notice = b"api.twitter.com" in (text := bytes(keys.get("errors", b""))) or b"api.x.com" in text
    return "x-v2" if is_notice or b'"result_count"' in bytes(keys.get("meta", b"")) else ""


def _is_mastodon_message(keys: Mapping[str, Raw]) -> bool:
    event = bytes(keys.get("event", b"")).strip(b'"')
    return "stream" in keys or "descendants" in keys or event in (b"update", b"status.update", b"delete")


def _checked(item: Item) -> Item:
    entry = item.entry if isinstance(item, Loose) else item
    if isinstance(entry, Post) and entry.parent_id == entry.id:
        return BadPost("reply_cycle", "the post answers itself")
    return item


@lru_cache(maxsize=64)
def _match(names: tuple[str, ...], chosen: tuple[tuple[str, str], ...]) -> dict[str, str]:
    return rows.match_columns(names, dict(chosen))
