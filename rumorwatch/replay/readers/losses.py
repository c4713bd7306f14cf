"""The account of records that gave no post."""

from bisect import insort
from collections import Counter
from collections.abc import Callable
from typing import TypeVar

import msgspec

from rumorwatch.replay.readers.member import Member

T = TypeVar("T")
MAX_PROBLEMS = 20
_MALFORMED = (msgspec.DecodeError, ValueError, RecursionError)
_split_array = msgspec.json.Decoder(list[msgspec.Raw]).decode


class Losses:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._problems: list[tuple[str, int, str]] = []

    def count(self, reason: str, records: int = 1) -> None:
        if records:
            self.counts[reason] += records

    def describe(self, reason: str, where: str, line: int, detail: object) -> None:
        """Count a bad record, and keep the first few by place, whatever order the files came in."""
        self.count(reason)
        insort(self._problems, (where, line, " ".join(str(detail).split())))
        del self._problems[MAX_PROBLEMS:]

    def problems(self) -> list[str]:
        return [f"{place(where, line)}: {detail}" for where, line, detail in self._problems]

    def parse(self, parser: Callable[[bytes], T], data: bytes, where: str, line: int = 0) -> T | None:
        """`parser(data)`, or None, counted, if the data is malformed."""
        try:
            return parser(data)
        except _MALFORMED as error:
            self.describe("malformed record", where, line, error)
            return None

    def parse_array(self, parser: Callable[[msgspec.Raw], T], member: Member) -> list[T]:
        """The items of a JSON array, parsed one by one so that a bad one costs only itself."""
        items = []
        for index, raw in enumerate(self.parse(_split_array, member.data, member.where) or (), 1):
            try:
                items.append(parser(raw))
            except _MALFORMED as error:
                self.describe("malformed record", member.where, 0, f"item {index}: {error}")
        return items


def place(where: str, line: int) -> str:
    return f"{where}, line {line}" if line else where
