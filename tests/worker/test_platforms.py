"""What each platform's posts show, and its other shapes of record."""

import json
import random

import pytest
from msgspec.structs import replace

from rumorwatch.core.errors import BadPost
from rumorwatch.core.records.accounts import DeletedAccount
from rumorwatch.core.records.posts import Deletion, Loose, Post, decode_post, encode_post
from rumorwatch.worker.formats import Dialect, bluesky
from tests import platforms
from tests.made_up import START
from tests.platforms import (
    COMMENT,
    ROOT_TEXT,
    SUBMISSION,
    TIMES,
    account,
    damaged,
    iso,
    jetstream,
    read,
    snowflake,
    telegram,
    uri,
)


def embed(kind, **fields):
    return {"$type": f"app.bsky.embed.{kind}", **fields}


CARD = embed("external", external={"uri": "https://a.org/", "title": "Headline", "description": "Gist"})
PICTURES = embed("images", images=[{"alt": "A ferry"}, {"alt": ""}])


@pytest.mark.parametrize(
    ("own", "attached", "text", "has_media"),
    [
        ("", CARD, "Headline\nGist", False),
        ("Headline, they say", CARD, "Headline, they say\nGist", False),
        ("", embed("external", external={"uri": "https://a.org/", "title": ""}), "https://a.org/", False),
        ("Look", PICTURES, "Look\nA ferry", True),
        ("", embed("gallery", items=[{"alt": "A ferry"}]), "A ferry", True),
        ("", embed("video", alt="A ferry"), "A ferry", True),
        (
            "",
            embed("recordWithMedia", media=CARD, record={"record": {"uri": uri(1)}}),
            "Headline\nGist",
            False,
        ),
        ("Look", {"$type": "org.example.embed", "items": 3}, "Look", False),
    ],
)
def test_a_bluesky_post_shows_its_card_and_pictures(own, attached, text, has_media):
    [post] = read(jetstream(0, text=own, embed=attached))
    assert (post.text, post.has_media) == (text, has_media)


@pytest.mark.parametrize(("claimed", "counted"), [(-60, -60), (-8 * 3600, 0), (60, 0)])
def test_a_bluesky_time_counts_only_just_before_the_post_was_seen(claimed, counted):
    [post] = read(jetstream(0, at=START, text="hi", createdAt=iso(START + claimed)))
    assert post.created_at == START + counted


def frame(kind, event):
    payload = {"$type": f"network.bsky.jetstream.subscribeEvents#{kind}", "seq": 1, "did": event["did"]}
    payload |= event.get("commit") or {"account": event["account"]}
    return {"$type": "message", "payload": payload | {"time": iso(event["time_us"] / 1e6)}}


def test_jetstreams_v2_frames_read_as_its_v1_events():
    thread, *rest = platforms.bluesky()
    for event in [*thread, *rest, account("deleted")]:
        message = frame(event["kind"], event)
        assert read(message) == read(message["payload"]) == read(event)
        assert bluesky.decode_event(json.dumps(message).encode()).time_us == event["time_us"]
    notice = {"$type": "network.bsky.jetstream.subscribeEvents#info", "name": "OutdatedCursor"}
    assert (
        read({"$type": "message", "payload": notice}) == read({"$type": "error", "error": "X"}) == ["other"]
    )


def view(n, **more):
    record = platforms.bluesky()[0][n]["commit"]["record"]
    return {
        "uri": uri(n),
        "author": {"did": f"did:plc:user{n}"},
        "record": record,
        "indexedAt": iso(TIMES[n] + 1),
    } | more


GONE = {"$type": "app.bsky.feed.defs#notFoundPost", "uri": uri(9), "notFound": True}


@pytest.mark.parametrize(
    "response",
    [
        [view(0), view(1), view(2)],
        {"posts": [view(0), view(1), view(2)], "cursor": "3"},
        {"feed": [{"post": view(2), "reply": {"root": view(0), "parent": view(1)}}]},
        {
            "thread": {
                "post": view(1),
                "parent": {"post": view(0)},
                "replies": [{"post": view(2), "replies": []}, GONE],
            }
        },
        {"thread": [{"uri": uri(n), "depth": n, "value": {"post": view(n)}} for n in range(3)]},
    ],
)
@pytest.mark.parametrize("name", ["auto", "bluesky"])
def test_blueskys_views_read_as_its_events(response, name):
    expected = [read(event)[0] for event in platforms.bluesky()[0][:3]]
    assert [item for item in read(response, format=name) if item != "other"] == expected


def test_a_bluesky_view_shows_its_quote_and_a_feed_its_reposts():
    quoted = {"uri": uri(9), "value": {"text": "It sank", "embed": PICTURES}}
    for attached in (
        embed("record#view", record=quoted),
        embed("recordWithMedia#view", record={"record": quoted}),
    ):
        assert read(view(0, embed=attached))[0].text == f"{ROOT_TEXT}\nIt sank\nA ferry"
    assert read(view(0, embed=embed("record#view", record=GONE)))[0].text == ROOT_TEXT
    reason = {"by": {"did": "did:plc:user3"}, "uri": uri(3), "indexedAt": iso(TIMES[3])}
    assert read({"feed": [{"post": view(0), "reason": reason}]})[1:] == read(platforms.bluesky()[0][3])


def test_xs_newer_names_read_as_its_older():
    thread, *rest = platforms.x_v2()
    long = thread[1]["data"] | {"note_tweet": {"text": "All of it"}}
    page = {"data": [thread[2], long], "includes": thread[0]["includes"] | {"tweets": thread[0]["data"]}}
    assert [post.text for post in read(page)] == [ROOT_TEXT, "", "Is that confirmed?", "All of it"]
    for record in [*thread, *rest, page]:
        assert read(
            json.loads(
                json.dumps(record)
                .replace("retweeted", "RT")
                .replace("tweet", "post")
                .replace('"RT"', '"retweeted"')
            )
        ) == read(record)


def test_a_tweet_shows_its_card_pictures_and_quote():
    quoted = {"id": snowflake(START), "text": "It sank &amp; burned"}
    tweet = {
        "id": snowflake(START + 1),
        "text": "Look",
        "referenced_tweets": [{"type": "quoted", "id": quoted["id"]}],
    }
    tweet |= {"entities": {"urls": [{"title": "Headline"}]}, "attachments": {"media_keys": ["3_1"]}}
    includes = {"tweets": [quoted], "media": [{"media_key": "3_1", "alt_text": "A ferry"}]}
    root, reply = platforms.x_v1()[0][:2]
    old = reply | {
        "in_reply_to_status_id_str": None,
        "text": "Look",
        "quoted_status": root | {"extended_tweet": {"full_text": quoted["text"]}},
    }
    old |= {
        "entities": {"urls": [{"unwound": {"title": "Headline"}}]},
        "extended_entities": {"media": [{"ext_alt_text": "A ferry"}]},
    }
    for [post] in (read({"data": tweet, "includes": includes}), read(old)):
        assert (post.text, post.parent_id) == ("Look\nHeadline\nA ferry\nIt sank & burned", None)
        assert post.url == f"https://x.com/i/status/{post.id}"


def test_a_mastodon_status_shows_its_card_pictures_and_public_quote():
    status = platforms.mastodon()[0][2]["reblog"] | {"url": "https://a.social/@a/100"}
    link = (
        'RE: <a href="https://a.social/1"><span class="invisible">https://</span><span>a.social/1</span></a>'
    )
    more = {
        "card": {"title": "Headline", "description": ""},
        "media_attachments": [{"description": "A ferry"}],
    }
    for content in (
        f'<p class="quote-inline">{link}</p><p>Look</p>',
        f'<p>Look<span class="quote-inline"><br>{link}</span></p>',
    ):
        for quote in ({"state": "accepted", "quoted_status": status}, status):
            [post] = read(status | more | {"content": content, "quote": quote})
            assert (post.text, post.url) == (f"Look\nHeadline\nA ferry\n{ROOT_TEXT}", status["url"])
    for quote in ({"state": "deleted", "quoted_status": None}, status | {"visibility": "private"}):
        assert read(status | {"content": "<p>Look</p>", "quote": quote})[0].text == "Look"


@pytest.mark.parametrize(
    ("more", "text"),
    [
        ({"url": "https://a.org/?a=1&amp;b=2"}, "It sank\nhttps://a.org/?a=1&b=2"),
        ({"url": "https://www.reddit.com/r/news/comments/s0/it_sank/"}, "It sank"),
        ({"gallery_data": {"items": [{"caption": "A ferry"}]}}, "It sank\nA ferry"),
        (
            {
                "url": "/r/a/comments/s9/",
                "crosspost_parent_list": [SUBMISSION | {"selftext": "At ten", "url": "http://a.org"}],
            },
            "It sank\nAt ten\nhttp://a.org",
        ),
        ({"crosspost_parent_list": [SUBMISSION | {"title": "Gone", "selftext": "[deleted]"}]}, "It sank"),
    ],
)
def test_a_submission_shows_its_link_and_crosspost(more, text):
    assert read(SUBMISSION | more)[0].text == text


def test_reddits_other_wrappings():
    things = [{"kind": "t1", "data": COMMENT}, {"kind": "more", "data": {"id": "c2", "children": ["c2"]}}]
    assert read({"json": {"errors": [], "data": {"things": things}}}) == [*read(COMMENT), "other"]
    assert read({"data": [SUBMISSION, COMMENT]}) == read(
        SUBMISSION | {"comments": [COMMENT | {"replies": []}]}
    )


def test_telegram_keeps_chats_apart_and_topics_from_being_threads():
    [chat], *_ = telegram()
    topic = {"id": 9, "type": "service", "action": "topic_created", "date": "2026-03-01T10:00:00"}
    in_topic = {
        "id": 10,
        "date": "2026-03-01T10:00:00",
        "reply_to_message_id": 9,
        "text": "",
        "poll": {"question": "Did it?"},
    }
    elsewhere = chat["messages"][1] | {"reply_to_peer_id": "channel7"}
    forum = {"id": 8, "type": "public_supergroup", "messages": [topic, in_topic, elsewhere]}
    *_, notice, poll, reply, private = read(
        {"chats": {"list": [chat, forum, {**forum, "type": "personal_chat", "messages": [in_topic]}]}}
    )
    assert (notice, private) == ("other", "private")
    assert (poll.id, poll.parent_id, poll.text, poll.created_at) == ("8/10", None, "Did it?", START)
    assert (reply.id, reply.parent_id) == ("8/2", "7/1")


def test_a_damaged_record_of_these_shapes_gives_sound_posts_or_a_reason():
    status, tweet = platforms.mastodon()[0][2]["reblog"], platforms.x_v1()[0][0]
    quoted = embed("record#view", record={"value": {"text": "It sank", "embed": CARD}})
    records = [
        *telegram()[0],
        frame("commit", jetstream(0, text="", embed=embed("recordWithMedia", media=PICTURES))),
        frame("account", account("deleted")),
        {"thread": {"post": view(1, embed=quoted), "parent": {"post": view(0)}, "replies": [GONE]}},
        {"feed": [{"post": view(0), "reason": {"by": {"did": "did:plc:b"}, "indexedAt": iso(START)}}]},
        status | {"card": {"title": "Headline"}, "quote": {"quoted_status": status}, "url": "https://a.org"},
        tweet | {"quoted_status": tweet, "edit_info": {"edit": {"initialTweetId": snowflake(START - 9)}}},
        {"data": {"user_delete": {"user": {"id": "7"}, "event_at": iso(START)}}},
        {"id": "7", "action": "delete", "reason": "deleted", "created_at": iso(START)},
        {"json": {"data": {"things": [SUBMISSION | {"crosspost_parent_list": [SUBMISSION]}, COMMENT]}}},
    ]
    rng, kinds = random.Random(0), set()
    for _ in range(4000):
        for item in Dialect().read(json.dumps(damaged(rng.choice(records), rng)).encode()):
            kinds.add(type(entry := item.entry if isinstance(item, Loose) else item))
            if isinstance(entry, Post | Deletion):
                assert decode_post(encode_post(replace(entry, event_id="e"))).id == entry.id
    assert kinds == {Post, Deletion, DeletedAccount, BadPost, str}
