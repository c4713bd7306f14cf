"""Lets one worker do what need not be done by all. Two at once would only waste time."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from rumorwatch.worker.redis.link import RedisLink

T = TypeVar("T")

_LEASE_MS = 10_000


class Lease:
    """If its holder dies it runs out, and another worker does the work again."""

    def __init__(self, link: RedisLink, name: str) -> None:
        self._link, self._key = link, f"lease:{name}"

    def take_if_free(self) -> bool:
        return bool(self._link.even_if_full("SET", self._key, 1, "PX", _LEASE_MS, "NX"))

    def hold(self) -> None:
        self._link.even_if_full("SET", self._key, 1, "PX", _LEASE_MS)

    def holding(self, pages: Iterable[T]) -> Iterator[T]:
        for page in pages:
            self.hold()
            yield page

    def release(self, after_s: float = 0.0) -> None:
        self._link.even_if_full("SET", self._key, 1, "PX", round(after_s * 1000) + 1)
