"""Where an event's keys lie. A bucket is a set of keys that share a slot, and so can be written together.

One server has one bucket. A cluster has `CLUSTER_BUCKETS`, whatever its shards, so resharding moves whole
buckets and no key changes its name.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import count
from typing import Any
from zlib import crc32

from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from rumorwatch.core.engine.threads import note_key
from rumorwatch.worker.redis.link import RedisLink, flattened

CLUSTER_BUCKETS = 48  # part of the format; 2, 3, 4, 6, 8, 12, 16 and 24 shards get equal shares
EVENT, NOTE = "event:", "note:"
_PAGE_KEYS = 500
_ROOT_BITS = 2**24  # in all buckets together, which is 2 MiB


class Buckets:
    def __init__(self, link: RedisLink) -> None:
        self.link = link
        tags = _spread_tags() if link.is_cluster else [link.namespace]
        self.prefixes = [f"{link.namespace}:{{{tag}}}:" for tag in tags]

    def __len__(self) -> int:
        return len(self.prefixes)

    def of_note(self, key: str) -> int:
        """A post's note ends in a digest of the post's id."""
        return int(key[-4:], 16) % CLUSTER_BUCKETS if self.link.is_cluster else 0

    def of_event(self, event_id: str) -> int:
        """That of the note of the post with the same id, which says whether replies wait in this event."""
        return self.of_note(note_key(event_id)) if self.link.is_cluster else 0

    def root_bit(self, event_id: str) -> int:
        """Its place in its bucket's bitmap of the events that have had a root."""
        return crc32(event_id.encode()) % (_ROOT_BITS // len(self.prefixes))

    def key_of_event(self, event_id: str) -> str:
        return self.prefixes[self.of_event(event_id)] + EVENT + event_id

    def events_by_bucket(self, event_ids: Iterable[str]) -> dict[int, list[str]]:
        return _grouped(event_ids, self.of_event) if self.link.is_cluster else {0: list(event_ids)}

    def notes_by_bucket(self, keys: Iterable[str]) -> dict[int, list[str]]:
        return _grouped(keys, self.of_note) if self.link.is_cluster else {0: list(keys)}

    def keys(self, name: str) -> list[str]:
        """Each bucket's key of that name."""
        return [prefix + name for prefix in self.prefixes]

    def ask_all(self, command: str, name: str, *args: Any) -> list[Any]:
        return self.link.ask_each([(command, key, *args) for key in self.keys(name)])

    def pages_of_events(self) -> Iterator[list[str]]:
        """The id of every event that is stored throughout. One may come twice."""
        prefixes = set(self.keys(EVENT))
        pattern = f"{self.link.namespace}:{{*}}:{EVENT}*"
        while True:
            nodes = self.link.by_node(self.prefixes)
            for buckets in nodes.values():
                for keys in pages_of_keys(self.link, self.prefixes[buckets[0]], pattern):
                    parts = (key.partition("}:" + EVENT) for key in keys)
                    yield [event_id for head, middle, event_id in parts if head + middle in prefixes]
            if self.link.by_node(self.prefixes) == nodes:  # or else a bucket may have dodged the search
                return


def raise_fields(link: RedisLink, keys: Sequence[str], least: Mapping[str, int]) -> None:
    """In each of these hashes, even if Redis is full. A slow process cannot undo a quicker one's work."""
    link.run_each("events/raise_fields", [([key, key + ":nothing"], flattened(least)) for key in keys])


def pages_of_keys(link: RedisLink, beside: str, pattern: str) -> Iterator[list[str]]:
    """The matching keys on the node that holds the key `beside`. One may come twice."""
    cursor = b"0"
    while True:
        cursor, keys = link.run("events/scan_keys", [beside], [cursor, pattern, _PAGE_KEYS])
        yield [key.decode() for key in keys]
        if cursor == b"0":
            return


def _grouped(names: Iterable[str], bucket_of: Callable[[str], int]) -> dict[int, list[str]]:
    groups: defaultdict[int, list[str]] = defaultdict(list)
    for name in names:
        groups[bucket_of(name)].append(name)
    return groups


@cache
def _spread_tags() -> list[str]:
    """For each equal stretch of the slots, the first tag that falls in its middle third."""
    tags: dict[int, str] = {}
    numbers = count()
    while len(tags) < CLUSTER_BUCKETS:
        tag = f"#{next(numbers)}"  # no namespace has a #, so none names a home slot
        bucket, third = divmod(key_slot(tag.encode()) * 3 * CLUSTER_BUCKETS // REDIS_CLUSTER_HASH_SLOTS, 3)
        if third == 1:
            tags.setdefault(bucket, tag)
    return [tags[bucket] for bucket in range(CLUSTER_BUCKETS)]
