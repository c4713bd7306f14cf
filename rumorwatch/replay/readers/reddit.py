"""Reddit submissions and comments, as RumourEval 2019 stores them."""

from typing import Annotated

import msgspec

from rumorwatch.core.records.posts import Post
from rumorwatch.worker.formats.reddit import NO_TIME, Fields, post_of


class _Thing(msgspec.Struct, gc=False):
    data: Fields


class _Children(msgspec.Struct, gc=False):
    children: Annotated[list[_Thing], msgspec.Meta(min_length=1)]


class _Listing(msgspec.Struct, gc=False):
    data: _Children


_decode_thing = msgspec.json.Decoder(_Thing).decode
_decode_listing = msgspec.json.Decoder(_Listing).decode


def parse_submission(data: bytes) -> Post:
    fields = _decode_listing(data).data.children[0].data
    if fields.created_utc is None:
        raise ValueError("the submission has no time")
    return post_of(fields)


def parse_comment(data: bytes) -> Post:
    """A "load more" placeholder has no body and no time: see `inherit_times`."""
    return post_of(_decode_thing(data).data)


def inherit_times(root: Post, replies: list[Post]) -> None:
    """Give each reply without a time that of its nearest ancestor with one, or else the root's."""
    unvisited = {post.id: post for post in replies if post.created_at == NO_TIME}
    times = {post.id: post.created_at for post in replies if post.created_at != NO_TIME}
    for post in replies:
        if post.created_at != NO_TIME:
            continue
        chain = [post]
        while (parent_id := chain[-1].parent_id or "") not in times and parent_id in unvisited:
            chain.append(unvisited.pop(parent_id))
        created_at = times.get(parent_id, root.created_at)
        for link in chain:
            link.created_at = times[link.id] = created_at
