"""Mastodon: a status, a status's context, or an event of the streaming API. Ids are one server's."""

import re
from collections.abc import Iterable
from html import unescape
from typing import Annotated

import msgspec
from msgspec import Raw, Struct

from rumorwatch.core.records.posts import Deletion, Loose, Post, checked_id, epoch_s
from rumorwatch.worker.formats.fields import (
    FEW,
    Count,
    Id,
    Item,
    Language,
    Moment,
    Name,
    each_of,
    known,
)

# A server sanitises the HTML of a status down to a few plain tags, and escapes every other "<".
_LINE_BREAK = re.compile(r"<br\s*/?>|</(?:p|li|blockquote|pre)>", re.IGNORECASE)
_TAG = re.compile(r"<[^<>]*>")


class _Account(Struct, gc=False):
    id: Id | int
    followers_count: Count | None = None
    following_count: Count | None = None
    statuses_count: Count | None = None


class _Status(Struct, gc=False):
    id: Id | int  # Mastodon.py has written them as numbers
    created_at: Moment
    account: _Account
    content: Annotated[str, msgspec.Meta(max_length=80_000)] | None
    spoiler_text: Annotated[str, msgspec.Meta(max_length=5000)] | None = None
    in_reply_to_id: Name | int | None = None
    reblog: "_Status | None" = None
    edited_at: Moment | None = None
    visibility: str = "public"
    language: Language | None = None
    mentions: Annotated[tuple[_Account, ...], FEW] = ()
    media_attachments: tuple[Raw, ...] = ()


class _Envelope(Struct, gc=False):
    event: str | None = None
    payload: str | int | dict[str, Raw] | None = None
    ancestors: list[Raw] | None = None
    descendants: list[Raw] | None = None


_decode_envelope = msgspec.json.Decoder(_Envelope).decode
_decode_status = msgspec.json.Decoder(_Status).decode


def read(value: bytes | Raw) -> Iterable[Item]:
    envelope = _decode_envelope(value)
    payload = envelope.payload
    if envelope.event == "delete":
        return [Loose(Deletion(checked_id(msgspec.convert(str(payload), Id), "payload"), ""))]
    if envelope.event in ("update", "status.update"):
        return _read_status(payload.encode() if isinstance(payload, str) else msgspec.json.encode(payload))
    if envelope.event:
        return ["other"]
    if envelope.ancestors is None and envelope.descendants is None:
        return _read_status(value)
    return each_of([*(envelope.ancestors or ()), *(envelope.descendants or ())], _read_status) or ["other"]


def _read_status(value: bytes | Raw) -> list[Item]:
    status = _decode_status(value)
    if {"private", "direct"} & {status.visibility, status.reblog and status.reblog.visibility}:
        return ["private"]
    post = _post_of(status)
    if not status.reblog:
        return [Loose(post)]
    original = _post_of(status.reblog)
    post.parent_id, post.text, post.mentions = original.id, "", ()
    return [Loose(original), Loose(post)]


def _post_of(status: _Status) -> Post:
    account, parent_id = status.account, status.in_reply_to_id
    body = unescape(_TAG.sub("", _LINE_BREAK.sub("\n", status.content or ""))).strip()
    return Post(
        checked_id(status.id, "id"),
        "",
        epoch_s(status.created_at, "created_at"),
        "\n".join(filter(None, (status.spoiler_text, body))),
        checked_id(parent_id, "in_reply_to_id") if parent_id else None,
        checked_id(account.id, "account.id"),
        known(account.followers_count),
        known(account.following_count),
        known(account.statuses_count),
        has_media=bool(status.media_attachments),
        mentions=tuple(checked_id(each.id, "mentions") for each in status.mentions),
        language=status.language,
        edited_at=epoch_s(status.edited_at, "edited_at") if status.edited_at else None,
    )
