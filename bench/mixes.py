"""The three kinds of load, each made of an archive's real text."""

import random
from collections.abc import Sequence

from msgspec.structs import replace

from rumorwatch.core.records.posts import Post

POSTS, LIVE_THREADS = 200_000, 100_000
_ANSWERED_SHARE, _REPLIES_A_THREAD = 0.2, 0.4


def archive(posts: Sequence[Post]) -> list[Post]:
    """In time order. One that is too short is repeated under new ids."""
    rounds = range(-(-POSTS // len(posts)))
    return [replace(post, event_id=f"{post.event_id}{n}") for n in rounds for post in posts][:POSTS]


def firehose(posts: Sequence[Post], threads: int = LIVE_THREADS) -> list[Post]:
    """Four threads in five are a lone post, and a batch rarely touches one twice. No language is declared."""
    rng, texts = random.Random(0), [post for post in posts if post.text]
    stream: list[Post] = []
    answered: list[str] = []
    for number in range(round(threads * (1 + _REPLIES_A_THREAD))):
        own = replace(rng.choice(texts), id=str(10**18 + number), created_at=1.7e9 + number / 100)
        if answered and rng.random() < _REPLIES_A_THREAD / (1 + _REPLIES_A_THREAD):
            own.event_id = own.parent_id = rng.choice(answered)
        else:
            own.event_id, own.parent_id = own.id, None
            answered += [own.id] * (rng.random() < _ANSWERED_SHARE)
        stream.append(own)
    return stream


def viral(posts: Sequence[Post], size: int = POSTS, start: int = 0) -> list[Post]:
    """One thread. A fifth of the replies answer one of the last thousand, and the rest the root."""
    rng, first = random.Random(start), next(post for post in posts if post.parent_id is None)
    stream = [replace(first, id=str(10**18), event_id="viral", created_at=1.7e9)] * (not start)
    for number in range(max(start, 1), start + size):
        parent = rng.randrange(max(number - 1000, 0), number) if rng.random() < 0.2 else 0
        own = {
            "id": str(10**18 + number),
            "parent_id": str(10**18 + parent),
            "created_at": 1.7e9 + number / 100,
        }
        stream.append(replace(posts[number % len(posts)], event_id="viral", **own))
    return stream


MIXES = {"archive": archive, "firehose": firehose, "viral": viral}
