"""Output that is stored with the state that caused it, and deleted once Kafka has it."""

import secrets
import time
from collections.abc import Collection, Sequence
from typing import NamedTuple

import msgspec

from rumorwatch.worker.records import Output
from rumorwatch.worker.redis.link import RedisLink

_ANY_PARTITION = "*"

pack_outputs = msgspec.msgpack.Encoder().encode
_unpack_outputs = msgspec.msgpack.Decoder(list[Output]).decode


class Parcel(NamedTuple):
    """The output of one write, and where it waits: under a name, in the hash at a key."""

    key: str
    name: str
    outputs: Sequence[Output]


def parcel_name(partitions: Collection[str]) -> str:
    """Unique, and in time order. Work that read no partition gets a name that any worker will publish."""
    owners = " ".join(f"{partition}@" for partition in partitions or [_ANY_PARTITION])
    return f"{time.time_ns():020}{secrets.token_hex(4)} {owners}"


def waiting_parcels(link: RedisLink, keys: Sequence[str], partitions: Collection[str]) -> list[Parcel]:
    """Those that the reader of these partitions must publish, oldest first."""
    owned = {_ANY_PARTITION, *partitions}
    parcels = [
        Parcel(key, name.decode(), _unpack_outputs(packed))
        for key, stored in zip(keys, link.ask_each([("HGETALL", key) for key in keys]), strict=True)
        for name, packed in stored.items()
        if any(part.rpartition("@")[0] in owned for part in name.decode().split())
    ]
    return sorted(parcels, key=lambda parcel: parcel.name)


def acknowledge(link: RedisLink, parcels: Sequence[Parcel]) -> None:
    link.ask_each([("HDEL", parcel.key, parcel.name) for parcel in parcels])
