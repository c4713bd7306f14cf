"""Bluesky's Jetstream events. A post's id is its at:// URI."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Raw, Struct, field

from rumorwatch.core.records.posts import MAX_EPOCH_S, Deletion, Loose, Post
from rumorwatch.worker.formats.fields import FEW, Id, Item, Language, Skip, Text

POSTS, REPOSTS = "app.bsky.feed.post", "app.bsky.feed.repost"
_SKIPS: dict[str, Skip] = {"app.bsky.feed.like": "like", "app.bsky.graph.follow": "follow"}
_MEDIA = ("app.bsky.embed.images", "app.bsky.embed.video", "app.bsky.embed.recordWithMedia")


class _Reference(Struct, gc=False):
    uri: Id


class _Reply(Struct, gc=False):
    root: _Reference
    parent: _Reference


class _Span(Struct, rename="camel", gc=False):
    byte_start: int
    byte_end: int


class _Feature(Struct, gc=False):
    did: Id | None = None
    uri: str | None = None


class _Facet(Struct, gc=False):
    index: _Span
    features: Annotated[list[_Feature], Meta(max_length=4)]


class _Embed(Struct, gc=False):
    kind: str = field(name="$type", default="")


class _Record(Struct, rename="camel", gc=False):
    created_at: str = ""
    text: Text = ""
    reply: _Reply | None = None
    subject: _Reference | None = None
    langs: list[Language] | None = None
    facets: Annotated[list[_Facet], FEW] | None = None
    embed: _Embed | None = None


class _Commit(Struct, gc=False):
    operation: Literal["create", "update", "delete"]
    collection: str
    rkey: str
    record: Raw = Raw(b"null")


class Event(Struct, gc=False):
    did: str
    time_us: Annotated[int, Meta(ge=0, lt=MAX_EPOCH_S * 10**6)]
    kind: str
    commit: _Commit | None = None


decode_event = msgspec.json.Decoder(Event).decode
_decode_record = msgspec.json.Decoder(_Record).decode


def read(value: bytes | Raw) -> Iterator[Item]:
    event = decode_event(value)
    commit, seen_at = event.commit, event.time_us / 1e6
    if commit is None or commit.collection not in (POSTS, REPOSTS):
        yield _SKIPS.get(commit.collection, "other") if commit else "other"
        return
    uri = msgspec.convert(f"at://{event.did}/{commit.collection}/{commit.rkey}", Id)
    if commit.operation == "delete":
        yield Loose(Deletion(uri, "", seen_at))
        return
    record = _decode_record(commit.record)
    post = Post(uri, "", _written_at(record, seen_at), "", author_id=event.did)
    if commit.collection == REPOSTS:
        if not record.subject:
            raise ValueError("the repost has no `subject`")
        post.parent_id = record.subject.uri
    else:
        facets = record.facets or []
        post.text = _with_whole_links(record.text, facets)
        post.mentions = tuple(each.did for facet in facets for each in facet.features if each.did)
        post.has_media = record.embed is not None and record.embed.kind in _MEDIA
        post.language = record.langs[0] if record.langs and len(record.langs) == 1 else None
        post.edited_at = seen_at if commit.operation == "update" else None
        if record.reply:
            post.event_id, post.parent_id = record.reply.root.uri, record.reply.parent.uri
    yield Loose(post)


def _written_at(record: _Record, seen_at: float) -> float:
    """The author's device sets `createdAt`, so it counts only if it is sound and not in the future."""
    with suppress(ValueError):
        if (claimed := datetime.fromisoformat(record.created_at)).tzinfo and claimed.timestamp() >= 0:
            return min(claimed.timestamp(), seen_at)
    return seen_at


def _with_whole_links(text: str, facets: list[_Facet]) -> str:
    """The text shows a link cut short and with no scheme, which the models would read as words."""
    links = sorted((f.index.byte_start, f.index.byte_end, e.uri) for f in facets for e in f.features if e.uri)
    if not links:
        return text
    encoded, parts, at = text.encode(), [], 0
    for start, end, uri in links[:20]:
        shown = encoded[start:end].decode(errors="ignore").removesuffix("...")
        if at <= start < end and shown and shown in uri:  # not a word that merely carries a link
            parts += [encoded[at:start], uri[:1000].encode()]
            at = end
    return b"".join([*parts, encoded[at:]]).decode(errors="replace")
