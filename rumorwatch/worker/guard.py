"""Pauses a worker when too many records are dead letters, so that a bad deploy cannot drain the topic."""

from collections import deque
from collections.abc import Iterable, Mapping
from typing import Any

from rumorwatch.worker.kafka.broker import partition_name
from rumorwatch.worker.redis.link import RedisLink, flattened

WINDOW_RECORDS = 1000
_NOTICE_MS = 10_000


class DeadLetterGuard:
    """The pause is the worker's own: the batch that caused it is not stored, so a successor meets it too."""

    def __init__(self, link: RedisLink, max_share: float) -> None:
        self.problem: str | None = None  # set while paused
        self._link, self._max_share = link, max_share
        self._batches: deque[tuple[int, int]] = deque()  # records, and dead letters among them
        self._records = self._dead = 0
        self._excused: dict[bytes, bytes] = {}

    def allows(self, records: int, dead: Iterable[Any]) -> bool:
        """Whether a batch with these dead Kafka records may be stored. If not, the worker is now paused."""
        total = max(self._records + records, WINDOW_RECORDS)
        all_dead = self._dead + self._unexcused(dead)
        if all_dead > self._dead and all_dead > self._max_share * total:
            self.problem = (
                f"paused: {all_dead} of the last {self._records + records} records are dead letters; "
                "see `rumorwatch doctor`, then `rumorwatch resume`"
            )
        return self.problem is None

    def count(self, records: int, dead: Iterable[Any]) -> None:
        """Once the batch is stored."""
        batch = records, self._unexcused(dead)
        self._batches.append(batch)
        self._records, self._dead = self._records + batch[0], self._dead + batch[1]
        while self._records - self._batches[0][0] >= WINDOW_RECORDS:
            oldest = self._batches.popleft()
            self._records, self._dead = self._records - oldest[0], self._dead - oldest[1]

    def refresh(self) -> None:
        """Ends the pause if `rumorwatch resume` has been run. Otherwise keeps up its notice, for `doctor`."""
        excused = self._link.client.hgetall(self._link.prefix + "excused")
        if excused != self._excused:
            self._excused, self.problem = excused, None
            self._batches.clear()
            self._records = self._dead = 0
        elif self.problem:
            self._link.even_if_full("SET", "paused", self.problem, "PX", _NOTICE_MS)

    def _unexcused(self, dead: Iterable[Any]) -> int:
        return sum(each.offset >= int(self._excused.get(partition_name(each).encode(), 0)) for each in dead)


def pause_notice(link: RedisLink) -> str | None:
    notice = link.client.get(link.prefix + "paused")
    return notice.decode() if notice else None


def excuse(link: RedisLink, ends: Mapping[str, int], at: float) -> None:
    """Let paused workers go on, and not count the dead letters before these offsets."""
    link.even_if_full("HSET", "excused", "at", str(at), *flattened(ends))
    link.client.unlink(link.prefix + "paused")
