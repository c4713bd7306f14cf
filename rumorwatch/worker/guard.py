"""Pauses a worker when too many records are dead letters, so that a bad deploy cannot drain the topic."""

from collections import deque
from collections.abc import Iterable

from rumorwatch.worker.kafka.broker import partition_name
from rumorwatch.worker.kafka.client import Record
from rumorwatch.worker.redis.notices import Notices

WINDOW_RECORDS = 1000


class DeadLetterGuard:
    """The pause is the worker's own: the batch that caused it is not stored, so a successor meets it too."""

    def __init__(self, notices: Notices, max_share: float) -> None:
        self.problem: str | None = None  # set while paused
        self._notices, self._max_share = notices, max_share
        self._batches: deque[tuple[int, int]] = deque()  # records, and dead letters among them
        self._records = self._dead = 0
        self._excused: dict[str, float] = {}

    def allows(self, records: int, dead: Iterable[Record]) -> bool:
        """Whether a batch with these dead Kafka records may be stored. If not, the worker is now paused."""
        total = max(self._records + records, WINDOW_RECORDS)
        all_dead = self._dead + self._unexcused(dead)
        if all_dead > self._dead and all_dead > self._max_share * total:
            self.problem = (
                f"paused: {all_dead} of the last {self._records + records} records are dead letters; "
                "see `rumorwatch doctor`, then `rumorwatch resume`"
            )
        return self.problem is None

    def count(self, records: int, dead: Iterable[Record]) -> None:
        """Once the batch is stored."""
        batch = records, self._unexcused(dead)
        self._batches.append(batch)
        self._records, self._dead = self._records + batch[0], self._dead + batch[1]
        while self._records - self._batches[0][0] >= WINDOW_RECORDS:
            oldest = self._batches.popleft()
            self._records, self._dead = self._records - oldest[0], self._dead - oldest[1]

    def refresh(self) -> None:
        """Ends the pause if `rumorwatch resume` has been run. Otherwise keeps up its notice, for `doctor`."""
        excused = self._notices.excused()
        if excused != self._excused:
            self._excused, self.problem = excused, None
            self._batches.clear()
            self._records = self._dead = 0
        elif self.problem:
            self._notices.post_pause(self.problem)

    def _unexcused(self, dead: Iterable[Record]) -> int:
        return sum(each.offset >= self._excused.get(partition_name(each), 0) for each in dead)
