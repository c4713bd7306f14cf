"""X's API v2: a page, a line of a stream, a tweet as twarc flattens it, or a compliance event."""

from collections.abc import Iterable, Iterator, Mapping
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
    Text,
    each_of,
    known,
    snowflake_time,
)
from rumorwatch.worker.formats.x_v1 import as_version

# The other kinds of compliance event, which hide a post for a time or concern an account.
NOTICES = frozenset(
    "tweet_edit withheld drop undrop scrub_geo user_delete user_undelete user_protect user_unprotect "  # noqa: SIM905
    "user_suspend user_unsuspend user_withheld user_profile_modification".split()
)


class _Metrics(Struct, gc=False):
    followers_count: Count | None = None
    following_count: Count | None = None
    tweet_count: Count | None = None


class _User(Struct, gc=False):
    id: Id | None = None
    verified: bool | None = None
    public_metrics: _Metrics | None = None


class _Entities(Struct, gc=False):
    mentions: Annotated[tuple[_User, ...], FEW] = ()


class _Attachments(Struct, gc=False):
    media_keys: tuple[Raw, ...] = ()


class _LongText(Struct, gc=False):
    text: Text


class _Tweet(Struct, gc=False):
    id: Id
    type: str = ""  # as a reference
    text: Text | None = None  # a reference has none unless it is flattened
    created_at: Moment | None = None
    author_id: Id | None = None
    author: _User | None = None
    conversation_id: Id | None = None
    referenced_tweets: "tuple[_Tweet, ...]" = ()
    edit_history_tweet_ids: tuple[Id, ...] = ()
    note_tweet: _LongText | None = None
    entities: _Entities | None = None
    attachments: _Attachments | None = None
    lang: Language | None = None


class _Includes(Struct, gc=False):
    users: tuple[_User, ...] = ()
    tweets: tuple[Raw, ...] = ()


class _Deleted(Struct, gc=False):
    tweet: _Tweet
    event_at: Moment | None = None


class _Response(Struct, gc=False):
    data: list[Raw] | dict[str, Raw] | None = None
    includes: _Includes | None = None
    id: Id | None = None  # on a flattened tweet, or a line of a batch compliance job
    action: str | None = None
    errors: object = None
    meta: object = None


_decode_response = msgspec.json.Decoder(_Response).decode
_decode_tweet = msgspec.json.Decoder(_Tweet).decode


def read(value: bytes | Raw) -> Iterable[Item]:
    response = _decode_response(value)
    data, includes = response.data, response.includes or _Includes()
    if response.id and response.action:
        return [Loose(Deletion(response.id, "")) if response.action == "delete" else "other"]
    if data is None:
        is_notice = not response.id and (response.errors or response.meta)
        return ["other"] if is_notice else _read_tweet(_decode_tweet(value), {}, {})
    if isinstance(data, dict):
        if "delete" in data:
            deleted = msgspec.json.decode(data["delete"], type=_Deleted)
            return [
                Loose(
                    Deletion(
                        deleted.tweet.id,
                        "",
                        epoch_s(deleted.event_at, "event_at") if deleted.event_at else None,
                    )
                )
            ]
        if "id" not in data and NOTICES.intersection(data):
            return ["other"]
        data = [Raw(msgspec.json.encode(data))]
    users = {user.id: user for user in includes.users}
    included = {}
    for raw in includes.tweets:
        try:
            tweet = _decode_tweet(raw)
        except msgspec.ValidationError:
            continue  # only context: the tweets that refer to it can do without
        included[tweet.id] = tweet
    return each_of(data, lambda raw: list(_read_tweet(_decode_tweet(raw), users, included))) or ["other"]


def _read_tweet(
    tweet: _Tweet, users: Mapping[str | None, _User], included: Mapping[str, _Tweet]
) -> Iterator[Item]:
    """The tweet that it answers or retweets comes first, if the record has that too."""
    own, parent = _loose(tweet, users), _parent(tweet)
    if parent and (parent := included.get(parent.id, parent)).text is not None:
        yield _loose(parent, users)
    yield own


def _parent(tweet: _Tweet) -> _Tweet | None:
    return next((each for each in tweet.referenced_tweets if each.type in ("retweeted", "replied_to")), None)


def _loose(tweet: _Tweet, users: Mapping[str | None, _User]) -> Loose:
    if tweet.text is None:
        raise ValueError("the tweet has no `text`")
    at = epoch_s(tweet.created_at, "created_at") if tweet.created_at else snowflake_time(tweet.id)
    text = unescape(tweet.note_tweet.text if tweet.note_tweet else tweet.text)
    post = Post(checked_id(tweet.id, "id"), "", at, text, author_id=tweet.author_id, language=tweet.lang)
    post.has_media = bool(tweet.attachments and tweet.attachments.media_keys)
    versions, parent = tweet.edit_history_tweet_ids, _parent(tweet)
    if parent and parent.type == "retweeted":  # its `conversation_id` is its own id
        post.parent_id, post.text = parent.id, ""
    else:
        if tweet.conversation_id and tweet.conversation_id not in (tweet.id, *versions):
            post.event_id = checked_id(tweet.conversation_id, "conversation_id")
        post.parent_id = parent.id if parent else post.event_id or None
        post.mentions = (
            tuple(each.id for each in tweet.entities.mentions if each.id) if tweet.entities else ()
        )
    if (user := tweet.author or users.get(tweet.author_id)) and (metrics := user.public_metrics):
        post.author_followers = known(metrics.followers_count)
        post.author_following = known(metrics.following_count)
        post.author_posts = known(metrics.tweet_count)
        post.author_verified = user.verified
    return as_version(post, versions[0] if versions else None)
