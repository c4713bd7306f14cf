"""What Bluesky's API returns: a view of a post, and the searches, feeds and threads made of such views."""

from collections.abc import Iterable

import msgspec
from msgspec import Raw, Struct, field

from rumorwatch.core.records.posts import Loose, Post, epoch_s
from rumorwatch.core.records.shown import with_shown
from rumorwatch.worker.formats import bluesky
from rumorwatch.worker.formats.fields import Count, Id, Item, Moment, each_of, known, leniently


class _Author(Struct, rename="camel", gc=False):
    did: Id
    followers_count: Count | None = None
    follows_count: Count | None = None
    posts_count: Count | None = None


class _Quoted(Struct, gc=False):
    value: bluesky.Record | None = None  # none if the post is gone or hidden
    record: "_Quoted | None" = None


class _PostView(Struct, rename="camel", gc=False):
    uri: Id
    author: _Author
    record: bluesky.Record
    indexed_at: Moment
    embed: Raw = Raw()


class _Reason(Struct, rename="camel", gc=False):
    by: _Author | None = None  # of a repost; a pinned post has none
    uri: Id | None = None
    indexed_at: Moment | None = None


class _Node(Struct, rename="camel", gc=False):
    """Any level of a response. Each has only a few of these."""

    kind: str = field(name="$type", default="")
    record: Raw = Raw()
    not_found: bool = False
    blocked: bool = False
    post: Raw = Raw()
    root: Raw = Raw()
    parent: Raw = Raw()
    reply: Raw = Raw()
    value: Raw = Raw()
    thread: Raw = Raw()
    posts: Raw = Raw()
    feed: Raw = Raw()
    replies: Raw = Raw()
    reason: _Reason | None = None


_decode_node = msgspec.json.Decoder(_Node | list[Raw] | None).decode
_decode_view = msgspec.json.Decoder(_PostView).decode
_decode_quoted = msgspec.json.Decoder(_Quoted).decode


def read(value: bytes | Raw) -> Iterable[Item]:
    return _items_in(value) or ["other"]


def _items_in(value: bytes | Raw) -> list[Item]:
    """Parents come before their replies."""
    node = _decode_node(value)
    if not isinstance(node, _Node):
        return each_of(node or (), _items_in)
    if node.record:
        return [_post_in(_decode_view(value))]
    if node.not_found or node.blocked or ("#threadItem" in node.kind and not node.post):
        return ["other"]
    parts = (node.thread, node.posts, node.feed, node.value, node.reply, node.root, node.parent, node.post)
    if not any(parts):
        raise ValueError("it is no view of a post, a feed or a thread")
    items = each_of(filter(None, (*parts, node.replies)), _items_in)
    if (reason := node.reason) and reason.by and reason.indexed_at and node.post:
        original = _decode_view(node.post).uri
        uri = reason.uri or f"at://{reason.by.did}/{bluesky.REPOSTS}/{original.rpartition('/')[2]}"
        at = epoch_s(reason.indexed_at, "indexedAt")
        items.append(Loose(Post(msgspec.convert(uri, Id), "", at, "", original, reason.by.did)))
    return items


def _post_in(view: _PostView) -> Loose:
    author, seen_at = view.author, epoch_s(view.indexed_at, "indexedAt")
    post, quoted_id = bluesky.post_of(view.uri, author.did, view.record, seen_at)
    post.author_followers, post.author_following = known(author.followers_count), known(author.follows_count)
    post.author_posts = known(author.posts_count)
    if not view.embed:
        return Loose(post, None, quoted_id)
    quoted = leniently(_decode_quoted, view.embed)
    while quoted and not quoted.value:
        quoted = quoted.record
    if quoted and quoted.value:
        post.text = with_shown(post.text, [bluesky.post_of("", "", quoted.value, seen_at)[0].text])
    return Loose(post)
