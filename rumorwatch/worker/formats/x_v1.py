"""X's API v1.1: a tweet, a page of search results, or a message of a stream."""

from collections.abc import Iterable, Iterator
from html import unescape
from typing import Annotated

import msgspec
from msgspec import Raw, Struct

from rumorwatch.core.records.posts import Deletion, Loose, Post
from rumorwatch.worker.formats.fields import (
    FEW,
    Count,
    Id,
    Item,
    Language,
    Number,
    Text,
    api_time,
    each_of,
    known,
    snowflake_time,
)

NOTICES = ("limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning")


class Named(Struct, gc=False):
    id: Number | None = None
    id_str: Id | None = None

    @property
    def exact_id(self) -> str | None:
        return _either(self.id_str, self.id)


class _User(Named, gc=False):
    followers_count: Count | None = None
    friends_count: Count | None = None
    statuses_count: Count | None = None
    verified: bool | None = None
    favourites_count: object = None


class _Entities(Struct, gc=False):
    user_mentions: Annotated[tuple[Named, ...], FEW] = ()
    media: tuple[Raw, ...] | None = None


class _Extension(Struct, gc=False):
    full_text: Text
    entities: _Entities | None = None


class _History(Struct, gc=False):
    initial_tweet_id: Id


class Tweet(Named, kw_only=True, gc=False):
    created_at: str
    text: Text = ""
    full_text: Text = ""
    in_reply_to_status_id: Number | None = None
    in_reply_to_status_id_str: Id | None = None
    user: _User | None = None
    entities: _Entities | None = None
    extended_tweet: _Extension | None = None
    retweeted_status: Raw = Raw(b"null")
    edit_history: _History | None = None
    lang: Language | None = None
    retweet_count: object = None  # any value: old exports have "100+", which must not cost the post
    favorite_count: object = None


class _Deleted(Struct, gc=False):
    status: Named | None = None  # a like can be deleted too
    timestamp_ms: Annotated[int, msgspec.Meta(ge=0, lt=10**13)] | None = None


_Message = msgspec.defstruct(
    "_Message",
    [("delete", _Deleted | None, None), ("statuses", list[Raw] | None, None)]
    + [(name, object, None) for name in NOTICES],
)
decode_tweet = msgspec.json.Decoder(Tweet).decode
_decode_message = msgspec.json.Decoder(_Message, strict=False).decode
_decode_original = msgspec.json.Decoder(Tweet | None).decode


def read(value: bytes | Raw) -> Iterable[Item]:
    message = msgspec.structs.asdict(_decode_message(value))
    if message["statuses"] is not None:
        return each_of(message["statuses"], _read_tweet) or ["other"]
    if (deleted := message["delete"]) and deleted.status and (tweet_id := deleted.status.exact_id):
        return [Loose(Deletion(tweet_id, "", deleted.timestamp_ms and deleted.timestamp_ms / 1000))]
    return ["other"] if any(message.values()) else _read_tweet(value)


def post_of(tweet: Tweet) -> Post:
    """As the tweet stands, with no event. The data sets share this."""
    if (tweet_id := tweet.exact_id) is None:
        raise ValueError("the tweet has no id")
    extension = tweet.extended_tweet
    post = Post(
        tweet_id,
        "",
        api_time(tweet.created_at),
        unescape(extension.full_text if extension else tweet.full_text or tweet.text),
        _either(tweet.in_reply_to_status_id_str, tweet.in_reply_to_status_id),
    )
    if user := tweet.user:
        post.author_id = user.exact_id
        post.author_followers = known(user.followers_count)
        post.author_following = known(user.friends_count)
        post.author_posts = known(user.statuses_count)
        post.author_verified = user.verified
    if entities := (extension and extension.entities) or tweet.entities:
        post.has_media = bool(entities.media)
        post.mentions = tuple(id_ for user in entities.user_mentions if (id_ := user.exact_id))
    return post


def as_version(post: Post, first_id: str | None) -> Loose:
    """X gives each edit a new id. The post keeps its first, and the time that this one tells."""
    if not first_id or first_id == post.id:
        return Loose(post)
    version_id, post.id = post.id, first_id
    post.edited_at, post.created_at = post.created_at, snowflake_time(first_id) // 1
    return Loose(post, version_id)


def _read_tweet(value: bytes | Raw) -> Iterator[Item]:
    tweet = decode_tweet(value)
    own = _loose(tweet)
    if (original := _decode_original(tweet.retweeted_status)) and isinstance(own.entry, Post):
        yield (first := _loose(original))
        own.entry.parent_id, own.entry.text, own.entry.mentions = first.entry.id, "", ()
    yield own


def _loose(tweet: Tweet) -> Loose:
    post = post_of(tweet)
    post.language = tweet.lang
    return as_version(post, tweet.edit_history.initial_tweet_id if tweet.edit_history else None)


def _either(text: str | None, number: int | None) -> str | None:
    """The string form wins: tools that pass JSON through floats round the number."""
    return text or (None if number is None else str(number))
