"""Reddit: a submission or comment as in the dumps, or the API's things and listings."""

import re
from collections.abc import Iterable
from html import unescape
from typing import Annotated

import msgspec
from msgspec import Raw, Struct, field
from numpy import base_repr

from rumorwatch.core.records.links import web_address
from rumorwatch.core.records.posts import Deletion, Post
from rumorwatch.core.records.shown import with_shown
from rumorwatch.worker.formats.fields import Epoch, Id, Item, Name, Number, Text, each_of, leniently

NO_TIME = -1.0
AWAITS_REVIEW = "automod_filtered"  # a moderator may yet approve it, and a deletion is for good
_GONE = re.compile(r"\s*\[\s*(deleted|removed)(\s+by\s.{0,200})?\s*\]\s*", re.IGNORECASE)
_OWN_ADDRESS = re.compile(r"https?://([\w-]+\.)*(reddit\.com|redd\.it)/")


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


class _Later(Struct, gc=False):
    """What the Arctic Shift dumps found on a second visit."""

    was_deleted_later: bool = False
    was_initially_deleted: bool = False


class _Picture(Struct, gc=False):
    caption: str | None = None


class _Gallery(Struct, gc=False):
    items: tuple[_Picture, ...] = ()


class _Whole(Fields, gc=False):
    url: str | None = None
    permalink: str | None = None
    removed_by_category: str | None = None
    later: _Later | None = field(name="_meta", default=None)
    gallery_data: _Gallery | None = None
    crosspost_parent_list: list[Raw] | None = None
    replies: Raw = Raw()
    submission: object = None  # BDFR has it for `link_id`,
    comments: Raw = Raw()  # and nests the comments in their submission


class _Thing(Struct, gc=False):
    kind: str | None = None
    data: Raw = Raw()
    json: Raw = Raw()  # around the answer to /api/morechildren
    things: Raw = Raw()
    children: Raw = Raw()
    id: Raw = Raw()


_decode_thing = msgspec.json.Decoder(_Thing | list[Raw]).decode
_decode_fields = msgspec.json.Decoder(_Whole, strict=False).decode  # older dumps quote their numbers


def read(value: bytes | Raw) -> Iterable[Item]:
    return _items_in(value) or ["other"]


def _items_in(value: bytes | Raw) -> list[Item]:
    thing = _decode_thing(value)
    if isinstance(thing, list):
        return each_of(thing, _items_in)
    if thing.kind in ("more", "t2", "t4", "t5", "t6"):  # a stub for further comments, an account, and so on
        return ["other"]
    if not thing.id and (inner := thing.data or thing.json or thing.things or thing.children):
        return _items_in(inner)
    fields = _decode_fields(value)
    items = [_item_of(fields)]
    for below in (fields.replies, fields.comments):
        if bytes(below).startswith((b"{", b"[")):
            items += _items_in(below)
    return items


def is_gone(text: str | None) -> bool:
    """Whether it is what Reddit leaves of deleted words, such as [removed] or [ Removed by Reddit ]."""
    return text is not None and len(text) < 300 and _GONE.fullmatch(text) is not None


def outside_link(url: str | None) -> str | None:
    """A submission's `url`, unless that is only its own page or picture."""
    return url if url and url.startswith("http") and not _OWN_ADDRESS.match(url) else None


def address_of(post: Post, permalink: str | None) -> str | None:
    path = f"/comments/{post.event_id}" + (f"/_/{post.id}" if post.parent_id else "")
    return web_address(permalink) or web_address(
        "https://www.reddit.com" + (permalink if permalink and permalink.startswith("/") else path)
    )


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


def _item_of(fields: _Whole) -> Item:
    if fields.created_utc is None:
        raise ValueError("it has no `created_utc`")
    link_id = _bare(fields.link_id or msgspec.convert(fields.submission, Name | None))
    if fields.title is None and not (fields.body is not None and link_id):
        raise ValueError("a submission needs `title`, and a comment `body` and `link_id`")
    fields.id = _bare(fields.id) or fields.id
    event_id = fields.id if fields.title is not None else link_id or ""
    if fields.later and fields.later.was_initially_deleted:  # and since restored
        fields.removed_by_category = None
    if fields.removed_by_category == AWAITS_REVIEW:
        return "other"
    if _is_removed(fields):
        return Deletion(fields.id, event_id)
    post = post_of(fields)
    post.event_id = event_id
    post.parent_id = None if fields.title is not None else post.parent_id or event_id
    post.edited_at = None if isinstance(fields.edited, bool) else fields.edited or None
    post.url = address_of(post, fields.permalink)
    if fields.title is not None:
        post.text = with_shown(post.text, _shown_by(fields))
        post.has_media = post.has_media or fields.gallery_data is not None
    return post


def _is_removed(fields: _Whole) -> bool:
    texts = (fields.body, fields.selftext, fields.title)
    return bool(
        fields.removed_by_category
        or (fields.later and fields.later.was_deleted_later)
        or any(map(is_gone, texts))
    )


def _shown_by(submission: _Whole) -> list[str | None]:
    parts = [picture.caption for picture in submission.gallery_data.items] if submission.gallery_data else []
    for raw in (submission.crosspost_parent_list or [])[:1]:
        if (original := leniently(_decode_fields, raw)) and not _is_removed(original):
            parts += [unescape(original.title or ""), unescape(original.selftext or "")]
            submission.url = outside_link(submission.url) or original.url
    return [*parts, (outside_link(submission.url) or "").replace("&amp;", "&")]


def _bare(full_name: str | None) -> str | None:
    """Of "t1_abc", which is the kind and then the id."""
    return (full_name or "").rpartition("_")[2] or None
