"""Takes a post's effect out of an event's state. It needs no model, so `rumorwatch erase` shares it."""

from msgspec.structs import replace

from rumorwatch.core.records.posts import Post
from rumorwatch.core.scoring.repeats import without_author
from rumorwatch.core.state.event_state import EventState
from rumorwatch.core.state.stored_posts import unpack_label

# Up to this size an event is scored afresh. Beyond it a reply is subtracted, which keeps the cost flat.
MAX_RESCORED_POSTS = 256


def withdraw(state: EventState, post: Post, packed: bytes) -> None:
    """For a stored post that is being edited or removed. Leaves the state unsettled if more is to be done."""
    root, score = state.root, state.score
    if root and post.id == root.id:
        state.score, state.stale = None, True
    elif score and not state.stale:
        label = unpack_label(packed)
        if state.posts <= MAX_RESCORED_POSTS or state.is_mixed or not (score := score.without(post, label)):
            state.stale = True
        else:
            state.score = (
                without_author(score, post.author_id) if label.has_weight and post.author_id else score
            )


def remove(state: EventState, post: Post, packed: bytes) -> None:
    """The caller stores `REMOVED` in the post's place."""
    withdraw(state, post, packed)
    state.posts -= 1
    state.removed += 1
    if state.root and post.id == state.root.id:
        state.root = replace(state.root, author_id=None)
