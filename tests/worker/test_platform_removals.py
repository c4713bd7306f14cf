"""Each platform's ways of saying that a post or an account is gone."""

import json

import pytest

from rumorwatch.core.errors import BadPost
from rumorwatch.core.records.accounts import DeletedAccount
from rumorwatch.core.records.posts import Deletion, Post
from rumorwatch.worker.formats.removals import keyed_record
from tests.made_up import START
from tests.platforms import COMMENT, SUBMISSION, account, iso, read, snowflake


@pytest.mark.parametrize(
    "record",
    [
        *(
            COMMENT | {"body": text}
            for text in ("[removed]", "[ Removed by Reddit ]", "[ Removed by moderator ]")
        ),
        COMMENT
        | {"body": "[ Removed by Reddit on account of violating the [content policy](/help/policy). ]"},
        COMMENT | {"_meta": {"was_deleted_later": True}},
        *(SUBMISSION | {"selftext": text} for text in ("[deleted]", "[removed]")),
        SUBMISSION | {"title": "[deleted by user]"},
        SUBMISSION | {"removed_by_category": "moderator", "url": "https://a.org"},
    ],
)
def test_what_reddit_has_removed_is_a_deletion(record):
    assert read(record) == [Deletion(record["id"], "s0")]


def test_what_reddit_still_shows_or_may_show_again_is_not():
    assert read(SUBMISSION | {"removed_by_category": "automod_filtered"}) == ["other"]
    for record in (COMMENT | {"author": "[deleted]"}, COMMENT | {"body": "[removed] is all that I see"}):
        assert isinstance(read(record)[0], Post)


def test_only_a_deleted_account_loses_its_posts():
    assert read(account("deleted")) == [DeletedAccount("did:plc:user0", START + 900)]
    for status in (None, "deactivated", "suspended", "takendown"):
        assert read(account(status)) == ["other"]
    for kind in ("user_delete", "user_undelete", "user_suspend", "user_protect"):
        expected = [DeletedAccount("7", START) if kind == "user_delete" else "other"]
        assert read({"data": {kind: {"user": {"id": "7"}, "event_at": iso(START)}}}) == expected
        assert read({kind: {"id": 7, "timestamp_ms": str(int(START * 1000))}}) == expected


def batch_result(subject, year, reason="deleted"):
    return read(
        {"id": subject, "action": "delete", "created_at": f"{year}-03-01T00:00:00Z", "reason": reason}
    )


@pytest.mark.parametrize(("post", "year"), [("900000000", 2008), (snowflake(1.4e9), 2014)])
def test_a_batch_result_for_an_old_post_removes_no_account(post, year):
    assert batch_result(post, year) == batch_result(post, year, "suspended") == [Deletion(post, "")]
    assert batch_result(post, year, "scrub_geo") == ["other"]


@pytest.mark.parametrize(("author", "year"), [("14000000", 2008), ("900000000", 2013)])
def test_a_batch_result_for_an_old_account_removes_no_post(author, year):
    assert batch_result(author, year) == [DeletedAccount(author)]
    assert batch_result(author, year, "suspended") == ["other"]


def test_a_batch_result_is_taken_for_both_only_where_no_two_things_share_an_id():
    recent = snowflake(START)
    assert batch_result(recent, 2026) == [Deletion(recent, ""), DeletedAccount(recent)]
    [refusal] = batch_result("700000", 2007)
    assert "both a post and an account" in str(refusal)


@pytest.mark.parametrize("dialect", [{}, {"format": "bluesky"}, {"columns": {"text": "body"}}])
def test_every_worker_reads_the_removals_that_a_replay_sends(dialect):
    for item in (DeletedAccount("a", START), DeletedAccount("a"), Deletion("p", "", START)):
        assert read(json.loads(keyed_record(item)[1]), **dialect) == [item]
    assert isinstance(read({"deleted_account": ""}, **dialect)[0], BadPost)
