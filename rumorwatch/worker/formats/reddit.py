"""Reddit: a submission or comment as in the dumps, or the API's things and listings."""

from collections.abc import Iterable
from html import unescape
from typing import Annotated

import msgspec
from msgspec import Raw, Struct
from numpy import base_repr

from rumorwatch.core.records.posts import Deletion, Post
from rumorwatch.worker.formats.fields import Epoch, Id, Item, Name, Number, Text, each_of

NO_TIME = -1.0
_GONE = ("[deleted]", "[removed]")


class Fields(Struct, gc=False):
    id: Id
    created_utc: Epoch | None = None  # `created` is shifted by hours
    author: Name | None = None
    link_id: Name | None = None
    parent_id: Name | Number | None = None
    title: Annotated[str, msgspec.Meta(max_length=2000)] | None = None
    selftext: Text | None = None
    body: Text | None = None
    edited: bool | Epoch | None = None
    post_hint: str | None = None
    media: dict[str, Raw] | None = None
    replies: Raw = Raw(b'""')


class _Thing(Struct, gc=False):
    kind: str | None = None
    data: Raw = Raw(b"null")


class _Listing(Struct, gc=False):
    children: list[Raw]


_decode_thing = msgspec.json.Decoder(_Thing).decode
_decode_listing = msgspec.json.Decoder(_Listing).decode
_decode_fields = msgspec.json.Decoder(Fields, strict=False).decode  # older dumps quote their numbers


def read(value: bytes | Raw) -> Iterable[Item]:
    thing = _decode_thing(value)
    if thing.kind == "Listing":
        return each_of(_decode_listing(thing.data).children, read) or ["other"]
    if thing.kind in ("more", "t2", "t4", "t5", "t6"):  # a stub for further comments, an account, and so on
        return ["other"]
    fields = _decode_fields(thing.data if thing.kind else value)
    return [_entry_of(fields), *(read(fields.replies) if bytes(fields.replies).startswith(b"{") else ())]


def post_of(fields: Fields) -> Post:
    """As it stands, with no event, and `NO_TIME` if it has none. The data sets share this."""
    parent_id, is_submission = fields.parent_id, fields.title is not None
    post = Post(
        fields.id,
        "",
        NO_TIME if fields.created_utc is None else fields.created_utc,
        unescape(
            "\n".join(filter(None, (fields.title, fields.selftext) if is_submission else [fields.body]))
        ),
        base_repr(parent_id, 36).lower() if isinstance(parent_id, int) else _bare(parent_id),
        None if fields.author in ("", "[deleted]") else fields.author,
    )
    if is_submission:
        post.has_media = bool(fields.media) or fields.post_hint == "image"
    return post


def _entry_of(fields: Fields) -> Post | Deletion:
    if fields.created_utc is None:
        raise ValueError("it has no `created_utc`")
    if fields.title is None and not (fields.body is not None and _bare(fields.link_id)):
        raise ValueError("a submission needs `title`, and a comment `body` and `link_id`")
    event_id = fields.id if fields.title is not None else _bare(fields.link_id) or ""
    if fields.body in _GONE:
        return Deletion(fields.id, event_id)
    if fields.selftext in _GONE:  # the title stays public
        fields.selftext, fields.edited = None, fields.edited or fields.created_utc
    post = post_of(fields)
    post.event_id = event_id
    post.parent_id = None if fields.title is not None else post.parent_id or event_id
    post.edited_at = None if isinstance(fields.edited, bool) else fields.edited or None
    return post


def _bare(full_name: str | None) -> str | None:
    """Of "t1_abc", which is the kind and then the id."""
    return (full_name or "").rpartition("_")[2] or None
