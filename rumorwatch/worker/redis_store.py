"""Event state, source offsets and pending output in Redis. docs/architecture.md lists the keys."""

from collections.abc import Collection, Mapping, Sequence
from importlib.resources import files
from itertools import chain
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import hiredis
import msgspec
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from rumorwatch.core.errors import UserError
from rumorwatch.core.state import STATE_FORMAT
from rumorwatch.core.store import Change, Conflict, Stored
from rumorwatch.worker.options import DEFAULT_STATE_TTL, duration_s
from rumorwatch.worker.records import Output

DEFAULT_TTL_S = duration_s(DEFAULT_STATE_TTL)

# 0xFF never occurs in UTF-8, so no post id can name these fields.
_REVISION, _STATE = b"\xffrevision", b"\xffstate"
# `unpack` fails near 8,000 items. CHUNK is even, to keep each field with its value.
_LUA_CONSTANTS = r"local REVISION, STATE, CHUNK = '\255revision', '\255state', 4000" + "\n"
_SCAN_COUNT = 10_000

_decode_outputs = msgspec.msgpack.Decoder(list[Output]).decode


class OffsetMoved(Conflict):
    """Redis is not at the offset that the batch began from: another worker got there, or Redis lost data."""


class Advance(NamedTuple):
    """One partition's move from the stored offset (None: there is none yet) to the next one to read."""

    partition: str
    stored: int | None
    next: int


class _Packer:
    """redis-py checks each argument in Python before hiredis packs it, which costs more than the packing."""

    def pack(self, command: str, *args: str | int | bytes) -> list[bytes]:
        words: Any = (*command.split(), *args)
        return [hiredis.pack_command(words)]


def batch_name(advances: Sequence[Advance]) -> str:
    return " ".join(f"{advance.partition}@{advance.next}" for advance in advances)


class RedisStore:
    """Every method but `connect` lets `redis.RedisError` through."""

    def __init__(self, client: redis.Redis, namespace: str, ttl_s: float) -> None:
        self._redis: Any = client
        self._ttl_ms = round(ttl_s * 1000)
        # The first braces put all keys in one cluster slot, whatever an event's id holds.
        prefix = f"{namespace}:{{{namespace}}}:"
        self._format_key, self._offsets_key = prefix + "format", prefix + "offsets"
        self._outbox_key, self._event_prefix = prefix + "outbox", prefix + "event:"
        self._read, self._write = (
            client.register_script(_LUA_CONSTANTS + (files("rumorwatch.worker") / "lua" / name).read_text())
            for name in ("read.lua", "write.lua")
        )

    @classmethod
    def connect(cls, url: str, namespace: str, ttl_s: float = DEFAULT_TTL_S) -> "RedisStore":
        """Raises `UserError` if Redis does not answer, or holds state in a format unknown here."""
        parts = urlsplit(url)
        where = f"Redis at {parts.netloc.rpartition('@')[2] or parts.path}"  # without the password
        try:
            # No hidden retries: after a failure the loop must first look at what reached Redis.
            client = redis.Redis.from_url(
                url,
                socket_connect_timeout=5,
                socket_timeout=30,
                retry=Retry(NoBackoff(), 0),
                command_packer=_Packer(),
            )
            store = cls(client, namespace, ttl_s)
            found = store._redis.get(store._format_key)
        except redis.AuthenticationError:
            raise UserError(
                f"{where} refused the login; give --redis redis://USER:PASSWORD@HOST:PORT"
            ) from None
        except (redis.RedisError, ValueError, TypeError) as error:
            raise UserError(f"cannot reach {where} ({error}); start it, or correct --redis") from None
        if found and found != b"%d" % STATE_FORMAT:
            raise UserError(f"{where} holds state in format {found.decode()}; upgrade rumorwatch to read it")
        return store

    def refuse_eviction(self) -> None:
        try:
            memory = self._redis.info("memory")
        except redis.ResponseError:  # some managed services hide it
            return
        if (
            memory.get("maxmemory")
            and (policy := memory.get("maxmemory_policy", "noeviction")) != "noeviction"
        ):
            raise UserError(
                f"Redis would drop event state when full ({policy}); set maxmemory-policy noeviction"
            )

    def mark_format(self) -> None:
        self._redis.set(self._format_key, STATE_FORMAT, nx=True)

    def read(self, post_ids_by_event: Mapping[str, Sequence[str]]) -> list[Stored]:
        args: list[str | int] = []
        for post_ids in post_ids_by_event.values():
            args.append(len(post_ids))
            args += post_ids
        replies: Any = self._read([self._event_prefix + event_id for event_id in post_ids_by_event], args)
        return [Stored(int(reply[0] or 0), reply[1], reply[2:]) for reply in replies]

    def read_all_posts(self, event_ids: Sequence[str]) -> list[dict[str, bytes]]:
        """In pages, so that a huge event does not block Redis."""
        posts: dict[str, dict[str, bytes]] = {event_id: {} for event_id in event_ids}
        cursors = dict.fromkeys(event_ids, 0)
        while cursors:
            pipeline = self._redis.pipeline(transaction=False)
            for event_id, cursor in cursors.items():
                pipeline.hscan(self._event_prefix + event_id, cursor, count=_SCAN_COUNT)
            pages = list(zip(cursors, pipeline.execute(), strict=True))
            for event_id, (_, page) in pages:
                posts[event_id] |= {k.decode(): v for k, v in page.items() if k not in (_REVISION, _STATE)}
            cursors = {event_id: cursor for event_id, (cursor, _) in pages if cursor}
        return list(posts.values())

    def write(
        self, changes: Sequence[Change], advances: Sequence[Advance] = (), outputs: Sequence[Output] = ()
    ) -> None:
        """Store all three at once or, raising `Conflict`, nothing.

        This is the fence: a stale worker's batch starts from an offset that is no longer the stored one.
        """
        keys = [self._offsets_key, self._outbox_key]
        outbox_entry = msgspec.msgpack.encode(outputs) if outputs else b""
        args: list[str | int | bytes] = [self._ttl_ms, batch_name(advances), outbox_entry, len(advances)]
        for partition, stored, following in advances:
            args += (partition, "" if stored is None else stored, following)
        for event_id, revision, state, posts in changes:
            keys.append(self._event_prefix + event_id)
            args += (revision, state, len(posts))
            args += chain.from_iterable(posts.items())
        verdict = self._write(keys, args)
        if verdict == b"offset":
            raise OffsetMoved("the stored offset is not where this batch began")
        if verdict == b"event":
            raise Conflict("an event has changed")

    def offsets(self, partitions: Collection[str]) -> dict[str, int | None]:
        stored = self._redis.hgetall(self._offsets_key)
        return {name: int(found) if (found := stored.get(name.encode())) else None for name in partitions}

    def unpublished(self, partitions: Collection[str]) -> dict[str, list[Output]]:
        """Output that was stored but never acknowledged, by batch name, for batches of these partitions."""
        entries = {name.decode(): value for name, value in self._redis.hgetall(self._outbox_key).items()}
        return {
            name: _decode_outputs(value)
            for name, value in entries.items()
            if any(part.rpartition("@")[0] in partitions for part in name.split())
        }

    def acknowledge(self, name: str) -> None:
        self._redis.hdel(self._outbox_key, name)

    def close(self) -> None:
        self._redis.close()
