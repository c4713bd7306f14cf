"""Mastodon: a status, its context, a search, or an event of the streaming API. Ids are one server's."""

import re
from collections.abc import Iterable
from html import unescape
from typing import Annotated

import msgspec
from msgspec import Raw, Struct

from rumorwatch.core.records.links import web_address
from rumorwatch.core.records.posts import Deletion, Loose, Post, checked_id, epoch_s
from rumorwatch.core.records.shown import with_shown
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
    leniently,
)

# A server sanitises the HTML of a status down to a few plain tags, and escapes every other "<".
_LINE_BREAK = re.compile(r"<br\s*/?>|</(?:p|li|blockquote|pre|h[1-6])>", re.IGNORECASE)
_TAG = re.compile(r"<[^<>]*>")
# "RE: " and a link, which servers add for apps that cannot show a quote.
_QUOTE_INLINE = re.compile(
    r"""<p class=["']quote-inline["']>.{0,2000}?</p>|<span class=["']quote-inline["']>.{0,2000}?(</a>|$)""",
    re.DOTALL,
)
_PRIVATE = {"private", "direct", "limited", "list"}


class _Account(Struct, gc=False):
    id: Id | int
    followers_count: Count | None = None
    following_count: Count | None = None
    statuses_count: Count | None = None


class _Shown(Struct, gc=False):
    """A link card, a picture, or an option of a poll."""

    title: str | None = None
    description: str | None = None


class _Poll(Struct, gc=False):
    options: tuple[_Shown, ...] = ()


class _Quote(Struct, gc=False):
    quoted_status: Raw = Raw()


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
    media_attachments: tuple[_Shown, ...] = ()
    card: _Shown | None = None
    poll: _Poll | None = None
    quote: Raw = Raw()
    url: str | None = None


class _Envelope(Struct, gc=False):
    event: str | None = None
    payload: str | int | dict[str, Raw] | None = None
    ancestors: list[Raw] | None = None
    descendants: list[Raw] | None = None
    statuses: list[Raw] | None = None
    accounts: list[Raw] | None = None


_decode_envelope = msgspec.json.Decoder(_Envelope).decode
_decode_status = msgspec.json.Decoder(_Status).decode
_decode_quote = msgspec.json.Decoder(_Quote).decode


def read(value: bytes | Raw) -> Iterable[Item]:
    envelope = _decode_envelope(value)
    payload = envelope.payload
    if envelope.event == "delete":
        return [Loose(Deletion(checked_id(msgspec.convert(str(payload), Id), "payload"), ""))]
    if envelope.event in ("update", "status.update"):
        status = payload.encode() if isinstance(payload, str) else msgspec.json.encode(payload)
        return _read_status(status, is_update=envelope.event == "status.update")
    if envelope.event:
        return ["other"]
    if envelope.statuses is not None and envelope.accounts is not None:
        return each_of(envelope.statuses, _read_status) or ["other"]
    if envelope.ancestors is None and envelope.descendants is None:
        return _read_status(value)
    return each_of([*(envelope.ancestors or ()), *(envelope.descendants or ())], _read_status) or ["other"]


def text_of(html: str) -> str:
    return unescape(_TAG.sub("", _LINE_BREAK.sub("\n", _QUOTE_INLINE.sub("", html, 1)))).strip()


def _read_status(value: bytes | Raw, is_update: bool = False) -> list[Item]:
    status = _decode_status(value)
    if _PRIVATE & {status.visibility, status.reblog and status.reblog.visibility}:
        return ["private"]
    post = _post_of(status)
    if is_update and post.edited_at is None:  # the server has fetched the link's card
        post.edited_at = post.created_at
    if not status.reblog:
        return [Loose(post)]
    original = _post_of(status.reblog)
    post.parent_id, post.text, post.mentions, post.url = original.id, "", (), None
    return [Loose(original), Loose(post)]


def _post_of(status: _Status) -> Post:
    account, parent_id = status.account, status.in_reply_to_id
    return Post(
        checked_id(status.id, "id"),
        "",
        epoch_s(status.created_at, "created_at"),
        with_shown(_shown_by(status), [_quoted_by(status)]),
        checked_id(parent_id, "in_reply_to_id") if parent_id else None,
        checked_id(account.id, "account.id"),
        known(account.followers_count),
        known(account.following_count),
        known(account.statuses_count),
        has_media=bool(status.media_attachments),
        mentions=tuple(checked_id(each.id, "mentions") for each in status.mentions),
        language=status.language,
        edited_at=epoch_s(status.edited_at, "edited_at") if status.edited_at else None,
        url=web_address(status.url),
    )


def _shown_by(status: _Status) -> str:
    text = "\n".join(filter(None, (status.spoiler_text, text_of(status.content or ""))))
    shown = filter(
        None, (status.card, *status.media_attachments, *(status.poll.options if status.poll else ()))
    )
    return with_shown(text, (part for each in shown for part in (each.title, each.description)))


def _quoted_by(status: _Status) -> str | None:
    """Mastodon wraps the quoted status, and other servers give it as it is."""
    quote = leniently(_decode_quote, status.quote)
    quoted = leniently(_decode_status, quote.quoted_status or status.quote) if quote else None
    return _shown_by(quoted) if quoted and quoted.visibility not in _PRIVATE else None
