"""The accounts that have doubted or denied an event's root, and how much each one counts."""

import struct
import zlib
from typing import NamedTuple

MOST_DOUBTERS = 256

_DOUBTER = struct.Struct("<IIHf")  # part of the stored format


class Doubter(NamedTuple):
    author: int  # a hash
    post: int  # a hash of the id of the reply that counted
    hour: int
    amount: float

    def packed(self) -> bytes:
        return _DOUBTER.pack(*self)


def post_key(post_id: str) -> int:
    return zlib.crc32(post_id.encode(errors="replace"))


def count_doubters(packed: bytes) -> int:
    return len(packed) // _DOUBTER.size


def unpack_doubters(packed: bytes) -> list[Doubter]:
    return list(map(Doubter._make, _DOUBTER.iter_unpack(packed)))
