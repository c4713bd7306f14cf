"""Reads a record in any format that rumorwatch knows, on the posts topic or in an archive."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

import msgspec
from msgspec import Raw

from rumorwatch.core.errors import BadPost
from rumorwatch.core.records.json_input import MAX_RECORD_BYTES, decode_json
from rumorwatch.core.records.posts import Loose, Post, decode_post
from rumorwatch.settings.formats import FormatSettings
from rumorwatch.worker.formats import bluesky, bluesky_views, mastodon, reddit, removals, telegram, x_v1, x_v2
from rumorwatch.worker.formats.envelopes import unwrap
from rumorwatch.worker.formats.fields import Item, each_of, leniently
from rumorwatch.worker.formats.recognise import is_bluesky_view, recognise
from rumorwatch.worker.formats.tables.cells import cell_of
from rumorwatch.worker.formats.tables.layout import layout_of
from rumorwatch.worker.formats.tables.names import MAX_COLUMNS
from rumorwatch.worker.formats.tables.rows import Copy, Row
from rumorwatch.worker.formats.times import Clock

MAX_PAGE_BYTES = 16 * 2**20  # of a platform's record: a page of 500 tweets with all expansions has about 3 MB
OWN_MARK = b'"event_id"'

_READERS: dict[str, Callable[[bytes | Raw], Iterable[Item]]] = {
    "bluesky": bluesky.read,
    "x-v1": x_v1.read,
    "x-v2": x_v2.read,
    "mastodon": mastodon.read,
    "reddit": reddit.read,
    "removal": removals.read,
}
_JETSTREAM_STARTS = (b'{"did":', b'{"$type":"message"')
_decode_keys = msgspec.json.Decoder(dict[str, Raw] | list[Raw]).decode


@dataclass(frozen=True)
class Dialect:
    """How a feed is written: the values of `--format`, `--columns`, `--timezone` and `--date-order`."""

    format: str = "auto"
    columns: Mapping[str, str] = field(default_factory=dict)
    clock: Clock = field(default_factory=Clock)

    @cached_property
    def takes_own_records(self) -> bool:
        return self.format in ("auto", "rumorwatch") and not self.columns

    def read(self, value: bytes | None, max_bytes: int = MAX_PAGE_BYTES) -> list[Item]:
        """What the record holds, and never nothing. Raises `Ambiguous` for a row, and nothing else."""
        try:
            if items := self._read_quickly(value):
                return items
            value = value and unwrap(value, max_bytes)
            parsed = decode_json(_decode_keys, value, max_bytes)
            if isinstance(parsed, dict):
                return list(map(_checked, self._read_object(value or b"", parsed)))
            if items := each_of(parsed, self._read_element):
                return list(map(_checked, items))
            raise ValueError("the array is empty, where an object was expected")
        except (ValueError, RecursionError) as error:
            # A new error, since the one raised holds every frame that it passed, and the record with them.
            reason = error.reason if isinstance(error, BadPost) else "invalid_field"
            is_line = max_bytes <= MAX_PAGE_BYTES
            if reason == "invalid_json" and is_line and len(value or b"") > MAX_RECORD_BYTES:  # and no page
                return [BadPost("too_large", f"the record is past the limit of {MAX_RECORD_BYTES} bytes")]
            return [BadPost(reason, str(error))]

    def row_of(self, keys: Mapping[str, Raw]) -> Row:
        """An object as a row of a table. A chosen column may be a path, such as user.id."""
        paths = (name for name in self.columns.values() if "." in name and name not in keys)
        names = (*paths, *islice(keys, MAX_COLUMNS))
        layout, cells = layout_of(names, self.columns), [""] * len(names)
        for at in (*layout.places.values(), *layout.shown):
            first, *rest = [names[at]] if names[at] in keys else names[at].split(".")
            value = leniently(msgspec.json.decode, keys.get(first, Raw()))
            for part in rest:
                value = value.get(part) if isinstance(value, dict) else None
            cells[at] = cell_of(value)
        return Row(cells, layout, self.clock)

    def _read_quickly(self, value: bytes | None) -> list[Item] | None:
        """Parses the records of a busy feed only once. None for any other, and for a bad one."""
        if self.columns or not value:
            return None
        try:
            if OWN_MARK in value:
                return [decode_post(value)] if self.takes_own_records else None
            if value.startswith(_JETSTREAM_STARTS) and self.format in ("auto", "bluesky"):
                return [_checked(decode_json(bluesky.read, value)[0])]
        except ValueError:
            pass
        return None

    def _read_element(self, raw: Raw) -> Iterable[Item]:
        if not isinstance(keys := _decode_keys(raw), dict):
            raise ValueError("an array may hold only objects")
        return self._read_object(raw, keys)

    def _read_object(self, value: bytes | Raw, keys: Mapping[str, Raw]) -> list[Item]:
        if (
            "event_id" not in keys and keys.keys() & removals.MARKS
        ):  # `replay --kafka` sends them to any worker
            name = "removal"
        elif self.columns:
            return ["unplaced" if isinstance(item, Copy) else item for item in self.row_of(keys).items()]
        else:
            name = recognise(keys) if self.format == "auto" else self.format
        if name in ("", "rumorwatch"):
            return [self._read_own(bytes(value), keys)]
        try:
            if name == "telegram":
                return list(telegram.read(value, self.clock))
            is_view = name == "bluesky" and is_bluesky_view(keys)
            return list((bluesky_views.read if is_view else _READERS[name])(value))
        except ValueError as error:
            raise ValueError(f"as {name}: {error}") from None

    def _read_own(self, value: bytes, keys: Mapping[str, Raw]) -> Item:
        try:
            return decode_post(value)
        except BadPost as error:
            if error.reason != "invalid_field" or "event_id" in keys or self.format != "auto":
                raise
            shown = ", ".join(key[:30] for key in islice(keys, 12)) or "none"
            raise ValueError(
                f"{error}, and it is no record of a known platform; its keys are {shown}"
            ) from None


def dialect_of(args: FormatSettings) -> Dialect:
    day_first = {"dmy": True, "mdy": False}.get(args.date_order or "")
    return Dialect(args.format, args.columns or {}, Clock(args.timezone, day_first, args.date_order == "ymd"))


def _checked(item: Item) -> Item:
    entry = item.entry if isinstance(item, Loose) else item
    if isinstance(entry, Post) and entry.parent_id == entry.id:
        return BadPost("reply_cycle", "the post answers itself")
    return item
