"""Holds back the arrivals of events that are being scored again in pages, while all other events go on.

They are held in memory only. So the stored offset of their partition stays where it was until they are
applied, and a successor reads them again, along with what it will find to be duplicates. Meanwhile a second
offset follows the reading. It fences the writes, and shows if Redis has lost any.
"""

from collections.abc import Sequence

from rumorwatch.worker.intake import Arrived
from rumorwatch.worker.kafka.broker import partition_name
from rumorwatch.worker.redis.offsets import Advance
from rumorwatch.worker.redis.store import RedisStore

_MOST_ARRIVALS = 50_000
_SECOND = "read:"  # before a partition's name


class Holding:
    def __init__(self, store: RedisStore) -> None:
        self._store = store
        self.clear()

    def clear(self) -> None:
        """Whenever reading resumes from the stored offsets."""
        self.events: dict[str, list[Arrived]] = {}  # by id, in the order in which to score them
        self.released: list[Arrived] = []  # for the next batch
        self._partitions: dict[str, set[str]] = {}  # of each event's arrivals
        self._unstored: dict[str, Advance] = {}  # by partition: from its stored offset to its second

    @property
    def is_full(self) -> bool:
        return sum(map(len, self.events.values())) >= _MOST_ARRIVALS

    def hold(self, event_id: str, arrivals: Sequence[Arrived]) -> None:
        partitions = {partition_name(each.record) for each in arrivals}
        if new := partitions - self._pinned() - self._unstored.keys():
            self._store.forget_offsets([_SECOND + name for name in new])
        self.events.setdefault(event_id, []).extend(arrivals)
        self._partitions.setdefault(event_id, set()).update(partitions)

    def release(self, event_id: str) -> None:
        self.released += self.events.pop(event_id, [])
        self._partitions.pop(event_id, None)

    def take_released(self) -> list[Arrived]:
        released, self.released = self.released, []
        return released

    def advances(self, read: Sequence[Advance]) -> list[Advance]:
        """What to store for a batch that has read this far, and has all the released arrivals."""
        advances, pinned = [], self._pinned()
        for name, move in self._moves(read).items():
            advances.append(Advance(name, move.stored, move.stored or 0) if name in pinned else move)
            if (before := self._unstored.get(name)) or name in pinned:
                advances.append(Advance(_SECOND + name, before.next if before else None, move.next))
        return advances

    def note_stored(self, read: Sequence[Advance]) -> None:
        moves = self._moves(read)
        self._unstored = {name: moves[name] for name in self._pinned()}

    def _moves(self, read: Sequence[Advance]) -> dict[str, Advance]:
        return self._unstored | {each.partition: each for each in read}

    def _pinned(self) -> set[str]:
        return set().union(*self._partitions.values())
