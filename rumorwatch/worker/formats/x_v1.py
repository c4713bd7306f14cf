"""X's API v1.1: a tweet, a page of search results, a message of a stream, or an entry of X's archive."""

import re
from collections.abc import Iterable
from html import unescape
from typing import Annotated

import msgspec
from msgspec import Raw, Struct

from rumorwatch.core.records.posts import Loose, Post
from rumorwatch.core.records.shown import with_shown
from rumorwatch.worker.formats import x_compliance
from rumorwatch.worker.formats.fields import (
    FEW,
    Count,
    Id,
    Item,
    Language,
    Named,
    Number,
    Text,
    api_time,
    each_of,
    either_id,
    known,
    leniently,
    snowflake_time,
)

NOTICES = x_compliance.EVENTS | {"limit", "disconnect", "warning"}
RETWEET_START = re.compile(r"RT @\w{1,50}:? ")


class Card(Struct, gc=False):
    title: str | None = None
    description: str | None = None


class _Link(Struct, gc=False):
    unwound: Card | None = None


class _Picture(Struct, gc=False):
    ext_alt_text: str | None = None
    description: str | None = None


class _Shown(Struct, gc=False):
    urls: tuple[_Link, ...] = ()
    media: tuple[_Picture, ...] = ()


class _First(Struct, rename="camel", gc=False):
    initial_tweet_id: Id | None = None
    edit: "_First | None" = None


class _Rest(Struct, gc=False):
    """What the data sets, and so the models' training, pass over."""

    entities: _Shown | None = None
    extended_entities: _Shown | None = None
    extended_tweet: "_Rest | None" = None
    quoted_status: Raw = Raw()
    edit_info: _First | None = None  # in X's archive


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


decode_tweet = msgspec.json.Decoder(Tweet).decode
_decode_archived = msgspec.json.Decoder(Tweet, strict=False).decode  # it quotes its numbers
_decode_keys = msgspec.json.Decoder(dict[str, Raw]).decode
_decode_tweets = msgspec.json.Decoder(list[Raw]).decode
_decode_rest = msgspec.json.Decoder(_Rest).decode


def read(value: bytes | Raw) -> Iterable[Item]:
    message = _decode_keys(value)
    if "statuses" in message:
        return each_of(_decode_tweets(message["statuses"]), _read_tweet) or ["other"]
    if len(message) == 1 and "tweet" in message:
        own = _loose(message["tweet"], tweet := _decode_archived(message["tweet"]))
        return ["unplaced" if RETWEET_START.match(tweet.full_text) else own]
    if "created_at" not in message and NOTICES.intersection(message):
        return x_compliance.read_event(message)
    return _read_tweet(value)


def address_of(tweet_id: str) -> str | None:
    return f"https://x.com/i/status/{tweet_id}" if tweet_id.isdecimal() else None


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
        either_id(tweet.in_reply_to_status_id_str, tweet.in_reply_to_status_id),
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


def _read_tweet(value: bytes | Raw) -> list[Item]:
    tweet = decode_tweet(value)
    own, retweeted = _loose(value, tweet), tweet.retweeted_status
    if bytes(retweeted) == b"null" or not isinstance(own.entry, Post):
        return [own]
    first, repost = _loose(retweeted, decode_tweet(retweeted)), own.entry
    repost.parent_id, repost.text, repost.mentions, repost.url = first.entry.id, "", (), None
    return [first, own]


def _loose(value: bytes | Raw, tweet: Tweet) -> Loose:
    post, rest = post_of(tweet), leniently(_decode_rest, Raw(value)) or _Rest()
    post.language, post.url = tweet.lang, address_of(post.id)
    post.text = _with_shown(post.text, rest)
    if quoted := leniently(lambda raw: post_of(decode_tweet(raw)), rest.quoted_status):
        around = leniently(_decode_rest, rest.quoted_status) or _Rest()
        post.text = with_shown(post.text, [_with_shown(quoted.text, around)])
    history = tweet.edit_history or (rest.edit_info and rest.edit_info.edit)
    return as_version(post, history.initial_tweet_id if history else None)


def _with_shown(text: str, rest: _Rest) -> str:
    rest = rest.extended_tweet or rest
    for shown in filter(None, (rest.entities, rest.extended_entities)):
        cards = [link.unwound for link in shown.urls if link.unwound]
        text = with_shown(text, [part for card in cards for part in (card.title, card.description)])
        text = with_shown(text, [picture.ext_alt_text or picture.description for picture in shown.media])
    return text
