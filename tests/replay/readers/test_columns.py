"""What a table's columns are taken to mean, and what is said where that is in doubt."""

import random
import re
from zoneinfo import ZoneInfo

import pytest

from rumorwatch.core.errors import UserError
from rumorwatch.core.records.posts import decode_post, encode_post
from rumorwatch.worker.formats.times import Clock
from tests.replay.readers.collectors import (
    CHANNELS,
    COMMENTS,
    SUBMISSIONS,
    X_TABLES,
    A,
    B,
    at,
    saved,
    threads,
)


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
