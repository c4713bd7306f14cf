"""Small values that workers and commands leave for each other."""

from collections.abc import Mapping

from rumorwatch.worker.redis.link import RedisLink, flattened

_NOTICE_MS = 10_000


class Notices:
    """They are written even when Redis is full. A worker's notice lapses unless the worker repeats it."""

    def __init__(self, link: RedisLink) -> None:
        self._link = link

    def pause_notice(self) -> str | None:
        return self._text("paused")

    def post_pause(self, problem: str) -> None:
        self._link.even_if_full("SET", "paused", problem, "PX", _NOTICE_MS)

    def problem_notice(self) -> str | None:
        """Why some worker cannot use Kafka."""
        return self._text("problem")

    def post_problem(self, problem: str) -> None:
        self._link.even_if_full("SET", "problem", problem, "PX", _NOTICE_MS)

    def withdraw_problem(self) -> None:
        self._link.client.unlink(self._link.prefix + "problem")

    def excuse(self, ends: Mapping[str, int], at: float) -> None:
        """Let paused workers go on, and not count the dead letters before these offsets."""
        self._link.even_if_full("HSET", "excused", "at", str(at), *flattened(ends))
        self._link.client.unlink(self._link.prefix + "paused")

    def excused(self) -> dict[str, float]:
        """The offsets of the last `excuse`, by partition, and its time under "at"."""
        stored = self._link.client.hgetall(self._link.prefix + "excused")
        return {name.decode(): float(value) for name, value in stored.items()}

    def cursor(self, feed: str) -> int | None:
        """Where `ingest` has got to."""
        stored = self._text(f"cursor:{feed}")
        return int(stored) if stored else None

    def save_cursor(self, feed: str, cursor: int) -> None:
        self._link.even_if_full("SET", f"cursor:{feed}", cursor)

    def _text(self, name: str) -> str | None:
        stored = self._link.client.get(self._link.prefix + name)
        return stored.decode() if stored else None
