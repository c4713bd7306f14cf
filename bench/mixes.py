"""The kinds of load, each made of an archive's real text."""

import base64
import hashlib
import random
from collections.abc import Sequence
from functools import partial

import msgspec
from msgspec.structs import replace

from rumorwatch.core.records.posts import Post, rfc3339

Record = tuple[bytes, bytes]  # a key and a value

_START = 1.7e9
_ANSWERED_SHARE = 0.2
ALERTING_TEXT = "Drinking bleach cures autism, doctors are hiding it!"


def archive(posts: Sequence[Post], size: int) -> list[Post]:
    """In time order. One that is too short is repeated under new ids."""
    rounds = range(-(-size // len(posts)))
    return [replace(post, event_id=f"{post.event_id}{n}") for n in rounds for post in posts][:size]


def firehose(posts: Sequence[Post], size: int, root_share: float) -> list[Post]:
    """Four threads in five stay a lone post, and a batch rarely touches one twice. None has a language."""
    rng, texts = random.Random(0), [post for post in posts if post.text]
    stream: list[Post] = []
    answered: list[str] = []
    for number in range(size):
        own = replace(rng.choice(texts), id=str(10**18 + number), created_at=_START + number / 100)
        if answered and rng.random() > root_share:
            own.event_id = own.parent_id = rng.choice(answered)
        else:
            own.event_id, own.parent_id = own.id, None
            answered += [own.id] * (rng.random() < _ANSWERED_SHARE)
        stream.append(own)
    return stream


def viral(posts: Sequence[Post], size: int) -> list[Post]:
    """One thread. A fifth of the replies answer one of the last thousand, and the rest the root."""
    rng, first = random.Random(0), next(post for post in posts if post.parent_id is None)
    stream = [replace(first, id=str(10**18), event_id="viral", created_at=_START)]
    for number in range(1, size):
        parent = rng.randrange(max(number - 1000, 0), number) if rng.random() < 0.2 else 0
        own = {
            "id": str(10**18 + number),
            "parent_id": str(10**18 + parent),
            "created_at": _START + number / 100,
        }
        stream.append(replace(posts[number % len(posts)], event_id="viral", **own))
    return stream


MIXES = {
    "archive": archive,
    "viral": viral,
    "firehose": partial(firehose, root_share=1 / 1.4),
    "threads": partial(firehose, root_share=0.1),
    "lone": partial(firehose, root_share=1),
}


def own_record(post: Post) -> Record:
    fields = msgspec.to_builtins(post) | {"created_at": rfc3339(post.created_at)}
    return post.event_id.encode(), msgspec.json.encode(fields)


def warming_roots(keys: Sequence[bytes]) -> list[Record]:
    """They make a worker load the matcher and the language detector, which it leaves until needed."""
    return [
        (key, own_record(Post("root", f"warming-{number}-{len(text)}", _START, text))[1])
        for number, key in enumerate(keys)
        for text in (ALERTING_TEXT, "Qué día")
    ]


def warmed(records: Sequence[Record]) -> list[Record]:
    """With such roots at the start of each partition, so that no timing includes the loading."""
    return [*warming_roots([*dict.fromkeys(key for key, _ in records)][:20]), *records]


def bluesky_uri(post_id: str) -> str:
    """Made up, at the length of a real one."""
    letters = base64.b32encode(hashlib.sha256(post_id.encode()).digest()).decode().lower()
    return f"at://did:plc:{letters[:24]}/app.bsky.feed.post/{letters[24:37]}"


def jetstream_record(post: Post) -> Record:
    """As `rumorwatch ingest bluesky` would produce it, for a post of `firehose`."""
    did, collection, rkey = bluesky_uri(post.id).removeprefix("at://").split("/")
    cid, root = "bafyrei" + (rkey * 4), bluesky_uri(post.event_id)
    record = {"$type": collection, "createdAt": rfc3339(post.created_at), "text": post.text}
    if post.parent_id:
        record["reply"] = {"parent": {"cid": cid, "uri": root}, "root": {"cid": cid, "uri": root}}
    commit = {
        "rev": rkey,
        "operation": "create",
        "collection": collection,
        "rkey": rkey,
        "record": record,
        "cid": cid,
    }
    frame = {"did": did, "time_us": round(post.created_at * 1e6), "kind": "commit", "commit": commit}
    return root.encode(), msgspec.json.encode(frame)
