"""Telegram Desktop's JSON export, of one chat or of a whole account. A post's id is CHAT/MESSAGE."""

from collections.abc import Iterable
from typing import Annotated

import msgspec
from msgspec import Meta, Raw, Struct

from rumorwatch.core.records.posts import Loose, Post
from rumorwatch.core.records.shown import with_shown
from rumorwatch.worker.formats.fields import Epoch, Item, Name, Text, each_of
from rumorwatch.worker.formats.times import Clock

_Number = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
_Peer = Annotated[str, Meta(max_length=40)] | _Number  # such as "user7" or "channel7"


class _Span(Struct, gc=False):
    text: str = ""
    user_id: _Number | None = None


class _Poll(Struct, gc=False):
    question: str | None = None
    answers: tuple[_Span, ...] = ()


class _Message(Struct, gc=False):
    id: _Number
    type: str = "message"
    date: str = ""  # in the zone of the computer that made the export
    date_unixtime: Epoch | None = None
    edited_unixtime: Epoch | None = None
    from_id: Name | _Number | None = None
    reply_to_message_id: _Number | None = None
    reply_to_peer_id: _Peer | None = None
    text: str | list[str | _Span] = ""
    poll: _Poll | None = None
    photo: str | None = None
    media_type: str | None = None


class _Chat(Struct, gc=False):
    id: _Number
    messages: list[Raw]
    type: str = ""


class _Chats(Struct, gc=False):
    chats: list[_Chat] = msgspec.field(name="list")


class _Account(Struct, gc=False):
    chats: _Chats | None = None
    left_chats: _Chats | None = None


_decode_account = msgspec.json.Decoder(_Account).decode
_decode_chat = msgspec.json.Decoder(_Chat, strict=False).decode
_decode_message = msgspec.json.Decoder(_Message, strict=False).decode  # epochs are quoted


def read(value: bytes | Raw, clock: Clock) -> Iterable[Item]:
    account = _decode_account(value)
    if not (account.chats or account.left_chats):
        return _read_chat(_decode_chat(value), clock) or ["other"]
    items: list[Item] = []
    for chat in (chat for each in (account.chats, account.left_chats) if each for chat in each.chats):
        is_shared = chat.type.endswith(("group", "channel"))
        items += _read_chat(chat, clock) if is_shared else ["private"] * len(chat.messages)
    return items or ["other"]


def _read_chat(chat: _Chat, clock: Clock) -> list[Item]:
    notices: set[int] = set()

    def read_message(raw: Raw) -> list[Item]:
        message = _decode_message(raw)
        if message.type in ("service", "unsupported"):
            notices.add(message.id)
            return ["other"]
        if message.reply_to_message_id in notices and not message.reply_to_peer_id:
            message.reply_to_message_id = None  # in a forum, every post answers the opening of its topic
        return [Loose(_post_of(message, chat, clock))]

    return each_of(chat.messages, read_message)


def _post_of(message: _Message, chat: _Chat, clock: Clock) -> Post:
    spans = [message.text] if isinstance(message.text, str) else message.text
    text = msgspec.convert("".join(each if isinstance(each, str) else each.text for each in spans), Text)
    if poll := message.poll:
        text = with_shown(text, [poll.question, *(answer.text for answer in poll.answers)])
    at = clock.read(message.date, "date") if message.date_unixtime is None else message.date_unixtime
    post = Post(f"{chat.id}/{message.id}", "", at, text, edited_at=message.edited_unixtime or None)
    if message.reply_to_message_id:
        peer = str(message.reply_to_peer_id or chat.id).lstrip("abcdefghijklmnopqrstuvwxyz")
        post.parent_id = f"{peer}/{message.reply_to_message_id}"
    post.author_id = str(message.from_id) if message.from_id else None
    post.has_media = bool(message.photo or message.media_type)
    post.mentions = tuple(
        f"user{each.user_id}" for each in spans[:1000] if isinstance(each, _Span) and each.user_id
    )
    if chat.type.endswith(("supergroup", "channel")):
        post.url = f"https://t.me/c/{post.id}"
    return post
