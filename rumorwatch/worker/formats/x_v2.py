"""X's API v2: a page, a line of a stream, or a tweet as twarc flattens it.

X has renamed "tweet" to "post" in its fields, and either name may come.
"""

from collections.abc import Iterable, Iterator
from html import unescape
from typing import Annotated

import msgspec
from msgspec import Raw, Struct

from rumorwatch.core.records.posts import Loose, Post, checked_id, epoch_s
from rumorwatch.core.records.shown import with_shown
from rumorwatch.worker.formats import x_compliance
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
    leniently,
    snowflake_time,
)
from rumorwatch.worker.formats.x_v1 import Card, address_of, as_version

REPOSTED = ("retweeted", "reposted")


class _Metrics(Struct, gc=False):
    followers_count: Count | None = None
    following_count: Count | None = None
    tweet_count: Count | None = None
    post_count: Count | None = None


class _User(Struct, gc=False):
    id: Id | None = None
    verified: bool | None = None
    public_metrics: _Metrics | None = None


class _Entities(Struct, gc=False):
    mentions: Annotated[tuple[_User, ...], FEW] = ()
    urls: Annotated[tuple[Card, ...], FEW] = ()


class _Media(Struct, gc=False):
    media_key: str | None = None
    alt_text: str | None = None


class _Attachments(Struct, gc=False):
    media_keys: Annotated[tuple[str | _Media, ...], FEW] = ()  # 4CAT expands them in place
    media: Annotated[tuple[_Media, ...], FEW] = ()  # and twarc here


class _LongText(Struct, gc=False):
    text: Text
    entities: _Entities | None = None


class _Tweet(Struct, gc=False):
    id: Id
    type: str = ""  # as a reference
    text: Text | None = None  # a reference has none unless it is flattened
    created_at: Moment | None = None
    author_id: Id | None = None
    author: _User | None = None
    author_user: _User | None = None  # 4CAT's name
    conversation_id: Id | None = None
    referenced_tweets: "tuple[_Tweet, ...] | None" = None
    referenced_posts: "tuple[_Tweet, ...] | None" = None
    edit_history_tweet_ids: tuple[Id, ...] = ()
    edit_history_post_ids: tuple[Id, ...] = ()
    note_tweet: _LongText | None = None
    note_post: _LongText | None = None
    article: Card | None = None
    entities: _Entities | None = None
    attachments: _Attachments | None = None
    media_metadata: Annotated[tuple[_Media, ...], FEW] = ()
    lang: Language | None = None

    def reference(self, *types: str) -> "_Tweet | None":
        references = self.referenced_posts or self.referenced_tweets or ()
        return next((each for each in references if each.type in types), None)


class _Includes(Struct, gc=False):
    users: tuple[_User, ...] = ()
    media: tuple[_Media, ...] = ()
    tweets: tuple[Raw, ...] = ()
    posts: tuple[Raw, ...] = ()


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
    data, page = response.data, _Page(response.includes or _Includes())
    if response.id and response.action:
        return x_compliance.read_batch_result(value)
    if data is None:
        is_notice = not response.id and (response.errors or response.meta)
        return ["other"] if is_notice else page.read_tweet(value)
    if isinstance(data, dict):
        if "id" not in data and x_compliance.EVENTS.intersection(data):
            return x_compliance.read_event(data)
        data = [Raw(msgspec.json.encode(data))]
    return each_of(data, page.read_tweet) or ["other"]


class _Page:
    def __init__(self, includes: _Includes) -> None:
        self._users = {user.id: user for user in includes.users}
        self._media = {media.media_key: media for media in includes.media}
        # These are only context: the tweets that refer to a bad one can do without.
        included = (leniently(_decode_tweet, raw) for raw in includes.posts or includes.tweets)
        self._tweets = {tweet.id: tweet for tweet in included if tweet}

    def read_tweet(self, value: bytes | Raw) -> list[Item]:
        """The tweet that it answers or retweets comes first, if the record has that too."""
        tweet = _decode_tweet(value)
        own, parent = self._loose(tweet), self._whole(tweet.reference("replied_to", *REPOSTED))
        return [self._loose(parent), own] if parent else [own]

    def _whole(self, reference: _Tweet | None) -> _Tweet | None:
        tweet = reference and self._tweets.get(reference.id, reference)
        return tweet if tweet and tweet.text is not None else None

    def _loose(self, tweet: _Tweet) -> Loose:
        if tweet.text is None:
            raise ValueError("the tweet has no `text`")
        at = epoch_s(tweet.created_at, "created_at") if tweet.created_at else snowflake_time(tweet.id)
        post = Post(checked_id(tweet.id, "id"), "", at, "", author_id=tweet.author_id, language=tweet.lang)
        post.has_media = bool(tweet.attachments and tweet.attachments.media_keys)
        versions = tweet.edit_history_post_ids or tweet.edit_history_tweet_ids
        if original := tweet.reference(*REPOSTED):  # its `conversation_id` is its own id
            post.parent_id = original.id
        else:
            if tweet.conversation_id and tweet.conversation_id not in (tweet.id, *versions):
                post.event_id = checked_id(tweet.conversation_id, "conversation_id")
            parent, quoted = tweet.reference("replied_to"), self._whole(tweet.reference("quoted"))
            post.parent_id = parent.id if parent else post.event_id or None
            post.text = with_shown(self._text_of(tweet), [self._text_of(quoted) if quoted else None])
            post.mentions = tuple(each.id for each in _entities_of(tweet).mentions if each.id)
            post.url = address_of(tweet.id)
        if user := tweet.author or tweet.author_user or self._users.get(tweet.author_id):
            metrics = user.public_metrics or _Metrics()
            post.author_followers = known(metrics.followers_count)
            post.author_following = known(metrics.following_count)
            post.author_posts = known(
                metrics.tweet_count if metrics.post_count is None else metrics.post_count
            )
            post.author_verified = user.verified
        return as_version(post, versions[0] if versions else None)

    def _text_of(self, tweet: _Tweet) -> str:
        note = tweet.note_post or tweet.note_tweet
        text = unescape(note.text if note else tweet.text or "")
        has_more = note or tweet.entities or tweet.attachments or tweet.article or tweet.media_metadata
        return with_shown(text, self._shown_by(tweet)) if has_more else text

    def _shown_by(self, tweet: _Tweet) -> Iterator[str | None]:
        for card in filter(
            None, (tweet.article, *_entities_of(tweet).urls, *(tweet.entities or _Entities()).urls)
        ):
            yield from (card.title, card.description)
        attachments = tweet.attachments or _Attachments()
        for each in (*attachments.media_keys, *attachments.media, *tweet.media_metadata):
            media = self._media.get(each) if isinstance(each, str) else each
            yield media.alt_text if media else None


def _entities_of(tweet: _Tweet) -> _Entities:
    note = tweet.note_post or tweet.note_tweet
    return (note.entities if note else None) or tweet.entities or _Entities()
