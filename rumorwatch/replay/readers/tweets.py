"""The tweets of the data sets, which are in the form of X's API v1.1."""

import msgspec

from rumorwatch.core.records.posts import Post
from rumorwatch.replay.archive import Crawled
from rumorwatch.worker.formats.fields import Named
from rumorwatch.worker.formats.x_v1 import decode_tweet, post_of


class _Retweet(msgspec.Struct, gc=False):
    user: Named | None = None


_decode_retweet = msgspec.json.Decoder(_Retweet).decode


def parse_tweet(data: bytes) -> Post:
    """The post has no event yet."""
    return post_of(decode_tweet(data))


def parse_crawled_tweet(data: bytes) -> tuple[Post, Crawled]:
    tweet = decode_tweet(data)
    counts = tweet.retweet_count, tweet.favorite_count, tweet.user and tweet.user.favourites_count
    return post_of(tweet), Crawled(*(n if isinstance(n, int) and 0 < n < 2**53 else 0 for n in counts))


def parse_retweeter(data: bytes) -> str:
    """The author's id, or "" if the retweet names none."""
    user = _decode_retweet(data).user
    return (user.exact_id if user else None) or ""
