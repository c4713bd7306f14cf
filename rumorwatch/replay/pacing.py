"""Releases posts at a multiple of the pace at which they were written."""

import time
from bisect import bisect_right
from collections.abc import Iterator, Sequence

from rumorwatch.core.posts import Post

_CHUNK_POSTS = 20_000


def paced(posts: Sequence[Post], speed: float | None) -> Iterator[Sequence[Post]]:
    """Yields the posts that are due, sleeping until some are. With no speed, all are due at once."""
    started, at = time.monotonic(), 0
    while at < len(posts):
        stop = min(at + _CHUNK_POSTS, len(posts))
        if speed:
            origin = posts[0].created_at
            time.sleep(max((posts[at].created_at - origin) / speed - (time.monotonic() - started), 0))
            now = origin + (time.monotonic() - started) * speed
            stop = bisect_right(posts, now, at + 1, stop, key=lambda post: post.created_at)
        yield posts[at:stop]
        at = stop
