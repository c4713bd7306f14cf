"""What is kept of an event between batches, and its stored form.

The records are MessagePack arrays, so the order of fields is part of the format.
"""

import msgspec

from rumorwatch.core.state.score_state import ScoreState

STATE_FORMAT = 4
STAND_IN = ""  # the id of the post with no words that takes the place of an expired root; no real post has it


class Root(msgspec.Struct, array_like=True, gc=False):
    id: str
    created_at: float
    author_id: str | None
    language: str


class EventState(msgspec.Struct, array_like=True, gc=False):
    posts: int = 0
    root: Root | None = None
    roots_seen: int = 0
    score: ScoreState | None = None  # None without a root, or without a model for its language
    removed: int = 0  # deleted or erased posts, each of which leaves a marker
    stale: bool = False  # the score state must be rebuilt; only an erasure, which has no model, stores it so
    dangling: dict[int, int] | None = None  # see `cycles`
    # These two are for `rescoring`.
    is_mixed: bool = False  # some posts have been scored by another model than the score state
    untold_at: float | None = None  # the time of its last post, until a lead has told of the new score


pack_state = msgspec.msgpack.Encoder().encode
unpack_state = msgspec.msgpack.Decoder(EventState).decode
