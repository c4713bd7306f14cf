"""A post as it is stored: a MessagePack array, with what the models made of it."""

import struct
from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec.structs import astuple

from rumorwatch.core.records.columns import PostColumns
from rumorwatch.core.records.posts import STANCES, Post, Stance

PULL = [("hour", "<H"), ("weight", "<f"), ("value", "<f")]  # what one post added to its score state


class Labelled(msgspec.Struct, array_like=True, gc=False):
    """A stored post, with its own fields left packed."""

    stance: int | None  # an index into STANCES
    memory: bytes
    fields: msgspec.Raw
    pull: bytes = b""  # empty until it is scored

    @property
    def has_weight(self) -> bool:
        return bool(self.pull and unpack_pull(self.pull)[1])


class _Time(msgspec.Struct, array_like=True, gc=False):
    created_at: float  # the first of a post's stored fields


_encode = msgspec.msgpack.Encoder().encode
_decode_fields = msgspec.msgpack.Decoder(list[Any]).decode
_decode_time = msgspec.msgpack.Decoder(_Time).decode
_AFTER_IDS = slice(2, None)  # the store files a post under those of itself and its event

unpack_pull = struct.Struct("<" + "".join(code[1] for _, code in PULL)).unpack
unpack_label = msgspec.msgpack.Decoder(Labelled).decode

REMOVED = _encode((None, b"", ()))  # stands in for a deleted or erased post, so that it cannot come back


def pack_posts(
    posts: PostColumns, stances: Iterable[int | None], memories: Iterable[bytes], pulls: Iterable[bytes]
) -> list[bytes]:
    fields = zip(*posts[_AFTER_IDS], strict=True)
    return list(map(_encode, zip(stances, memories, fields, pulls, strict=True)))


def pack_post(post: Post, stance: int | None = None, memory: bytes = b"", pull: bytes = b"") -> bytes:
    return _encode((stance, memory, astuple(post)[_AFTER_IDS], pull))


def unscored(packed: bytes) -> bytes:
    """With its stance, and nothing else that a model made of it. A marker stays as it is."""
    label = unpack_label(packed)
    return _encode((label.stance, b"", label.fields))


def time_of(packed: bytes) -> float:
    return _decode_time(unpack_label(packed).fields).created_at


def unpack_post(event_id: str, post_id: str, packed: bytes) -> tuple[Post, Stance | None]:
    label = unpack_label(packed)
    post = Post(post_id, event_id, *_decode_fields(label.fields))
    post.mentions, post.follows = tuple(post.mentions), tuple(post.follows)  # they were stored as lists
    return post, None if label.stance is None else STANCES[label.stance]
