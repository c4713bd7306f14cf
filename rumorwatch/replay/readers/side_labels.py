"""Labels from a file of their own: a table or JSON lines, with an event's id and its label."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec

from rumorwatch.core.errors import BadPost, UserError
from rumorwatch.core.records.json_input import MAX_RECORD_BYTES, decode_json
from rumorwatch.core.records.tables import DEFAULT_ENCODING, plain, rows_by_field
from rumorwatch.replay.archive import Archive, Event
from rumorwatch.replay.readers.containers import visit_members
from rumorwatch.replay.readers.labels import parse_labels
from rumorwatch.replay.readers.losses import place
from rumorwatch.replay.readers.member import Member
from rumorwatch.worker.formats import Dialect
from rumorwatch.worker.formats.tables.cells import id_of, is_nothing

_SPELLINGS = {
    "event_id": ["event_id", "thread_id", "conversation_id", "root_id"],
    "id": ["id", "post_id", "tweet_id", "status_id"],
    "label": ["label", "verdict"],
}
_decode_object = msgspec.json.Decoder(dict[str, object]).decode


class SideLabels:
    """They win over labels in the archive. With no path, there are none."""

    def __init__(self, path: Path | None, dialect: Dialect, encoding: str = DEFAULT_ENCODING) -> None:
        self._path, self._encoding = path, encoding
        # An archive's --columns names its own columns, of which only the label's is likely to be here too.
        chosen = [name] if (name := dialect.columns.get("label")) else []
        self._spellings = _SPELLINGS | {"label": chosen + _SPELLINGS["label"]}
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
        if not member.starts_as_json:
            yield from rows_by_field(member.stream, member.where, self._spellings, ["label"], self._encoding)
            return
        for number, value in member.json_values(MAX_RECORD_BYTES):
            try:
                given = {plain(key): each for key, each in decode_json(_decode_object, value).items()}
            except BadPost as error:
                yield number, error
            else:
                spelt = (
                    (field, plain(name)) for field, names in self._spellings.items() for name in names[::-1]
                )
                yield number, {field: given[name] for field, name in spelt if name in given}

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
        label = bool(parse_labels(row["label"]).label)
        if self._labels.setdefault(event_id, label) != label:
            raise ValueError(f"event {event_id!r} was given the other label earlier; make them agree")
