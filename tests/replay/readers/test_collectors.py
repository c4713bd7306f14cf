"""Collectors' and dashboards' tables read as the platform's JSON would, or say why they cannot."""

import csv
import io
import json
import random
import re
from zoneinfo import ZoneInfo

import pytest

from rumorwatch.core.errors import UserError
from rumorwatch.core.records.posts import decode_post, encode_post
from rumorwatch.replay.readers import read_archive
from rumorwatch.worker.formats import Dialect
from rumorwatch.worker.formats.times import Clock
from tests.made_up import START
from tests.platforms import iso, snowflake

TEXT, ESCAPED = "The ferry & the bridge\nare closed", "The ferry &amp; the bridge\nare closed"
A, B, C, D = (snowflake(START + 60 * n) for n in range(4))
LOST = snowflake(START - 60)
# A root, a reply, a repost, and a reply whose root was not collected.
THREAD = {
    A: [(A, None, 0, TEXT), (B, A, 60, "Source?"), (C, A, 120, "")],
    LOST: [(D, LOST, 180, "No")],
}


def saved(header, *rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([header.split(","), *rows])
    return text.getvalue()


def at(n, spelling="2026-03-01 10:{:02}:00"):
    return spelling.format(n)


def status(post_id):
    return f"http://twitter.com/someone/statuses/{post_id}"


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8", **dialect):
        (tmp_path / "export").write_bytes(text.encode(encoding))
        return read_archive(tmp_path / "export", Dialect(**dialect), encoding)

    return load


def threads(archive):
    return {
        event.id: [(post.id, post.parent_id, post.created_at - START, post.text) for post in event.posts]
        for event in archive.events
    }


V1_TIME, RETWEET = "Sun Mar 01 10:{:02}:00 +0000 2026", f"RT @a: {ESCAPED}"
X_TABLES = {
    "twarc-csv": saved(
        "id,conversation_id,referenced_tweets.replied_to.id,referenced_tweets.retweeted.id,author_id,created_at,"
        "text,edit_history_tweet_ids,entities.urls,author.id,author.created_at,author.url,__twarc.url",
        *(
            [
                own,
                thread,
                parent,
                original,
                1,
                iso(START + 60 * n),
                text.replace("\n", "\\n"),
                f'["{own}"]',
                '["http://a"]',
                1,
                at(0),
                "http://b",
                "http://c",
            ]
            for n, (own, thread, parent, original, text) in enumerate(
                [
                    (A, A, "", "", ESCAPED),
                    (B, A, A, "", "Source?"),
                    (C, C, "", A, ESCAPED),
                    (D, LOST, "", "", "No"),
                ]
            )
        ),
    ),
    "twarc json2csv": saved(
        "id,tweet_url,created_at,parsed_created_at,text,tweet_type,in_reply_to_status_id,in_reply_to_user_id,retweet_count,retweet_or_quote_id",
        [A, status(A), at(0, V1_TIME), at(0), ESCAPED, "quote", "", "", 1, "77"],
        [B, status(B), at(1, V1_TIME), at(1), "Source?", "reply", A, 1, 0, ""],
        [C, status(C), at(2, V1_TIME), at(2), ESCAPED, "retweet", "", "", 1, A],
        [D, status(D), at(3, V1_TIME), at(3), "No", "reply", LOST, 1, 0, ""],
    ),
    "twint": saved(
        "id,conversation_id,created_at,date,time,timezone,tweet,mentions,retweet,retweet_id,reply_to",
        *(
            [
                own,
                thread,
                at(n, "2026-03-01 11:{:02}:00 CET"),
                "2026-03-01",
                at(n, "11:{:02}:00"),
                "+0200",
                text,
                "[]",
                bool(original),
                original,
                users,
            ]
            for n, (own, thread, text, original, users) in enumerate(
                [
                    (A, A, ESCAPED, "", "[]"),
                    (B, A, "Source?", "", "[{'screen_name': 'a', 'id': '1'}]"),
                    (C, C, RETWEET, A, "[]"),
                    (D, LOST, "No", "", "[]"),
                ]
            )
        ),
        separator="\t",
    ),
    "4CAT": saved(
        "id,thread_id,timestamp,unix_timestamp,subject,body,author,source,is_retweet,is_reply,reply_to",
        [A, A, at(0), int(START), "", ESCAPED, "a", "Web", "no", "no", ""],
        [B, A, at(1), int(START + 60), "", "Source?", "b", "iPhone", "no", "yes", "a"],
        [C, C, at(2), int(START + 120), "", RETWEET, "c", "Web", "yes", "no", ""],
        [D, LOST, at(3), int(START + 180), "", "No", "d", "Web", "no", "yes", "e"],
    ),
    "X's archive": saved(
        "tweet_id,in_reply_to_status_id,timestamp,source,text,retweeted_status_id,retweeted_status_timestamp",
        [A, "", at(0) + " +0000", "<a>Web</a>", ESCAPED, "", ""],
        [B, A, at(1) + " +0000", "<a>Web</a>", "Source?", "", ""],
        [C, "", at(2) + " +0000", "<a>Web</a>", RETWEET, A, at(0)],
        [D, LOST, at(3) + " +0000", "<a>Web</a>", "No", "", ""],
    ),
    "rtweet": saved(
        "status_id,created_at,text,reply_to_status_id,is_retweet,retweet_status_id",
        [f"x{A}", at(0), ESCAPED, "NA", "FALSE", "NA"],
        [f"x{B}", at(1), "Source?", f"x{A}", "FALSE", "NA"],
        [f"x{C}", at(2), ESCAPED, "NA", "TRUE", f"x{A}"],
        [f"x{D}", at(3), "No", f"x{LOST}", "FALSE", "NA"],
    ),
    "snscrape": saved(
        ",url,date,rawContent,renderedContent,id,conversationId,retweetedTweet,inReplyToTweetId",
        [0, status(A), at(0), ESCAPED, "-", A, A, "", ""],
        [1, status(B), at(1), "Source?", "-", B, A, "", A],
        [2, status(C), at(2), RETWEET, "-", C, C, status(A), ""],
        [3, status(D), at(3), "No", "-", D, LOST, "", LOST],
    ),
    "pandas": saved(
        "id,created_at,text,conversation_id,referenced_tweets",
        [A, at(0), ESCAPED, A, ""],
        [B, at(1), "Source?", A, [{"type": "quoted", "id": "7"}, {"type": "replied_to", "id": A}]],
        [C, at(2), RETWEET, C, [{"id": A, "type": "retweeted"}]],
        [D, at(3), "No", LOST, [{"type": "replied_to", "id": LOST}]],
    ),
    "Meltwater": saved(
        "Date,Time,URL,Hit Sentence,Content Type,Parent URL",
        ["01-Mar-2026", "10:00 AM", status(A), ESCAPED, "Quote", status(77)],
        ["01-Mar-2026", "10:01 AM", status(B), "Source?", "Reply", status(A)],
        ["01-Mar-2026", "10:02 AM", status(C), RETWEET, "Repost", ""],
        ["01-Mar-2026", "10:03 AM", status(D), "No", "Reply", status(LOST)],
    ),
    "Brandwatch": "Report:,Bulk Mentions Download\nFrom:,Sun Mar 01\n\n"
    + saved(
        "Query Id,Date,Title,Snippet,Url,Full Text,Thread Id,Thread Entry Type,"
        "Twitter Reply to,Twitter Retweet of,Twitter Followers",
        [5, at(0) + ".0", "The ferry", "The", status(A), TEXT, 0, "post", "", "", "1.2K"],
        [5, at(1) + ".0", "Source?", "S", status(B), "Source?", 0, "reply", status(A), "", 3],
        [5, at(2) + ".0", "RT", "RT", status(C), f"RT @a {TEXT}", 0, "share", "", status(A), 3],
        [5, at(3) + ".0", "No", "No", status(D), "No", 0, "reply", status(LOST), "", 3],
    ),
}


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
SUBMISSIONS = saved(
    "id,title,selftext,url,created_utc,permalink,author",
    ["s1", "It sank", "", "https://a.org/", START, "/r/a/comments/s1/it_sank/", "a"],
    ["s2", "Gone", "[removed]", "", START, "/r/a/comments/s2/gone/", "b"],
)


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


def test_a_teams_own_groups_and_a_reposts_own_words_stay(load):
    rows = [[A, "ferry", "", at(0), "It sank", "no"], [B, "ferry", A, at(1), "False!", "yes"]]
    expected = {"ferry": [(A, None, 0, "It sank"), (B, A, 60, "False!")]}
    assert threads(load(saved("id,event_id,parent_id,date,text,is_repost", *rows))) == expected
    tweets = saved("tweet_id,claim,parent_id,date,text,seen", *rows)
    assert threads(load(tweets, columns={"event_id": "claim"})) == expected


@pytest.mark.parametrize(
    ("header", "cells", "clock"),
    [
        ("Date,Time", ["2026-03-01", "10:00"], Clock()),
        ("Time,Date", ["10:00:00 AM", "01-Mar-2026"], Clock()),
        ("Date,Time", ["2026-03-01 00:00:00", "11h00"], Clock(ZoneInfo("Europe/Paris"))),
        ("Date,Time", ["01-Mar-2026 10:00AM", "10:00 AM"], Clock()),
        ("Date,Hour", ["2026-03-01", "10"], Clock()),
        ("created_date,created_time", ["2026-03-01", "10:00"], Clock()),
        ("date,timestamp", ["2026-03-01", "1772359200"], Clock()),
        ("date,timestamp", ["2026-03-01", "10:00:00"], Clock()),
        ("date,time,timezone", ["2026-03-01", "05:00:00", "-0500"], Clock()),
        ("date,time,timezone", ["2026-03-01", "05:00:00", "EST"], Clock()),
        ("date,Time Zone", ["2026-03-01 19:00", "Asia/Tokyo"], Clock()),
        ("Date (GMT+1)", ["2026-03-01 11:00"], Clock()),
        ("date", ["2026-03-01 04:00:00 CST"], Clock(ZoneInfo("America/Chicago"))),
        ("date", ["2026-03-01 12:00:00 CEST"], Clock(ZoneInfo("Europe/Paris"))),
        ("date", ["Sun Mar 01 11:00:00 CET 2026"], Clock()),
        ("date,timezone", ["2026-03-01 15:30:00 India Standard Time", "+0530"], Clock()),
        ("date", ["2026-03-01 11:00:00 W. Europe Standard Time"], Clock(ZoneInfo("Europe/Paris"))),
        ("date", ["2026-03-01 13:00:00 +03"], Clock()),
        ("date", ["01.03.2026 13:00:00 UTC+03:00"], Clock()),
        ("date", ["Sun Mar 01 2026 11:00:00 GMT+0100 (Central European Standard Time)"], Clock()),
        ("date", ["Mar 1, 2026 · 10:00 AM UTC"], Clock(ZoneInfo("Asia/Tokyo"))),
        ("date", ["26/03/01 10:00:00"], Clock(year_first=True)),
    ],
)
def test_a_time_over_several_columns_or_with_a_named_zone(header, cells, clock, load):
    assert threads(load(saved(f"id,text,{header}", ["1", "hi", *cells]), clock=clock)) == {
        "1": [("1", None, 0, "hi")]
    }


@pytest.mark.parametrize("spelling", ['"{}"', "'{}", '="{}"', "ID:{}"])
def test_ids_that_were_guarded_from_a_spreadsheet(spelling, load):
    table = saved(
        "Tweet Id,Date,Hit Sentence,Language", [spelling.format(A), at(0), "é", "French"], separator="\t"
    )
    [post] = load(table, "utf-16").stream()
    assert (post.id, post.text, post.language) == (A, "é", "fr")


def test_a_thread_column_names_a_root_only_if_some_root_has_that_id(load):
    rows = [["1", "1", at(0), "a"], ["2", "1", at(1), "b"], ["4", "3", at(2), "c"]]
    assert [row[1] for row in threads(load(saved("id,thread_id,date,text", *rows)))["3"]] == ["3"]
    named = saved("id,thread_id,date,text", *([own, f"t{thread}", *rest] for own, thread, *rest in rows))
    assert [row[1] for row in threads(load(named))["t3"]] == [None]


CHANNELS = saved(
    "id,chat,reply_to,date,text",
    [1, "a", "", at(0), "It sank"],
    [1, "b", "", at(1), "We open"],
    [2, "b", 1, at(2), "No"],
)
COMMENTS = saved("id,post_id,date,text", ["c1", "p", at(0), "Source?"], ["c2", "p", at(1), "No"])


@pytest.mark.parametrize(
    ("table", "message", "columns", "events"),
    [
        (
            CHANNELS,
            "equal ids hold different posts.*line 2.*line 3.*channel=NAME",
            {"channel": "chat"},
            {"a/1": 1, "b/1": 2},
        ),
        (COMMENTS, "--columns id=post_id or --columns event_id=post_id", {"event_id": "post_id"}, {"p": 2}),
        (
            COMMENTS.replace("id,", "key,", 1),
            "equal ids.*id=NAME",
            {"id": "key", "event_id": "post_id"},
            {"p": 2},
        ),
        (
            "id,who,whom,date,said\n1,deleted,deleted,1772359200,hi\n",
            "text=NAME.*'said'",
            {"text": "said"},
            {"1": 1},
        ),
        ("id,date,time,text\n1,2026-03-01,0.41666,hi\n", "'time' has.*time=-", {"time": "-"}, {"1": 1}),
        (
            "id,date,timestamp,text\n1,2020-03-01,1772359200,hi\n",
            "disagree",
            {"created_at": "date", "time": "-"},
            {"1": 1},
        ),
    ],
)
def test_a_refusal_names_the_cause_and_its_advice_works(table, message, columns, events, load):
    with pytest.raises(UserError, match=message):
        load(table)
    assert {name: len(rows) for name, rows in threads(load(table, columns=columns)).items()} == events


@pytest.mark.parametrize(
    ("name", "field"),
    [
        ("Answers Which", "parent_id"),
        ("Shared From", "repost_of"),
        ("Uhrzeit", "time"),
        ("discussion", "event_id"),
    ],
)
def test_an_unused_column_that_may_change_the_meaning_is_named(name, field, load):
    table = saved(f"id,date,text,{name},reply_count,retweets", [1, "2026-03-01", "hi", "", 0, 0])
    [note] = load(table).notes
    assert re.search(f"{name!r}.*--columns {field}=", note)
    assert not load(table, columns={field: note.rpartition("=")[2]}).notes


def test_a_result_in_which_most_replies_lack_a_root_says_why(load):
    [note] = load(saved("id,reply_to,date,text", [1, "", at(0), "a"], [2, 77, at(1), "b"])).notes
    assert re.search("1 of 1 replies.*'77'.*'reply_to'", note)


def test_a_row_that_comes_again_is_a_duplicate_only_if_it_is_the_same(load):
    rows = [
        [1, at(0), text] for text in ("The ferry has sunk", "The ferry has sunk", "The ferry has not sunk")
    ]
    archive = load(saved("id,date,text", *rows))
    assert archive.left_out == {"duplicate": 1, "changed copy of a post": 1}
    assert re.search("line 4.*different content.*line 2", archive.problems[0])


def test_a_table_with_cells_out_of_place_gives_sound_posts_or_a_reason(load):
    rng, outcomes = random.Random(0), set()
    tables = [*X_TABLES.values(), SUBMISSIONS, CHANNELS]
    cells = [
        *re.findall(r"[^,\t\r\n\"]+", "".join(tables)),
        "{",
        "[{}]",
        "x" * 300,
        "1e999",
        "0001-01-01 00:00 CET",
    ]
    for _ in range(600):
        parts = re.split(r"([,\t\r\n\"])", rng.choice(tables))
        for _ in range(rng.randint(1, 4)):
            parts[rng.randrange(0, len(parts), 2)] = rng.choice(cells)
        try:
            entries = load("".join(parts)).stream()
        except UserError:
            outcomes.add("refused")
        else:
            outcomes.add(len(entries))
            assert [decode_post(encode_post(each)) for each in entries] == entries
    assert outcomes >= {"refused", 2, 3, 4}
