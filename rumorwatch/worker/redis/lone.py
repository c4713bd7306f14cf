"""Most events never get a second post. Such a lone event is one string, which costs less than a hash.

It has revision 1, and becomes a hash at its next write. lua/events/common.lua reads the same layout.
"""

import struct
from collections.abc import Collection

from rumorwatch.core.state.store import Change, Stored

_SIZES = struct.Struct(">HI")  # of the post's id and of the state, which follow; then comes the post


def is_lone(change: Change) -> bool:
    return not change.revision and len(change.posts) == 1 and bool(change.state)


def pack_lone(change: Change) -> bytes:
    [(post_id, post)] = change.posts.items()
    id_ = b"" if post_id == change.event_id else post_id.encode()
    return b"".join((_SIZES.pack(len(id_), len(change.state)), id_, change.state, post))


def unpack_lone(event_id: str, packed: bytes, asked: Collection[str]) -> Stored:
    id_size, state_size = _SIZES.unpack_from(packed)
    state_at = _SIZES.size + id_size
    post_id, post_at = packed[_SIZES.size : state_at].decode() or event_id, state_at + state_size
    return Stored(1, packed[state_at:post_at], {post_id: packed[post_at:]} if post_id in asked else {})
