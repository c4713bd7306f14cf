"""A tweet in the form of Twitter's API v1.1."""

from html import unescape
from typing import Annotated

import msgspec

from rumorwatch.core.posts import Post
from rumorwatch.replay.archive import Crawled
from rumorwatch.replay.readers.fields import Count, Id, Number, Text, api_time, known


class _User(msgspec.Struct, gc=False):
    id: Number | None = None
    id_str: Id | None = None
    followers_count: Count | None = None
    friends_count: Count | None = None
    statuses_count: Count | None = None
    verified: bool | None = None
    favourites_count: object = None


class _Mention(msgspec.Struct, gc=False):
    id: Number | None = None


class _Entities(msgspec.Struct, gc=False):
    user_mentions: Annotated[tuple[_Mention, ...], msgspec.Meta(max_length=1000)] = ()
    media: tuple[msgspec.Raw, ...] | None = None


class _Tweet(msgspec.Struct, gc=False):
    created_at: str
    id: Number | None = None
    id_str: Id | None = None
    text: Text = ""
    full_text: Text = ""
    in_reply_to_status_id: Number | None = None
    in_reply_to_status_id_str: Id | None = None
    user: _User | None = None
    entities: _Entities | None = None
    retweet_count: object = None  # any value: old exports have "100+", which must not cost the post
    favorite_count: object = None


class _Retweet(msgspec.Struct, gc=False):
    user: _User | None = None


_decode = msgspec.json.Decoder(_Tweet).decode
_decode_retweet = msgspec.json.Decoder(_Retweet).decode


def parse_tweet(data: bytes) -> Post:
    """The post has no event yet."""
    return _post_of(_decode(data))


def parse_crawled_tweet(data: bytes) -> tuple[Post, Crawled]:
    tweet = _decode(data)
    counts = tweet.retweet_count, tweet.favorite_count, tweet.user and tweet.user.favourites_count
    return _post_of(tweet), Crawled(*(n if isinstance(n, int) and 0 < n < 2**53 else 0 for n in counts))


def parse_retweeter(data: bytes) -> str | None:
    return _author_id(_decode_retweet(data).user)


def _post_of(tweet: _Tweet) -> Post:
    if (tweet_id := _either(tweet.id_str, tweet.id)) is None:
        raise ValueError("the tweet has no id")
    post = Post(
        tweet_id,
        "",
        api_time(tweet.created_at),
        unescape(tweet.full_text or tweet.text),
        _either(tweet.in_reply_to_status_id_str, tweet.in_reply_to_status_id),
    )
    if user := tweet.user:
        post.author_id = _author_id(user)
        post.author_followers = known(user.followers_count)
        post.author_following = known(user.friends_count)
        post.author_posts = known(user.statuses_count)
        post.author_verified = user.verified
    if entities := tweet.entities:
        post.has_media = bool(entities.media)
        post.mentions = tuple(str(user.id) for user in entities.user_mentions if user.id is not None)
    return post


def _author_id(user: _User | None) -> str | None:
    return _either(user.id_str, user.id) if user else None


def _either(text: str | None, number: int | None) -> str | None:
    """The string form wins: tools that pass JSON through floats round the number."""
    return text or (None if number is None else str(number))
