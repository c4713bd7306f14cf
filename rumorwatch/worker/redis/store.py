"""Event state, source offsets and pending output in Redis. docs/architecture.md lists the keys."""

import secrets
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import compress
from typing import NamedTuple

import msgpack
import msgspec

from rumorwatch.core.errors import UserError
from rumorwatch.core.state.event_state import STATE_FORMAT
from rumorwatch.core.state.store import Change, Conflict, Life, Note, Stored
from rumorwatch.settings.values import duration_s
from rumorwatch.settings.worker import DEFAULT_STATE_TTL
from rumorwatch.worker.records import Output
from rumorwatch.worker.redis.link import REVISION, STATE, RedisLink

DEFAULT_TTL_S = duration_s(DEFAULT_STATE_TTL)
_PAGE_POSTS, _PAGE_KEYS = 2000, 500
_ARGUMENT_BYTES = 2**28  # Redis takes 512 MB at most, and scoring a huge event again can write more
_CASE_MS = 30 * 86_400_000
_ANY_PARTITION = "*"

_encode = msgspec.msgpack.Encoder().encode
_decode_outputs = msgspec.msgpack.Decoder(list[Output]).decode


class OffsetMoved(Conflict):
    """Redis is not at the offset that the batch began from: another worker got there, or Redis lost data."""


class Advance(NamedTuple):
    """One partition's move from the stored offset (None: there is none yet) to the next one to read."""

    partition: str
    stored: int | None
    next: int


def batch_name(advances: Sequence[Advance]) -> str:
    """Work that read no partition gets a name that any worker will publish."""
    named = " ".join(f"{advance.partition}@{advance.next}" for advance in advances)
    return named or f"{_ANY_PARTITION}@{secrets.token_hex(8)}"


class RedisStore:
    def __init__(self, link: RedisLink, ttl_s: float = DEFAULT_TTL_S) -> None:
        """Raises `UserError` if Redis holds state in a format unknown here."""
        self.link = link
        self._redis = link.client
        self._ttl_ms = round(ttl_s * 1000)
        self._offsets_key, self._outbox_key = link.prefix + "offsets", link.prefix + "outbox"
        self.event_prefix, self.note_prefix = link.prefix + "event:", link.prefix + "note:"
        self._lives_ms = {Life.EVENT: str(self._ttl_ms), Life.CASE: str(max(self._ttl_ms, _CASE_MS))}
        self._check_format()

    def mark_format(self) -> None:
        """Before the first write. It also makes an older release refuse to start."""
        if self._check_format() != STATE_FORMAT:
            self.link.even_if_full("SET", "format", STATE_FORMAT)

    def _check_format(self) -> int | None:
        found = self._redis.get(self.link.prefix + "format")
        if found and not (found.isdigit() and int(found) <= STATE_FORMAT):
            shown = found[:20].decode(errors="replace")
            raise UserError(f"{self.link.where} holds state in format {shown}; upgrade rumorwatch to read it")
        return int(found) if found else None

    def read(self, post_ids_by_event: Mapping[str, Collection[str]]) -> list[Stored | None]:
        if not post_ids_by_event:
            return []
        keys, asked = [self.event_prefix + id_ for id_ in post_ids_by_event], list(post_ids_by_event.values())
        return [
            reply
            and Stored(int(reply[0]), reply[1], dict(compress(zip(ids, reply[2:], strict=True), reply[2:])))
            for reply, ids in zip(self.link.run("read", keys, [_encode(asked)]), asked, strict=True)
        ]

    def read_all_posts(self, event_ids: Sequence[str]) -> list[dict[str, bytes]]:
        posts: dict[str, dict[str, bytes]] = {event_id: {} for event_id in event_ids}
        for event_id, page in self.pages_of_posts(event_ids):
            posts[event_id] |= page
        return list(posts.values())

    def pages_of_posts(self, event_ids: Sequence[str]) -> Iterator[tuple[str, dict[str, bytes]]]:
        """So that a huge event does not block Redis. A post may come twice."""
        cursors = dict.fromkeys(event_ids, b"0")
        while cursors:
            keys = [self.event_prefix + event_id for event_id in cursors]
            pages = self.link.run("scan_posts", keys, [_PAGE_POSTS, *cursors.values()])
            for event_id, (cursor, flat) in zip(list(cursors), pages, strict=True):
                fields = zip(flat[::2], flat[1::2], strict=True)
                yield event_id, {id_.decode(): post for id_, post in fields if id_ not in (REVISION, STATE)}
                cursors[event_id] = cursor
            cursors = {event_id: cursor for event_id, cursor in cursors.items() if cursor != b"0"}

    def read_notes(self, keys: Sequence[str]) -> list[bytes]:
        return [each or b"" for each in self.link.run("read_notes", [self.note_prefix + key for key in keys])]

    def pages_of_keys(self, prefix: str) -> Iterator[list[str]]:
        """What follows `event_prefix`, say, in each key. A key may come twice."""
        cursor = b"0"
        while True:
            cursor, keys = self.link.run("scan_keys", [self._offsets_key], [cursor, prefix + "*", _PAGE_KEYS])
            yield [key.decode().removeprefix(prefix) for key in keys]
            if cursor == b"0":
                return

    def write(
        self,
        changes: Sequence[Change],
        advances: Sequence[Advance] = (),
        outputs: Sequence[Output] = (),
        *,
        notes: Sequence[Note] = (),
        erasures: int | None = None,
        settled: Collection[str] = (),
    ) -> str:
        """Store it all at once or, raising `Conflict`, nothing. Returns the name to `acknowledge`.

        This is the fence: a stale worker's batch starts from an offset that is no longer the stored one.
        `erasures` is the size of the ledger that the batch was held to.
        """
        prefix, name = self.link.prefix, batch_name(advances)
        keys = [self._offsets_key, self._outbox_key, prefix + "erasures", prefix + "unsettled"]
        keys += [self.note_prefix + note.key for note in notes]
        keys += [self.event_prefix + change.event_id for change in changes]
        batch = {
            "ttl_ms": str(self._ttl_ms),
            "name": name,
            "outputs": _encode(outputs) if outputs else None,
            "erasures": erasures,
            "settled": list(settled),
            # As text, since Lua's numbers are floats.
            "advances": [(each, "" if at is None else str(at), str(to)) for each, at, to in advances],
            "notes": [(note.expected, note.value, self._lives_ms.get(note.life)) for note in notes],
            "events": [
                (each.revision, each.state, [*each.posts], [*each.posts.values()]) for each in changes
            ],
        }
        # Lua's cmsgpack wants bytes as strings, as in the old MessagePack, which msgspec cannot write.
        packed = msgpack.packb(batch, use_bin_type=False)
        parts = [packed[at : at + _ARGUMENT_BYTES] for at in range(0, len(packed), _ARGUMENT_BYTES)]
        verdict = self.link.run("write", keys, parts)
        if verdict == b"offset":
            raise OffsetMoved("the stored offset is not where this batch began")
        if verdict != b"ok":
            raise Conflict(f"the {verdict.decode()} changed")
        return name

    def offsets(self, partitions: Collection[str]) -> dict[str, int | None]:
        stored = self._redis.hgetall(self._offsets_key)
        return {name: int(found) if (found := stored.get(name.encode())) else None for name in partitions}

    def unpublished(self, partitions: Collection[str]) -> dict[str, list[Output]]:
        """Output that was stored but never acknowledged, by batch name, for batches of these partitions."""
        owned = {_ANY_PARTITION, *partitions}
        entries = {name.decode(): value for name, value in self._redis.hgetall(self._outbox_key).items()}
        return {
            name: _decode_outputs(value)
            for name, value in entries.items()
            if any(part.rpartition("@")[0] in owned for part in name.split())
        }

    def acknowledge(self, name: str) -> None:
        self._redis.hdel(self._outbox_key, name)
