"""Bluesky's records of posts and reposts, and Jetstream's events. A post's id is its at:// URI."""

from datetime import datetime
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Raw, Struct, field

from rumorwatch.core.records.accounts import DeletedAccount
from rumorwatch.core.records.posts import MAX_EPOCH_S, MAX_ID_CHARS, Deletion, Loose, Post, epoch_s
from rumorwatch.core.records.shown import with_shown
from rumorwatch.worker.formats.fields import FEW, Id, Item, Language, Moment, Skip, Text, leniently

POSTS, REPOSTS = "app.bsky.feed.post", "app.bsky.feed.repost"
V2_MARK = b"network.bsky.jetstream."
_SKIPS: dict[str, Skip] = {"app.bsky.feed.like": "like", "app.bsky.graph.follow": "follow"}
_MEDIA = ("app.bsky.embed.images", "app.bsky.embed.gallery", "app.bsky.embed.video")
_MAX_DELAY_S = 300  # between the writing of a post and the network's first sight of it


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


class _Card(Struct, gc=False):
    uri: str | None = None
    title: str | None = None
    description: str | None = None


class _Picture(Struct, gc=False):
    alt: str | None = None


class _Quote(Struct, gc=False):
    uri: Id | None = None
    record: _Reference | None = None  # where the post has media too


class _Embed(Struct, gc=False):
    kind: str = field(name="$type", default="")
    external: _Card | None = None
    images: tuple[_Picture, ...] = ()
    items: tuple[_Picture, ...] = ()  # of a gallery
    alt: str | None = None  # of a video
    record: _Quote | None = None
    media: "_Embed | None" = None


class Record(Struct, rename="camel", gc=False):
    created_at: str = ""
    text: Text = ""
    reply: _Reply | None = None
    subject: _Reference | None = None
    langs: list[Language] | None = None
    facets: Annotated[list[_Facet], FEW] | None = None
    embed: Raw = Raw()  # any app may invent a kind


class _Commit(Struct, gc=False):
    operation: Literal["create", "update", "delete"]
    collection: str
    rkey: str
    record: Raw = Raw(b"null")


class _Account(Struct, gc=False):
    active: bool = False
    status: str | None = None


class Event(Struct, gc=False):
    did: Id
    time_us: Annotated[int, Meta(ge=0, lt=MAX_EPOCH_S * 10**6)]
    commit: _Commit | None = None
    account: _Account | None = None


class _Frame(Struct, gc=False):
    """Of Jetstream v2: a message, an error, or a message's payload, which has a commit's fields in line."""

    kind: str = field(name="$type")
    payload: "_Frame | None" = None
    did: Id | None = None
    time: Moment | None = None
    operation: Literal["create", "update", "delete"] | None = None
    collection: str = ""
    rkey: str = ""
    record: Raw = Raw(b"null")
    account: _Account | None = None


_decode_v1 = msgspec.json.Decoder(Event, strict=False).decode
_decode_v2 = msgspec.json.Decoder(_Frame).decode
_decode_record = msgspec.json.Decoder(Record).decode
_decode_embed = msgspec.json.Decoder(_Embed).decode


def decode_event(value: bytes | Raw) -> Event:
    """Of either version of Jetstream. Raises `ValueError` for anything else, a notice included."""
    if (event := _event_or_notice(bytes(value))) is None:
        raise ValueError("the frame is a notice")
    return event


def _event_or_notice(value: bytes) -> Event | None:
    if value[:9] != b'{"$type":':  # which is how Jetstream starts a frame, though a file may not
        try:
            return _decode_v1(value)
        except msgspec.ValidationError:
            if b'"$type"' not in value or b'"time_us"' in value[:200]:
                raise
    frame = _decode_v2(value)
    frame = frame.payload or frame
    if frame.kind == "error" or frame.kind.endswith("#info"):
        return None
    if not (frame.did and frame.time):
        raise ValueError("the event lacks `did` or `time`")
    if frame.kind.endswith("#commit") and not (frame.operation and frame.collection and frame.rkey):
        raise ValueError("the commit lacks `operation`, `collection` or `rkey`")
    commit = _Commit(frame.operation, frame.collection, frame.rkey, frame.record) if frame.operation else None
    return Event(frame.did, round(epoch_s(frame.time, "time") * 1e6), commit, frame.account)


def read(value: bytes | Raw) -> list[Item]:
    if (event := _event_or_notice(bytes(value))) is None:
        return ["other"]
    commit, seen_at = event.commit, event.time_us / 1e6
    if commit is None:
        is_deleted = event.account and not event.account.active and event.account.status == "deleted"
        return [DeletedAccount(event.did, seen_at) if is_deleted else "other"]
    if commit.collection != POSTS and commit.collection != REPOSTS:
        return [_SKIPS.get(commit.collection, "other")]
    if len(uri := f"at://{event.did}/{commit.collection}/{commit.rkey}") > MAX_ID_CHARS:
        raise ValueError(f"the post's URI has more than {MAX_ID_CHARS} characters")
    if commit.operation == "delete":
        return [Loose(Deletion(uri, "", seen_at))]
    record = _decode_record(commit.record)
    if commit.collection == REPOSTS:
        if not record.subject:
            raise ValueError("the repost has no `subject`")
        return [Loose(Post(uri, "", _written_at(record, seen_at), "", record.subject.uri, event.did))]
    post, quoted_id = post_of(uri, event.did, record, seen_at)
    if commit.operation == "update":
        post.edited_at = seen_at
    return [Loose(post, None, quoted_id)]


def post_of(uri: str, did: str, record: Record, seen_at: float) -> tuple[Post, str | None]:
    """The post, and the id of the one that it quotes."""
    post, quoted_id = Post(uri, "", _written_at(record, seen_at), record.text, None, did), None
    post.has_media = False
    if facets := record.facets:
        post.text = _with_whole_links(record.text, facets)
        post.mentions = tuple(each.did for facet in facets for each in facet.features if each.did)
    if record.langs and len(record.langs) == 1:
        post.language = record.langs[0]
    if record.reply:
        post.event_id, post.parent_id = record.reply.root.uri, record.reply.parent.uri
    if record.embed and (embed := leniently(_decode_embed, record.embed)):
        media = embed.media or embed
        post.has_media = media.kind in _MEDIA
        post.text = with_shown(post.text, _texts_of(media))
        if (quote := embed.record) and POSTS in (named := (quote.record or quote).uri or ""):
            quoted_id = named
    return post, quoted_id


def _texts_of(embed: _Embed) -> list[str | None]:
    if card := embed.external:
        return [card.title, card.description] if card.title or card.description else [card.uri]
    return [embed.alt, *(picture.alt for picture in embed.images or embed.items)]


def _written_at(record: Record, seen_at: float) -> float:
    """The author's device sets `createdAt`, so it counts only if it is just before the post was seen."""
    try:
        claimed = datetime.fromisoformat(record.created_at)
    except ValueError:
        return seen_at
    if claimed.tzinfo and seen_at - _MAX_DELAY_S <= (at := claimed.timestamp()) <= seen_at and at >= 0:
        return at
    return seen_at


def _with_whole_links(text: str, facets: list[_Facet]) -> str:
    """The text shows a link cut short and with no scheme, which the models would read as words."""
    links = sorted((f.index.byte_start, f.index.byte_end, e.uri) for f in facets for e in f.features if e.uri)
    if not links:
        return text
    encoded, parts, at = text.encode(), [], 0
    for start, end, uri in links[:20]:
        shown = encoded[start:end].decode(errors="ignore").removesuffix("...").removesuffix("…")
        if at <= start < end and shown and shown in uri:  # not a word that merely carries a link
            parts += [encoded[at:start], uri[:1000].encode()]
            at = end
    return b"".join([*parts, encoded[at:]]).decode(errors="replace")
