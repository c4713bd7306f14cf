"""Collectors' and dashboards' tables read as the platform's JSON would."""

import csv
import io
import json
import re

import pytest

from tests.made_up import START
from tests.replay.readers.collectors import (
    COMMENTS,
    ESCAPED,
    LOST,
    RETWEET,
    SUBMISSIONS,
    THREAD,
    V1_TIME,
    X_TABLES,
    A,
    B,
    C,
    D,
    at,
    saved,
    threads,
)


@pytest.mark.parametrize("tool", X_TABLES)
def test_a_table_of_tweets_gives_their_threads(tool, load):
    archive = load(X_TABLES[tool])
    assert (threads(archive), archive.left_out, archive.notes) == (THREAD, {}, [])
    assert archive.events[0].posts[0].url.endswith(A)


def test_twints_json_reads_as_its_table(load):
    rows = csv.DictReader(io.StringIO(X_TABLES["twint"]), delimiter="\t")
    lines = [
        json.dumps(row | {"id": int(row["id"]), "retweet": row["retweet"] == "True", "mentions": []})
        for row in rows
    ]
    assert threads(load("\n".join(lines), columns={"text": "tweet"})) == THREAD


def test_a_repost_joins_the_thread_of_the_reply_that_it_reposts(load):
    for tool in ("twarc-csv", "twint"):
        table = re.sub(rf"({C}[,\t]{C}.*?){A}", rf"\g<1>{D}", X_TABLES[tool], flags=re.DOTALL)
        assert [row[:2] for row in threads(load(table))[LOST]] == [(C, D), (D, LOST)]


def test_a_repost_of_no_known_post_is_no_root_and_is_explained(load):
    archive = load(X_TABLES["4CAT"].replace("RT @a: The", "RT @a: A"))
    assert C not in str(threads(archive))
    assert (archive.left_out.total(), "'is_retweet'" in archive.notes[0]) == (1, True)


def test_xs_archive_of_scripts(read):
    def entry(own, n, text, **more):
        return {"tweet": {"id": own, "id_str": own, "created_at": at(n, V1_TIME), "full_text": text} | more}

    tweets = [entry(A, 0, ESCAPED), entry(B, 1, "Source?", in_reply_to_status_id=A), entry(C, 2, RETWEET)]
    script = "window.YTD.tweets.part0 = " + json.dumps(tweets, indent=2)
    for below in ("", "data/tweets.js"):
        archive = read({"data/tweets.js": script, "data/like.js": "window.YTD.like.part0 = []"}, below)
        assert (threads(archive), archive.left_out.total()) == ({A: THREAD[A][:2]}, 1)


ON_REDDIT = {
    "s1": [
        ("s1", None, 0, "It sank\nhttps://a.org/"),
        ("c1", "s1", 60, "Fish & chips"),
        ("c3", "c2", 180, "No"),
    ]
}


@pytest.mark.parametrize(
    ("header", "thread"),
    [
        ("id,parent_id,created_utc,body,link_id", "t3_s1"),
        ("comment_id,parent_id,timestamp,body,post_id", "s1"),
        ("id,parent_id,created_utc,body,permalink", "https://www.reddit.com/r/a/comments/s1/it_sank/c/"),
        ("id,parent_id,created_utc,body,score", "1"),
    ],
)
def test_reddit_tools_tables(header, thread, read):
    comments = [
        ("c1", "t3_s1", 60, "Fish &amp; chips"),
        ("c2", "t1_c1", 120, "[deleted]"),
        ("c3", "t1_c2", 180, "No"),
    ]
    table = saved(
        header, *([own, parent, START + after, text, thread] for own, parent, after, text in comments)
    )
    archive = read({"comments.csv": table, "submissions.csv": SUBMISSIONS})
    left = [
        row
        for row in threads(archive)["s1"]
        if row[0] not in {entry.id for _, entry in archive.events[0].revisions}
    ]
    assert ({"s1": left}, len(archive.events)) == (ON_REDDIT, 1)


def test_a_removed_comment_in_a_table_with_no_mark_of_reddit(load):
    assert list(threads(load(COMMENTS.replace("id,", "comment_id,", 1).replace("No", "[removed]")))["p"]) == [
        ("c1", "p", 0, "Source?")
    ]


def test_comments_that_are_numbered_by_their_place(read):
    address, day = "https://www.reddit.com/r/a/comments/s1/it_sank/", "2026-03-01"
    comments = [[address, day, START + 60, 0, "Source?", "1"], [address, day, START + 120, 0, "No", "1_1"]]
    files = {
        "threads.csv": saved(
            "url,date,timestamp,title,text,subreddit", [address, day, START, "It sank", "NA", "a"]
        ),
        "comments.csv": saved("url,date,timestamp,golds,comment,comment_id", *comments),
    }
    assert threads(read(files)) == {
        "s1": [("s1", None, 0, "It sank"), ("s1_1", "s1", 60, "Source?"), ("s1_1_1", "s1_1", 120, "No")]
    }
