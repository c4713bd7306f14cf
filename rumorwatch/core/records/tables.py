"""Tables as people save them: any common separator, a title above the header, empty rows."""

import csv
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from io import TextIOWrapper
from itertools import chain, islice
from typing import IO

from rumorwatch.core.errors import Ambiguous, BadPost, UserError
from rumorwatch.core.records.json_input import MAX_RECORD_BYTES

DEFAULT_ENCODING = "utf-8"
_SEPARATORS = ",;\t|"
_HEADER_LINES = 30
_MAX_LINE_CHARS = 2 * MAX_RECORD_BYTES
_SHOWN_NAMES = 40


class NoTable(UserError):
    """The file is not a table of the kind that was wanted."""


def plain(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name.lower())


def not_text(where: str, encoding: str) -> UserError:
    others = " or ".join(
        [f"--encoding {name}" for name in ("utf-16", "cp1252", "utf-8") if name != encoding][:2]
    )
    return UserError(
        f"{where} is not {encoding.upper()} text; name the encoding that it has, such as {others}"
    )


class Table:
    """Its header is the first line in which `lacking`, given the cells, finds no needed field missing.

    If there is none, it is the line that came closest, and `missing` says what that lacks.
    """

    def __init__(
        self, stream: IO[bytes], where: str, encoding: str, lacking: Callable[[list[str]], Sequence[str]]
    ) -> None:
        self.where = where
        self.names: list[str] = []
        self.header_line, self._separator = 0, ","
        self.missing = lacking([])
        self._lines = self._decoded(stream, encoding)
        self._head = list(islice(self._lines, _HEADER_LINES))
        if self._head and "\0" in self._head[0]:  # as in UTF-16 that has no byte-order mark
            raise not_text(where, encoding)
        csv.field_size_limit(MAX_RECORD_BYTES)
        for number, line in enumerate(self._head, 1):
            for separator in _SEPARATORS:
                names = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])
                missing = lacking(names)
                is_wider = len(names) > len(self.names) and (number == self.header_line or not self.names[1:])
                if len(missing) < len(self.missing) or (len(missing) == len(self.missing) and is_wider):
                    self.names, self.missing = names, missing
                    self.header_line, self._separator = number, separator
            if not self.missing:
                break

    def shown_names(self) -> str:
        shown = [repr(name.strip()[:40]) for name in self.names if name.strip()]
        return ", ".join(shown[:_SHOWN_NAMES]) + (" and more" if shown[_SHOWN_NAMES:] else "") or "none"

    def rows(self, least_cells: int) -> Iterator[tuple[int, list[str] | BadPost]]:
        """Each row's first line, and a cell for each name. A row that does not fit is a `BadPost`."""
        lines, width = chain(self._head[self.header_line :], self._lines), len(self.names)
        reader = csv.reader(lines, delimiter=self._separator, skipinitialspace=True, strict=True)
        number = self.header_line + 1
        try:
            for cells in reader:
                if any(map(str.strip, cells[width:])):
                    problem = (
                        f"the row has more cells than the header; quote a cell that has {self._separator!r}"
                    )
                    yield number, BadPost("invalid_field", problem)
                elif any(map(str.strip, cells)) and cells != self.names:
                    if len(cells) < least_cells:
                        problem = f"the row has only {len(cells)} of {width} cells"
                        yield number, BadPost("invalid_field", problem)
                    else:
                        yield number, cells[:width] + [""] * (width - len(cells))
                number = self.header_line + reader.line_num + 1
        except csv.Error as error:
            remedy = "quote a cell that has a quote, and double its own"
            if "field limit" in str(error):
                remedy = "shorten the cell, or close the quote that opens it"
            raise UserError(f"{self.where}, line {number}: {error}; {remedy}") from None

    def _decoded(self, stream: IO[bytes], encoding: str) -> Iterator[str]:
        text = TextIOWrapper(stream, encoding, newline="")
        try:
            for line in iter(partial(text.readline, _MAX_LINE_CHARS), ""):
                if len(line) == _MAX_LINE_CHARS:
                    raise NoTable(
                        f"{self.where} has a line of over {len(line):,} characters; check that it is CSV"
                    )
                yield line.removeprefix("\ufeff")
        except UnicodeError:
            raise not_text(self.where, encoding) from None


def rows_by_field(
    stream: IO[bytes],
    where: str,
    spellings: Mapping[str, Iterable[str]],
    needed: Collection[str],
    encoding: str = DEFAULT_ENCODING,
) -> Iterator[tuple[int, dict[str, str] | BadPost]]:
    """Each row's first line, and its cells by field. Raises `UserError` for a fault of the whole file.

    A field's column is the first of its `spellings` in the header, whatever the case and punctuation.
    """
    wanted = {field: list(map(plain, names)) for field, names in spellings.items()}

    def columns_among(names: list[str]) -> dict[str, str]:
        present = set(map(plain, names))
        return {field: found[0] for field in wanted if (found := [n for n in wanted[field] if n in present])}

    table = Table(stream, where, encoding, lambda names: sorted(set(needed) - columns_among(names).keys()))
    if table.missing:
        raise NoTable(
            f"{where} has no column for {', '.join(table.missing)}; add one, or rename one of "
            f"its columns, which are {table.shown_names()}"
        )
    header, places = list(map(plain, table.names)), {}
    for field, name in columns_among(table.names).items():
        if header.count(name) > 1:
            raise Ambiguous(f"{where} has two columns named {name!r}; drop one")
        places[field] = header.index(name)
    for number, cells in table.rows(max(places[field] for field in needed) + 1):
        yield (
            number,
            cells if isinstance(cells, BadPost) else {field: cells[at] for field, at in places.items()},
        )
