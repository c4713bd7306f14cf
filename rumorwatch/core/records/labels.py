"""The stance labels that a batch gives."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress
from typing import NamedTuple

from rumorwatch.core.records.posts import Stance


class Labels(NamedTuple):
    """Of one model, as columns. An event's are together, and in order."""

    model: str
    event_ids: Sequence[str]
    post_ids: Sequence[str]
    stances: Sequence[Stance]
    is_reply: Sequence[bool]

    def only(self, wanted: Sequence[bool]) -> "Labels":
        return Labels._make([self.model, *(list(compress(column, wanted)) for column in self[1:])])

    def rows(self) -> Iterator[tuple[str, str, Stance]]:
        """The event, the post and its stance."""
        return zip(self.event_ids, self.post_ids, self.stances, strict=True)


def of_replies(labels: Iterable[Labels]) -> list[Labels]:
    return [each.only(each.is_reply) for each in labels]


def count_reply_stances(labels: Iterable[Labels]) -> Counter[Stance]:
    return Counter(chain.from_iterable(compress(each.stances, each.is_reply) for each in labels))
