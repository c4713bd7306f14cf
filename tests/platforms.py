"""One made-up thread as each platform sends it: a root, a reply, a reply to that, and a repost."""

import json
from datetime import UTC, datetime

from rumorwatch.core.records.posts import Loose
from rumorwatch.worker.formats import Dialect
from tests.made_up import START

ROOT_TEXT, EDITED_TEXT = "The ferry & the bridge are closed", "The ferry & the bridge are open"
TEXTS = [ROOT_TEXT, "Is that confirmed?", "No, it is false", ""]
PARENTS = [None, 0, 1, 0]
TIMES = [START + 60 * n for n in range(4)]
EDITED_AT = START + 600
SUBMISSION = {"id": "s0", "title": "It sank", "selftext": "", "created_utc": START}
COMMENT = {"id": "c1", "link_id": "t3_s0", "parent_id": "t3_s0", "body": "Source?", "created_utc": START}


def iso(at):
    return datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%dT%H:%M:%S.000Z")


def snowflake(at):
    return str(int(at * 1000 - 1_288_834_974_657) << 22)


def escaped(text):
    return text.replace("&", "&amp;")


def uri(n):
    return f"at://did:plc:user{n}/app.bsky.feed.{'repost' if n == 3 else 'post'}/key{n}"


def jetstream(n, operation="create", at=None, **record):
    commit = {"rev": "r", "operation": operation, "collection": uri(n).split("/")[3], "rkey": f"key{n}"}
    if operation != "delete":
        commit["record"] = {"createdAt": iso(TIMES[n]), **record}
    return {
        "did": f"did:plc:user{n}",
        "time_us": int((at or TIMES[n] + 1) * 1e6),
        "kind": "commit",
        "commit": commit,
    }


def account(status):
    """Of the root's author."""
    state = {"active": False, "status": status} if status else {"active": True}
    return {"did": "did:plc:user0", "time_us": int(START + 900) * 10**6, "kind": "account", "account": state}


def bluesky():
    def reply(n):
        return jetstream(
            n, text=TEXTS[n], reply={"root": {"uri": uri(0)}, "parent": {"uri": uri(PARENTS[n])}}
        )

    like = jetstream(1, subject={"uri": uri(0)})
    like["commit"]["collection"] = "app.bsky.feed.like"
    thread = [
        jetstream(0, text=ROOT_TEXT, langs=["en"]),
        reply(1),
        reply(2),
        jetstream(3, subject={"uri": uri(0)}),
    ]
    return (
        thread,
        jetstream(0, "update", EDITED_AT, text=EDITED_TEXT, langs=["en"]),
        jetstream(2, "delete", START + 900),
        like,
    )


def x_v1():
    def tweet(n, at=None, **more):
        at, parent = at or TIMES[n], None if PARENTS[n] is None or n == 3 else snowflake(TIMES[PARENTS[n]])
        return {
            "created_at": datetime.fromtimestamp(at, UTC).strftime("%a %b %d %H:%M:%S +0000 %Y"),
            "id": int(snowflake(at)),
            "id_str": snowflake(at),
            "text": escaped(TEXTS[n]),
            "in_reply_to_status_id_str": parent,
            "user": {"id_str": str(n), "followers_count": 10, "friends_count": 5, "statuses_count": 3},
            "lang": "en",
        } | more

    long_root = tweet(0, text="The ferry…", extended_tweet={"full_text": escaped(ROOT_TEXT)})
    thread = [long_root, tweet(1), tweet(2), tweet(3, text="RT @a: The ferry", retweeted_status=long_root)]
    edited = tweet(
        0, EDITED_AT, text=escaped(EDITED_TEXT), edit_history={"initial_tweet_id": snowflake(START)}
    )
    deleted = {
        "delete": {"status": {"id_str": snowflake(TIMES[2])}, "timestamp_ms": str(int(START + 900) * 1000)}
    }
    return thread, edited, deleted, {"limit": {"track": 12}}


def x_v2():
    def tweet(n, at=None, **more):
        own, kind = snowflake(at or TIMES[n]), "retweeted" if n == 3 else "replied_to"
        fields = {
            "id": own,
            "text": escaped(TEXTS[n]) or "RT @a: The ferry",
            "author_id": str(n),
            "lang": "en",
        }
        fields |= {
            "created_at": iso(at or TIMES[n]),
            "conversation_id": snowflake(START) if n in (1, 2) else own,
        }
        if n:
            fields["referenced_tweets"] = [{"type": kind, "id": snowflake(TIMES[PARENTS[n]])}]
        return fields | more

    user = {"id": "0", "public_metrics": {"followers_count": 10, "following_count": 5, "tweet_count": 3}}
    page = {"data": [tweet(1), tweet(0)], "includes": {"users": [user]}, "meta": {"result_count": 2}}
    thread = [page, {"data": tweet(2), "matching_rules": []}, tweet(3)]
    versions = [snowflake(START), snowflake(EDITED_AT)]
    edited = {"data": tweet(0, EDITED_AT, text=escaped(EDITED_TEXT), edit_history_tweet_ids=versions)}
    deleted = {"data": {"delete": {"tweet": {"id": snowflake(TIMES[2])}, "event_at": iso(START + 900)}}}
    return thread, edited, deleted, {"meta": {"result_count": 0}}


def mastodon():
    def status(n, **more):
        return {
            "id": f"10{n}",
            "created_at": iso(TIMES[n]),
            "in_reply_to_id": f"10{PARENTS[n]}" if n in (1, 2) else None,
            "content": f"<p><span>{escaped(TEXTS[n])}</span></p>",
            "account": {"id": str(n), "followers_count": 10, "following_count": 5, "statuses_count": 3},
            "language": "en",
            "reblog": None,
        } | more

    def streamed(event, payload):
        return {"stream": ["public"], "event": event, "payload": payload}

    thread = [
        streamed("update", json.dumps(status(0))),
        {"ancestors": [], "descendants": [status(1), status(2)]},
        status(3, reblog=status(0)),
    ]
    edited = status(0, content=f"<p>{escaped(EDITED_TEXT)}</p>", edited_at=iso(EDITED_AT))
    return (
        thread,
        streamed("status.update", json.dumps(edited)),
        streamed("delete", "102"),
        status(1, visibility="direct"),
    )


def reddit():
    """It has no reposts, so the last is a comment with no text."""

    def comment(n, **more):
        parent = "t1_c1" if n == 2 else "t3_s0"
        fields = {"id": f"c{n}", "link_id": "t3_s0", "parent_id": parent, "body": TEXTS[n], "edited": False}
        return fields | {"author": f"u{n}", "created_utc": str(int(TIMES[n]))} | more

    submission = {
        "id": "s0",
        "title": escaped(ROOT_TEXT),
        "selftext": "",
        "author": "u0",
        "created_utc": START,
    }
    nested = {"kind": "Listing", "data": {"children": [{"kind": "t1", "data": comment(2, replies="")}]}}
    thread = [submission, {"kind": "t1", "data": comment(1, replies=nested)}, comment(3, parent_id=None)]
    edited = submission | {"title": escaped(EDITED_TEXT), "edited": EDITED_AT}
    return thread, edited, comment(2, body="[deleted]"), {"kind": "more", "data": {"children": ["c9"]}}


def telegram():
    """It has no reposts and no deletions, so it is not among `PLATFORMS`. An edit is in a later export."""

    def chat(*messages):
        return {"name": "News", "type": "public_supergroup", "id": 7, "messages": list(messages)}

    def message(n, **more):
        fields = {"id": n + 1, "type": "message", "date_unixtime": str(int(TIMES[n])), "from_id": f"user{n}"}
        fields |= {"text": [{"type": "bold", "text": TEXTS[n][:3]}, TEXTS[n][3:]]}
        return fields | ({"reply_to_message_id": PARENTS[n] + 1} if n else {}) | more

    return [chat(*map(message, range(4)))], chat(
        message(0, text=EDITED_TEXT, edited_unixtime=str(int(EDITED_AT)))
    )


PLATFORMS = {"bluesky": bluesky, "x-v1": x_v1, "x-v2": x_v2, "mastodon": mastodon, "reddit": reddit}


def encoded(records):
    return [json.dumps(record).encode() for record in records]


def damaged(value, rng):
    if isinstance(value, dict):
        return {key: damaged(inner, rng) for key, inner in value.items() if rng.random() > 0.02}
    if isinstance(value, list) and rng.random() > 0.05:
        return [damaged(inner, rng) for inner in value]
    junk = [None, "", -1, 1e300, 10**30, "x" * 300, [], {}, [{}], True, "1969-01-01T00:00:00Z"]
    return rng.choice(junk) if rng.random() < 0.06 else value


def whole_feed(name):
    """The thread, an edit of its root, the deletion of its third post, and a record to skip."""
    thread, *rest = PLATFORMS[name]()
    return encoded([*thread, *rest])


def read(record, **dialect):
    """Without spaces, as platforms send it, and with them. The two take different paths."""
    dense, spaced = (
        Dialect(**dialect).read(json.dumps(record, indent=n, separators=(",", ":")).encode())
        for n in (None, 1)
    )
    assert repr(dense) == repr(spaced)
    return [item.entry if isinstance(item, Loose) else item for item in dense]
