"""CSV as people save it: any common separator, a title above the header, empty rows."""

import csv
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from itertools import chain, islice

from rumorwatch.core.errors import Ambiguous, BadPost, UserError
from rumorwatch.core.records.json_input import MAX_RECORD_BYTES
from rumorwatch.replay.readers.losses import place
from rumorwatch.replay.readers.member import Member
from rumorwatch.worker.formats.rows import match_columns

_SEPARATORS = ",;\t|"
_HEADER_LINES = 30


class NoHeader(UserError):
    pass


def rows_of(
    member: Member, chosen: Mapping[str, str], needed: Collection[str]
) -> Iterator[tuple[int, dict[str, str] | BadPost]]:
    """Each row's first line, and its cells by field. A row that does not fit the header is a `BadPost`."""
    number = 0
    try:
        lines = _lines(member)
        head = list(islice(lines, _HEADER_LINES))
        skipped, separator, names, columns = _find_header(member.where, head, chosen, needed)
        places = {field: names.index(name) for field, name in columns.items()}
        csv.field_size_limit(MAX_RECORD_BYTES)
        reader = csv.reader(
            chain(head[skipped:], lines), delimiter=separator, skipinitialspace=True, strict=True
        )
        number, least = skipped + 1, max(places[field] for field in needed) + 1
        for cells in reader:
            if any(map(str.strip, cells[len(names) :])):
                problem = f"the row has more cells than the header; quote a cell that has {separator!r}"
                yield number, BadPost("invalid_field", problem)
            elif any(map(str.strip, cells)) and cells != names:
                if len(cells) < least:
                    yield (
                        number,
                        BadPost("invalid_field", f"the row has only {len(cells)} of {len(names)} cells"),
                    )
                else:
                    yield number, {field: cells[at] for field, at in places.items() if at < len(cells)}
            number = skipped + reader.line_num + 1
    except UnicodeDecodeError:
        raise NoHeader(f"{member.where} is not UTF-8 text; save it as CSV in UTF-8") from None
    except csv.Error as error:
        raise UserError(
            f"{place(member.where, number)}: {error}; quote a cell that has a quote, and double its own"
        ) from None


def _lines(member: Member) -> Iterator[str]:
    for line in iter(partial(member.text().readline, 2 * MAX_RECORD_BYTES), ""):
        if len(line) == 2 * MAX_RECORD_BYTES:
            raise NoHeader(
                f"{member.where} has a line of over {len(line):,} characters; check that it is CSV"
            )
        yield line


def _find_header(
    where: str, head: list[str], chosen: Mapping[str, str], needed: Collection[str]
) -> tuple[int, str, list[str], dict[str, str]]:
    """The lines up to and with the header, the separator, the header's names, and each field's name."""
    wanted, best = {*needed, *chosen}, dict[str, str]()
    for number, line in enumerate(head, 1):
        for separator in _SEPARATORS:
            names = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])
            try:
                columns = match_columns(names, chosen)
            except Ambiguous as error:
                raise UserError(f"{place(where, number)}: {error}") from None
            if wanted <= columns.keys():
                return number, separator, names, columns
            best = max(best, columns, key=len)
    missing = sorted(wanted - best.keys())
    if absent := [chosen[field] for field in missing if field in chosen]:
        raise NoHeader(f"{where} has no column {absent[0]!r}; correct --columns")
    example = ",".join(f"{field}=NAME" for field in missing)
    raise NoHeader(
        f"{where} has no header with a column for {', '.join(missing)}; add one, or give --columns {example}"
    )
