"""A thread as a tree, flattened into reading order so that it can be paged."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from rumorwatch.core.records.posts import Post
from rumorwatch.core.state.event_state import STAND_IN
from rumorwatch.worker.console.view.events import PostView


@dataclass
class ThreadPage:
    """`notice` says what is missing from the thread, and why."""

    total: int
    offset: int
    posts: list[PostView]
    notice: str | None = None


def reading_order(root_id: str, posts: Iterable[Post]) -> list[tuple[str, int]]:
    """Each post's id and depth. Replies follow their parent by time, and bare reposts come after them.

    A parent that is not among `posts`, because it was deleted or never came, is listed all the same.
    """
    ordered = sorted(posts, key=lambda post: (not post.text.strip(), post.created_at, post.id))
    ids = {root_id, *(post.id for post in ordered)}
    children: defaultdict[str, list[str]] = defaultdict(list)
    for post in ordered:
        if post.id not in (root_id, STAND_IN):
            parent_id = post.parent_id or root_id
            if parent_id not in ids:
                ids.add(parent_id)
                children[root_id].append(parent_id)
            children[parent_id].append(post.id)
    order, waiting = [], [(root_id, 0)]
    while waiting:
        post_id, depth = waiting.pop()
        order.append((post_id, depth))
        waiting += [(child, depth + 1) for child in reversed(children.pop(post_id, []))]
    # What is left answers itself in a circle, so no path from the root leads to it.
    return order + [(post_id, 1) for replies in children.values() for post_id in replies]
