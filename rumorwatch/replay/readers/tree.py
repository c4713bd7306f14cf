"""Make one well-formed event of a root and its replies."""

from collections.abc import Iterable
from operator import attrgetter

from rumorwatch.core.records.posts import Post
from rumorwatch.replay.archive import Event
from rumorwatch.replay.readers.losses import Losses

NO_ROOT = "reply in a thread with no root"


def build_event(event_id: str, root: Post, replies: Iterable[Post], losses: Losses) -> Event:
    """Adopts the posts, in place. The first of a repeated id wins, and equal times keep the given order."""
    root.event_id, root.parent_id = event_id, None
    posts = {root.id: root}
    for post in replies:
        if post.id in posts:
            losses.count("duplicate")
            continue
        post.event_id = event_id
        if not post.parent_id or post.parent_id == post.id:
            post.parent_id = root.id
        posts[post.id] = post
    del posts[root.id]
    by_time = sorted(posts.values(), key=attrgetter("created_at"))
    return Event(event_id, [root, *_parents_first(by_time, posts)])


def _parents_first(by_time: list[Post], unplaced: dict[str, Post]) -> list[Post]:
    """Move each parent ahead of any child that has the same time. Empties `unplaced`."""
    ordered = []
    for post in by_time:
        if unplaced.pop(post.id, None) is None:
            continue
        if post.parent_id not in unplaced:  # nearly always
            ordered.append(post)
            continue
        chain = [post]
        while (parent := unplaced.get(chain[-1].parent_id or "")) and parent.created_at == post.created_at:
            chain.append(unplaced.pop(parent.id))
        ordered += reversed(chain)
    return ordered


def id_order(post: Post) -> tuple[int, str]:
    """Twitter's and Reddit's ids grow with time, so they settle ties between equal times."""
    return len(post.id), post.id
