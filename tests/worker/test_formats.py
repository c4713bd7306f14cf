"""Each platform's records, in an archive and on the topic."""

import gzip
import json
import random

import pytest
from msgspec.structs import replace

from rumorwatch.core.errors import BadPost
from rumorwatch.core.records.compression import zstd
from rumorwatch.core.records.posts import Deletion, Loose, Post, decode_post, encode_post
from rumorwatch.core.state.stored_posts import REMOVED, unpack_post
from rumorwatch.replay.readers import read_archive
from rumorwatch.worker.formats import Dialect
from tests import platforms
from tests.live import consume, produce, wait_until
from tests.made_up import play, post
from tests.platforms import (
    EDITED_TEXT,
    PARENTS,
    PLATFORMS,
    TEXTS,
    TIMES,
    damaged,
    encoded,
    jetstream,
    whole_feed,
)


def stored_texts(store, event_id):
    posts = store.read_all_posts([event_id])[0]
    return sorted(
        unpack_post(event_id, id_, packed)[0].text for id_, packed in posts.items() if packed != REMOVED
    )


def only_post(record, **dialect):
    [item] = Dialect(**dialect).read(json.dumps(record).encode())
    return item.entry if isinstance(item, Loose) else item


@pytest.mark.parametrize("name", [*PLATFORMS, "telegram"])
@pytest.mark.parametrize("how", ["lines", "named", "backwards", "array", "gzip folder", "zstandard"])
def test_an_archive_gives_the_thread(name, how, tmp_path):
    thread, path = PLATFORMS.get(name, platforms.telegram)()[0], tmp_path / "export.json"
    content = b"\n".join(encoded(thread[::-1] if how == "backwards" else thread))
    if how == "gzip folder":
        (tmp_path / "day-1.json.gz").write_bytes(gzip.compress(content))
    else:
        contents = {"array": json.dumps(thread, indent=1).encode(), "zstandard": zstd.compress(content)}
        path.write_bytes(contents.get(how, content))
    [event] = read_archive(
        tmp_path if how == "gzip folder" else path, Dialect(name if how == "named" else "auto")
    ).events
    ids = [each.id for each in event.posts]
    assert [(each.text, each.created_at) for each in event.posts] == list(zip(TEXTS, TIMES, strict=True))
    assert [each.parent_id and ids.index(each.parent_id) for each in event.posts] == PARENTS
    assert (event.id, len({each.author_id for each in event.posts})) == (ids[0], 4)
    assert event.posts[0].author_followers == (None if name in ("bluesky", "reddit", "telegram") else 10)


@pytest.mark.parametrize("name", PLATFORMS)
def test_the_worker_and_the_replay_apply_edits_and_deletions_alike(
    name, kafka, namespace, thread_worker, finish, tmp_path
):
    (path := tmp_path / "feed.jsonl").write_bytes(b"\n".join(whole_feed(name)))
    archive = read_archive(path)
    [event], played = archive.events, play(archive.stream(), threshold=0)
    assert stored_texts(played.session.store, event.id) == sorted([EDITED_TEXT, TEXTS[1], ""])

    worker = thread_worker("--threshold", 0)
    produce(kafka, f"{namespace}.posts", [(b"%d" % n, value) for n, value in enumerate(whole_feed(name))])
    store = finish()
    assert stored_texts(store, event.id) == stored_texts(played.session.store, event.id)
    assert [page for page in store.pages_of_events() if page] == [[event.id]]
    assert {json.loads(value)["event_id"] for value in consume(kafka, f"{namespace}.alerts")} == {event.id}
    assert worker.metric("rumorwatch_dead_letters_total") == 0
    skipped = {"bluesky": "like", "mastodon": "private"}.get(name, "other")
    assert worker.metric("rumorwatch_skipped_total", reason=skipped) == 1


def test_a_replay_of_removals_alone_takes_posts_from_live_workers(
    kafka, namespace, thread_worker, finish, command, tmp_path
):
    thread_worker("--threshold", 0)
    produce(kafka, f"{namespace}.posts", [(b"", value) for value in encoded(platforms.bluesky()[0])])
    store, root = finish(), platforms.uri(0)
    (tmp_path / "gone").write_bytes(
        b"\n".join(encoded([platforms.account("deleted"), jetstream(1, "delete")]))
    )
    assert command("replay", tmp_path / "gone", "--kafka", kafka, "--namespace", namespace)[0] == 0
    wait_until(lambda: stored_texts(store, root) == ["", TEXTS[2]], "both posts are gone")
    alerts = f"{namespace}.alerts"
    wait_until(
        lambda: json.loads(consume(kafka, alerts)[-1])["type"] == "retracted", "the alert is retracted"
    )


def test_two_workers_put_unkeyed_replies_in_their_threads(kafka, namespace, thread_worker, finish):
    rng, template, statuses = random.Random(0), platforms.mastodon()[0][1]["descendants"][0], []
    for n in range(600):
        parent = str(rng.randrange(n % 3, n, 3)) if n > 2 else None
        statuses.append(template | {"id": str(n), "in_reply_to_id": parent})
    rng.shuffle(statuses)
    workers = [thread_worker("--batch-size", 10) for _ in range(2)]
    wait_until(lambda: [each.partitions() for each in workers] == [3, 3], "they share")
    produce(kafka, f"{namespace}.posts", [(b"%d" % n, value) for n, value in enumerate(encoded(statuses))])
    store = finish()
    events = sorted({event for page in store.pages_of_events() for event in page})
    assert (events, list(map(len, store.read_all_posts(events)))) == (["0", "1", "2"], [200] * 3)


def test_a_bluesky_post_has_its_links_mentions_and_media_and_no_time_in_the_future():
    text = "é @bo see example.org/a-lo..."
    facets = [
        {"index": {"byteStart": 3, "byteEnd": 6}, "features": [{"did": "did:plc:bo"}]},
        {"index": {"byteStart": 11, "byteEnd": 30}, "features": [{"uri": "https://example.org/a-long-path"}]},
    ]
    more = {
        "facets": facets,
        "embed": {"$type": "app.bsky.embed.images"},
        "createdAt": "2099-01-01T00:00:00Z",
    }
    found = only_post(jetstream(0, text=text, **more))
    assert (found.text, found.mentions) == ("é @bo see https://example.org/a-long-path", ("did:plc:bo",))
    assert (found.has_media, found.created_at) == (True, TIMES[0] + 1)


def test_a_tweet_with_only_the_default_fields_is_dated_by_its_id():
    own = platforms.snowflake(TIMES[1])
    assert (
        only_post({"data": {"id": own, "text": "hi", "edit_history_tweet_ids": [own]}}).created_at == TIMES[1]
    )


def test_a_reddit_parent_may_be_a_number():
    comment = {"id": "c", "link_id": "t3_s", "parent_id": int("dvedzte", 36), "body": "hi", "created_utc": 5}
    assert only_post(comment).parent_id == "dvedzte"


def test_a_bad_item_of_a_page_costs_only_itself():
    page = platforms.x_v2()[0][0]
    page["data"].insert(1, {"id": 1.5e18, "text": "rounded"})
    good, bad, other = Dialect().read(json.dumps(page).encode())
    assert (type(good), type(other), "item 2" in str(bad)) == (Loose, Loose, True)


@pytest.mark.parametrize(
    "record",
    [
        {"id": "p", "text": "no event", "created_at": 5, "author_id": "u", "parent_id": "q"},
        {"data": json.loads(encode_post(post("p")))},
        {"event": "created", "payload": {}},
        {"errors": ["upstream broke"]},
        {},
    ],
)
def test_a_mistyped_post_of_our_own_is_never_taken_for_a_platforms(record):
    assert isinstance(only_post(record), BadPost)


def test_a_named_format_refuses_the_others():
    for name in [*PLATFORMS, "rumorwatch"]:
        for other in PLATFORMS.keys() - {name}:
            assert isinstance(Dialect(name).read(whole_feed(other)[0])[0], BadPost), (name, other)


@pytest.mark.parametrize("name", PLATFORMS)
def test_a_record_reads_the_same_in_a_registrys_framing_and_connects_envelope(name):
    value = whole_feed(name)[0]
    for wrapped in (b"\0\0\0\0\7" + value, b'{"schema":null,"payload":%s}' % value):
        assert Dialect().read(wrapped) == Dialect(name).read(wrapped) == Dialect().read(value)


def test_columns_name_the_fields_of_any_json():
    record = {"key": 7, "sent": "2026-03-01 10:00", "message": {"body": "hi"}, "thread_id": "e"}
    columns = {"id": "key", "created_at": "sent", "text": "message.body"}
    assert only_post(record, columns=columns) == Post("7", "e", TIMES[0], "hi")


@pytest.mark.parametrize("name", PLATFORMS)
def test_a_damaged_record_gives_sound_posts_or_a_reason(name):
    rng = random.Random(0)
    records, entries = list(map(json.loads, whole_feed(name))), []
    for _ in range(3000):
        for item in Dialect(rng.choice(["auto", name])).read(
            json.dumps(damaged(rng.choice(records), rng)).encode()
        ):
            if isinstance(item, Loose | Post | Deletion):
                entries.append(item)
                entry = item.entry if isinstance(item, Loose) else item
                assert decode_post(encode_post(replace(entry, event_id="e"))).id == entry.id
    assert play(entries).applied


def test_the_platforms_own_samples_are_read(shared_data):
    found = {}
    for path in sorted((shared_data / "platforms").iterdir()):
        if "compliance" not in path.name:
            archive = read_archive(path)
            found[path.stem] = (sum(len(event.posts) for event in archive.events), len(archive.problems))
    assert found == {
        "bluesky-jetstream": (2, 0),
        "mastodon-context": (3, 0),
        "mastodon-status": (1, 0),
        "reddit-comments": (17, 0),  # eight were removed
        "reddit-submissions": (20, 0),  # five were removed
        "reddit-thread": (13, 0),
        "x-v2-edited": (1, 0),
        "x-v2-flat-head10": (18, 0),  # with the tweets that they answer or retweet
        "x-v2-streaming-output-with-error": (10, 1),
        "x-v2-two-tweets": (2, 0),
    }
    lines = (shared_data / "platforms/x-v2-tweets-compliance.jsonl").read_bytes().split(b"\n")
    assert [type(Dialect().read(line)[0].entry) for line in lines if line.strip()] == [Deletion] * 2
