"""Labels from a file of their own: a table or JSON lines, with an event's id and its label."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec

from rumorwatch.core.errors import BadPost, UserError
from rumorwatch.core.records.json_input import MAX_RECORD_BYTES, decode_json
from rumorwatch.replay.archive import Archive, Event
from rumorwatch.replay.readers.containers import visit_members
from rumorwatch.replay.readers.labels import parse_labels
from rumorwatch.replay.readers.losses import place
from rumorwatch.replay.readers.member import Member
from rumorwatch.replay.readers.tables import rows_of
from rumorwatch.worker.formats import Dialect
from rumorwatch.worker.formats.rows import id_of, is_nothing

_decode_keys = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class SideLabels:
    """They win over labels in the archive. With no path, there are none."""

    def __init__(self, path: Path | None, dialect: Dialect) -> None:
        self._path, self._dialect = path, dialect
        self._labels: dict[str, bool] = {}
        self._used: set[str] = set()
        if path:
            visit_members(path, self._take)
            if not self._labels:
                raise UserError(f"{path} holds no label; give it the columns event_id and label")

    @property
    def unused(self) -> int:
        return len(self._labels) - len(self._used)

    def applied_to(self, archive: Archive, events: Iterator[Event]) -> Iterator[Event]:
        for event in events:
            if names := [name for name in (event.id, event.posts[0].id) if name in self._labels]:
                event.is_rumour = self._labels[names[0]]
                self._used.update(names)
            yield event
        if self._path and self._used:
            archive.rumour_means = archive.rumour_means or f"labelled a rumour in {self._path.name}"

    def _take(self, member: Member) -> None:
        number = 0
        try:
            for number, row in self._rows(member):  # noqa: B007
                self._add(row)
        except ValueError as error:
            raise UserError(f"{place(member.where, number)}: {error}") from None

    def _rows(self, member: Member) -> Iterator[tuple[int, Mapping[str, object] | BadPost]]:
        # An archive's --columns names its own columns, of which only the label's is likely to be here too.
        chosen = {"label": name} if (name := self._dialect.columns.get("label")) else {}
        if not member.first_line.startswith((b"{", b"[")):
            yield from rows_of(member, chosen, ["label"])
            return
        dialect = Dialect(columns=chosen)
        for number, value in member.json_values(MAX_RECORD_BYTES):
            try:
                yield number, dialect.row_of(decode_json(_decode_keys, value))
            except BadPost as error:
                yield number, error

    def _add(self, row: Mapping[str, object] | BadPost) -> None:
        if isinstance(row, BadPost):
            raise row
        if is_nothing(row.get("label")):
            return
        named = next((row[key] for key in ("event_id", "id") if not is_nothing(row.get(key))), None)
        if not isinstance(
            event_id := id_of(named.strip() if isinstance(named, str) else named, "event_id"), str
        ):
            raise ValueError("the label names no event; give it an event_id")
        label = bool(parse_labels(row["label"], None, None, None).label)
        if self._labels.setdefault(event_id, label) != label:
            raise ValueError(f"event {event_id!r} was given the other label earlier; make them agree")
