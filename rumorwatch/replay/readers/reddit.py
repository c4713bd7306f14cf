"""Reddit submissions and comments, as RumourEval 2019 stores them."""

from html import unescape
from typing import Annotated

import msgspec

from rumorwatch.core.posts import Post
from rumorwatch.replay.readers.fields import Epoch, Id, Name, Text

_NO_TIME = -1.0


class _Fields(msgspec.Struct, gc=False):
    id: Id
    created_utc: Epoch | None = None  # `created` is shifted by hours
    author: Name | None = None
    parent_id: Name | None = None
    title: Annotated[str, msgspec.Meta(max_length=2000)] | None = None
    selftext: Text | None = None
    body: Text | None = None
    post_hint: str | None = None
    media: dict[str, msgspec.Raw] | None = None


class _Thing(msgspec.Struct, gc=False):
    data: _Fields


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
    post = _post(fields, "\n".join(filter(None, (fields.title, fields.selftext))))
    post.has_media = bool(fields.media) or fields.post_hint == "image"
    return post


def parse_comment(data: bytes) -> Post:
    """A "load more" placeholder has no body and no time: see `inherit_times`."""
    fields = _decode_thing(data).data
    return _post(fields, fields.body or "")


def _post(fields: _Fields, text: str) -> Post:
    return Post(
        fields.id,
        "",
        _NO_TIME if fields.created_utc is None else fields.created_utc,
        unescape(text),
        (fields.parent_id or "").rpartition("_")[2] or None,  # "t1_abc": the kind, then the id
        None if fields.author in ("", "[deleted]") else fields.author,
    )


def inherit_times(root: Post, replies: list[Post]) -> None:
    """Give each reply without a time that of its nearest ancestor with one, or else the root's."""
    unvisited = {post.id: post for post in replies if post.created_at == _NO_TIME}
    times = {post.id: post.created_at for post in replies if post.created_at != _NO_TIME}
    for post in replies:
        if post.created_at != _NO_TIME:
            continue
        chain = [post]
        while (parent_id := chain[-1].parent_id or "") not in times and parent_id in unvisited:
            chain.append(unvisited.pop(parent_id))
        created_at = times.get(parent_id, root.created_at)
        for link in chain:
            link.created_at = times[link.id] = created_at
