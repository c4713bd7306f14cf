"""Redis's copy of the erasures topic, by which workers check posts, and how much of it has been swept."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Literal, get_args

from rumorwatch.core.engine.erasure import Ledger
from rumorwatch.worker.kafka.broker import TopicReader
from rumorwatch.worker.redis.buckets import Buckets, raise_fields
from rumorwatch.worker.redis.link import flattened

_PAGE = 2000

Scope = Literal["cases", "events"]  # what a sweep goes through
SCOPES: tuple[Scope, ...] = get_args(Scope)


class StoredLedger:
    """`ledger` is this process's copy, and `size` how many erasures that has."""

    def __init__(self, buckets: Buckets) -> None:
        self.ledger, self.size = Ledger(), 0
        self._last = b""  # the newest erasure in the copy
        self._link = link = buckets.link
        self._key = link.prefix + "ledger"
        # Each part that commits by itself keeps its own count, so one that lost data is swept again.
        self._sweeps_of = {"events": buckets.keys("sweeps"), "cases": [link.prefix + "cases:sweeps"]}
        self._sweeps = [key for keys in self._sweeps_of.values() for key in keys]

    def refresh(self) -> bool:
        """Read what is new in Redis's ledger. False if Redis has lost some of it."""
        is_whole = True
        while True:
            page = self._link.client.zrange(self._key, max(self.size - 1, 0), self.size + _PAGE)
            if self.size and page[:1] != [self._last]:
                self.ledger, self.size, is_whole = Ledger(), 0, False
            elif news := page[1:] if self.size else page:
                self.ledger.add(each.decode() for each in news)
                self.size, self._last = self.size + len(news), news[-1]
            else:
                return is_whole

    def add(self, erasures: Iterable[str]) -> None:
        """Even if Redis is full. `refresh` then brings them into this process's copy."""
        unread = iter(erasures)
        while page := list(islice(unread, _PAGE)):
            self._link.run("home/add_erasures", [self._key, self._link.prefix + "nothing"], page)

    def copy_from_topic(self, reader: TopicReader) -> None:
        """Bring Redis's ledger up to the end of the erasures topic, and `refresh`."""
        stored = self._link.client.hgetall(self._link.prefix + "ledger-offsets")
        ends = reader.ends()
        copied = {name: int(stored.get(name.encode(), 0)) for name in ends}
        if copied != ends:
            self._copy(reader, copied, ends)
        self.forget_lost_sweeps()

    def _copy(self, reader: TopicReader, copied: Mapping[str, int], ends: Mapping[str, int]) -> None:
        # Beyond the end: the topic was made anew.
        starts = {name: offset if offset <= ends[name] else 0 for name, offset in copied.items()}
        self.add(record.key.decode(errors="replace") for record in reader.read(starts, ends) if record.key)
        self._link.even_if_full("HSET", "ledger-offsets", *flattened(ends))

    def forget_lost_sweeps(self) -> None:
        """If Redis and Kafka have both lost erasures, sweeps that counted them would refuse every batch."""
        begun = self._link.ask_each([("HGET", key, "begun") for key in self._sweeps])
        self.refresh()
        lost = [key for key, size in zip(self._sweeps, begun, strict=True) if int(size or 0) > self.size]
        self._link.ask_each([("UNLINK", key) for key in lost])

    def is_swept(self, scope: Scope) -> bool:
        """Whether all that this copy names has been taken out of what Redis holds."""
        commands = [("HGET", key, "done") for key in self._sweeps_of[scope] if self.size]
        return all(int(done or 0) >= self.size for done in self._link.ask_each(commands))

    def begin_sweep(self) -> int:
        """From now on Redis refuses a batch that was held to a smaller ledger. Returns this one's size."""
        raise_fields(self._link, self._sweeps, {"begun": self.size})
        return self.size

    def end_sweep(self, scope: Scope, size: int) -> None:
        raise_fields(self._link, self._sweeps_of[scope], {"begun": size, "done": size})
