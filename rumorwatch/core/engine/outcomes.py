"""Counts what became of each record of a batch, at the place that decides it."""

from collections import Counter
from collections.abc import Container, Sequence

from rumorwatch.core.errors import BadPost
from rumorwatch.core.records.posts import Entry

APPLIED, DUPLICATE = "applied", "duplicate"  # any other outcome is a reason for skipping


class Outcomes:
    """Each arrival is in exactly one of `applied`, `duplicates`, `skipped` and `refused`."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.refused: list[tuple[Entry, BadPost]] = []
        self.derived: Container[int] = ()  # `id` of each entry that was counted in an earlier form

    def count(self, entries: Sequence[Entry], outcome: str) -> None:
        derived = self.derived
        self.counts[outcome] += sum(id(each) not in derived for each in entries) if derived else len(entries)

    def refuse(self, entry: Entry, error: BadPost) -> None:
        if id(entry) not in self.derived:
            self.refused.append((entry, error))

    @property
    def applied(self) -> int:
        return self.counts[APPLIED]

    @property
    def duplicates(self) -> int:
        return self.counts[DUPLICATE]

    @property
    def skipped(self) -> Counter[str]:
        return +Counter({each: n for each, n in self.counts.items() if each not in (APPLIED, DUPLICATE)})
