"""A team's own files: JSON lines, JSON and tables, in rumorwatch's format or a platform's."""

import re
from collections.abc import Iterator, Mapping, Sequence

import msgspec

from rumorwatch.core.errors import Ambiguous, BadPost, UserError
from rumorwatch.core.records.json_input import decode_json
from rumorwatch.core.records.tables import DEFAULT_ENCODING, NoTable, Table
from rumorwatch.replay.archive import Event
from rumorwatch.replay.readers.gathering import Gathering
from rumorwatch.replay.readers.labels import Labels, parse_labels
from rumorwatch.replay.readers.losses import Losses, place
from rumorwatch.replay.readers.member import MAX_FILE_BYTES, Member
from rumorwatch.worker.formats import MAX_PAGE_BYTES, OWN_MARK, Dialect
from rumorwatch.worker.formats.envelopes import unwrap
from rumorwatch.worker.formats.tables.dates import has_clock
from rumorwatch.worker.formats.tables.layout import Layout
from rumorwatch.worker.formats.tables.names import LABEL_FIELDS, Header
from rumorwatch.worker.formats.tables.rows import Row

_NO_POSTS = "table that holds no posts"
_HAS_LABEL_KEY = re.compile(rb'"(?:label|stance|story|split)"').search
_decode_keys = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class ExportReader:
    def __init__(
        self, dialect: Dialect, encoding: str = DEFAULT_ENCODING, keep_removals: bool = False
    ) -> None:
        self.losses = Losses()
        self.gathered = Gathering(self.losses, keep_removals)
        self.is_labelled = False
        self._dialect, self._encoding = dialect, encoding
        self._has_json = False
        self._doubts: dict[str, str] = {}  # where each first came up

    @property
    def needs(self) -> str:
        counts = self.losses.counts
        if counts and not self.losses.problems():
            return next(iter(self.notes()), "add the posts themselves, in a folder with this")
        if not self._has_json:
            return "correct the table, or name its columns with --columns"
        return (
            "write UTF-8 with a post a line, each with id, event_id, created_at and text, or name another "
            "encoding with --encoding. With --columns, even just id=id, JSON may have other names and spell "
            "its numbers and times as a table does"
        )

    def notes(self) -> list[str]:
        """What may make the result wrong. Complete only after the last event."""
        return [f"In {where}, {doubt}" for doubt, where in self._doubts.items()] + self.gathered.notes()

    def events(self) -> Iterator[Event]:
        """In the order of their ids. `losses` is complete only after the last."""
        return self.gathered.events()

    def take(self, member: Member, is_json: bool | None = None) -> None:
        """Its content tells JSON from a table, unless its name has."""
        if member.is_alone:
            member.refuse_other_kinds()
        member.decode_from(self._encoding)
        if member.starts_as_json if is_json is None else is_json:
            self._take_json(member)
        else:
            self._take_table(member)

    def _take_json(self, member: Member) -> None:
        self._has_json = True
        for number, value in member.json_values(MAX_PAGE_BYTES):
            try:
                self._take_value(member.where, number, value)
            except (Ambiguous, _BadLabel) as error:
                raise UserError(f"{place(member.where, number)}: {error}") from None

    def _take_value(self, where: str, number: int, value: bytes) -> None:
        if self._dialect.columns and (keys := _keys_of(value)):
            return self._take_row(where, number, self._dialect.row_of(keys))
        # A line that is too long comes cut, but a document such as Telegram's comes whole.
        items = self._dialect.read(value, MAX_FILE_BYTES if b"\n" in value[:200] else MAX_PAGE_BYTES)
        if isinstance(items[0], BadPost) and items[0].reason == "invalid_json" and not _is_utf8(value):
            items = [BadPost("invalid_json", "it is not UTF-8 text; name its encoding with --encoding")]
        labels = None
        has_source = OWN_MARK in value and b'"source"' in value  # in a tweet, that is an app
        if not isinstance(items[-1], str | BadPost) and (has_source or _HAS_LABEL_KEY(value)):
            keys = _keys_of(value)
            try:
                labels = self._labels(
                    {key: msgspec.json.decode(keys[key]) for key in LABEL_FIELDS if key in keys}
                )
            except ValueError as error:
                raise _BadLabel(str(error)) from None
        self.gathered.add(items, where, number, labels)

    def _take_table(self, member: Member) -> None:
        try:
            table, layout = self._opened(member)
        except UserError as error:
            if member.is_alone or isinstance(error, Ambiguous):
                raise
            return self.losses.describe(_NO_POSTS, member.where, 0, str(error).removeprefix(member.where))
        number, needed = 0, [layout.places.get(field, 0) for field in ("id", "created_at", "text")]
        for number, cells in table.rows(max(needed) + 1):
            try:
                if isinstance(cells, BadPost):
                    self.gathered.add([cells], member.where, number)
                else:
                    self._take_row(member.where, number, Row(cells, layout, self._dialect.clock))
            except (Ambiguous, _BadLabel) as error:
                raise UserError(f"{place(member.where, number)}: {error}") from None
        if not number:
            if member.is_alone:
                raise NoTable(f"{member.where} has a header and no row; export it again")
            self.losses.describe(_NO_POSTS, member.where, 0, "has a header and no row")

    def _opened(self, member: Member) -> tuple[Table, Layout]:
        chosen = self._dialect.columns
        table = Table(
            member.stream, member.where, DEFAULT_ENCODING, lambda names: Header(names, chosen).lacking()
        )
        if table.missing:
            raise _no_header(table, chosen)
        try:
            return table, Layout(Header(table.names, chosen))
        except Ambiguous as error:
            raise Ambiguous(f"{place(member.where, table.header_line)}: {error}") from None

    def _take_row(self, where: str, number: int, row: Row) -> None:
        if row.layout is not self.gathered.layout:
            for doubt in row.layout.doubts(has_clock(row.given.get("created_at", ""))):
                self._doubts.setdefault(doubt, where)
            self.gathered.layout = row.layout
        try:
            items = row.items()
        except ValueError as error:
            reason = error.reason if isinstance(error, BadPost) else "invalid_field"
            return self.gathered.add([BadPost(reason, str(error))], where, number)
        self.gathered.add(items, where, number, self._labels(row.labels()), row.layout)

    def _labels(self, given: Mapping[str, object]) -> Labels | None:
        if not given:
            return None
        try:
            labels = parse_labels(*(given.get(key) for key in LABEL_FIELDS))
        except ValueError as error:
            raise _BadLabel(str(error)) from None
        self.is_labelled |= labels.label is not None
        return labels


class _BadLabel(Exception):
    """It stops the read: dropping its line would replay other posts than a worker sees."""


def _is_utf8(value: bytes) -> bool:
    return value.decode(errors="ignore").encode() == value


def _keys_of(value: bytes) -> dict[str, msgspec.Raw]:
    try:
        return decode_json(_decode_keys, unwrap(value, MAX_PAGE_BYTES), MAX_PAGE_BYTES)
    except BadPost:  # an array, or no JSON
        return {}


def _no_header(table: Table, chosen: Mapping[str, str]) -> NoTable:
    missing: Sequence[str] = table.missing
    has = f"Every table needs id, created_at and text, and this one's columns are {table.shown_names()}"
    if absent := [chosen[field] for field in missing if field in chosen]:
        return NoTable(f"{table.where} has no column {absent[0]!r}; correct --columns. {has}")
    example = ",".join(f"{field}=NAME" for field in missing)
    remedy = f"add {example} to --columns" if chosen else f"give --columns {example}"
    return NoTable(
        f"{table.where} has no header with a column for {', '.join(missing)}; add one, or {remedy}. {has}"
    )
