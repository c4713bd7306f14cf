"""Finds the reply that would close a cycle of parents, at constant cost.

A cycle can only form among replies whose chain of parents ends at a post that has not come. An event keeps
the latest such replies, each with the missing post at the top of its chain.
"""

from collections.abc import Iterable
from hashlib import blake2b

from rumorwatch.core.state.event_state import EventState

REMEMBERED_REPLIES = 64  # a longer cycle passes, and does no harm: nothing walks up a chain


def closes_cycle(state: EventState, post_id: str, parent_id: str, has_parent: bool) -> bool:
    """If it does not, the reply is taken to join the event."""
    if has_parent and state.root and parent_id == state.root.id:
        return False
    dangling, parent = state.dangling or {}, _key(parent_id)
    top = dangling.get(parent) if has_parent else parent
    if top is None:
        return False
    own = _key(post_id)
    if top == own:
        return True
    if own in dangling.values():
        dangling = {reply: top if missing == own else missing for reply, missing in dangling.items()}
    dangling[own] = top
    if len(dangling) > REMEMBERED_REPLIES:
        del dangling[next(iter(dangling))]
    state.dangling = dangling
    return False


def forget_anchored(state: EventState, stored_ids: Iterable[str]) -> None:
    """Drop the replies whose missing post has come since."""
    if state.dangling:
        stored = set(map(_key, stored_ids))
        state.dangling = {reply: top for reply, top in state.dangling.items() if top not in stored} or None


def _key(post_id: str) -> int:
    return int.from_bytes(blake2b(post_id.encode(), digest_size=8).digest())
