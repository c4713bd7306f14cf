"""How far each bucket has stored each partition. Reading resumes from the least.

A crash or a conflict can leave some buckets ahead of the others, and a failover can leave some behind.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from rumorwatch.core.state.store import Conflict
from rumorwatch.worker.redis.buckets import Buckets


class OffsetMoved(Conflict):
    """Redis is not at the offset that the batch began from: another worker got there, or Redis lost data."""


class Advance(NamedTuple):
    """One partition's move from the stored offset (None: there is none yet) to the next one to read."""

    partition: str
    stored: int | None
    next: int


class Offsets:
    def __init__(self, buckets: Buckets) -> None:
        self._buckets = buckets
        # By partition and bucket: the offsets that are past the one being read.
        self.ahead: defaultdict[str, dict[int, int]] = defaultdict(dict)

    def by_bucket(self, partitions: Collection[str]) -> dict[str, list[int | None]]:
        stored = self._buckets.ask_all("HGETALL", "offsets")
        return {
            name: [int(at) if (at := each.get(name.encode())) else None for each in stored]
            for name in partitions
        }

    def least(self, partitions: Collection[str]) -> dict[str, int | None]:
        return {name: _least(found) for name, found in self.by_bucket(partitions).items()}

    def take_over(self, advances: Sequence[Advance], ends: Mapping[str, int]) -> list[list[Advance]]:
        """Returns each bucket's moves to where reading resumes. A bucket that is ahead stays there."""
        found = self.by_bucket([advance.partition for advance in advances])
        moves: list[list[Advance]] = [[] for _ in range(len(self._buckets))]
        self.ahead.clear()
        for partition, least, start in advances:
            if _least(found[partition]) != least:
                raise OffsetMoved("the stored offsets moved while the worker took over")
            for bucket, at in enumerate(found[partition]):
                if at is None or not start <= at <= ends[partition]:
                    moves[bucket].append(Advance(partition, at, start))
                elif at > start:
                    self.ahead[partition][bucket] = at
        return moves

    def in_bucket(self, bucket: int, advances: Sequence[Advance]) -> Sequence[Advance]:
        """What a batch's advances are for one bucket."""
        if not self.ahead:
            return advances
        return [
            Advance(each.partition, at, max(at, each.next))
            if (at := self.ahead.get(each.partition, {}).get(bucket))
            else each
            for each in advances
        ]

    def note_stored(self, buckets: Collection[int], advances: Sequence[Advance]) -> None:
        """These buckets have the batch."""
        for partition, _, reached in advances:
            ahead = self.ahead.pop(partition, {})
            if len(buckets) == len(self._buckets):
                ahead = {bucket: at for bucket, at in ahead.items() if at > reached}
            else:
                ahead |= {bucket: max(ahead.get(bucket, 0), reached) for bucket in buckets}
            if ahead:
                self.ahead[partition] = ahead


def _least(offsets: Sequence[int | None]) -> int | None:
    known = [at for at in offsets if at is not None]
    return min(known) if len(known) == len(offsets) else None
