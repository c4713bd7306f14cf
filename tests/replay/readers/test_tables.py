"""CSV exports as people save them, and labels in a side file."""

import gzip
import random
from zoneinfo import ZoneInfo

import pytest

from rumorwatch.cli import main
from rumorwatch.core.errors import UserError
from rumorwatch.core.records.posts import Post, decode_post, encode_post
from rumorwatch.replay.readers import read_archive
from rumorwatch.worker.formats import Dialect
from rumorwatch.worker.formats.times import Clock
from tests.made_up import START

CLEAN = """id,event_id,parent_id,created_at,text,author_followers,label
11,11,,2026-03-01T10:00:00Z,"The ""ferry"", sunk
tonight",1200,rumour
12,11,11,2026-03-01T10:02:00Z,None,,
"""
POSTS = [
    Post("11", "11", START, 'The "ferry", sunk\ntonight', author_followers=1200),
    Post("12", "11", START + 120, "None", "11"),
]


def table(tmp_path, text, name="posts.csv", **dialect):
    content = text if isinstance(text, bytes) else text.encode()
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    return read_archive(tmp_path / name, Dialect(**dialect))


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("rumour\n", "Rumor\r\n"),
        CLEAN.replace(",", ";").replace('"; sunk', '", sunk'),
        CLEAN.replace(",", "\t").replace('"\t sunk', '", sunk'),
        "sep=,\nExport of March,,,\n\n" + CLEAN + ",,,,,,\n\n",
        CLEAN.replace(
            "id,event_id,parent_id,created_at,text", "Tweet ID, Conversation ID, Reply To, Date, Full Text"
        ),
        CLEAN.replace(",11,,", ",11,NULL,").replace("None,,", "None,N/A,-"),
        CLEAN.replace(",11,,", ",11,0,").replace("12,11,11,", "12,11,11.0,").replace("1200", '"1,200"'),
        CLEAN.replace("event_id,", "").replace("11,11,,", "11,,").replace("12,11,11", "12,11"),
        CLEAN + CLEAN.partition("\n")[0],
    ],
    ids="clean windows semicolons tabs title names nulls numbers no-event header-again".split(),  # noqa: SIM905
)
@pytest.mark.parametrize("name", ["posts.csv", "export.txt.gz"])
def test_a_table_as_people_save_it_gives_the_same_event(saved, name, tmp_path):
    archive = table(tmp_path, saved, name)
    assert [(event.posts, event.is_rumour) for event in archive.events] == [(POSTS, True)]
    assert not archive.left_out


@pytest.mark.parametrize(
    ("spelling", "clock"),
    [
        ("2026-03-01 10:00", Clock()),
        ("2026/03/01 11:00:00", Clock(ZoneInfo("Europe/Paris"))),
        ("01.03.2026 10:00", Clock()),
        ("1/3/26 10:00", Clock(day_first=True)),
        ("3/1/2026 10:00 AM", Clock(day_first=False)),
        ("Sun Mar 01 10:00:00 +0000 2026", Clock(ZoneInfo("Asia/Tokyo"))),
        ("March 1, 2026 12:00 PM GMT+2", Clock()),
        ("2026-03-01 10:00:00 UTC", Clock(ZoneInfo("Asia/Tokyo"))),
        ("2026年3月1日 18:00", Clock(ZoneInfo("Asia/Shanghai"))),
        ("1772359200", Clock()),
        ("1772359200000", Clock()),
    ],
)
def test_each_spelling_of_a_time(spelling, clock):
    assert clock.read(spelling, "created_at") == START


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (CLEAN.replace("2026-03-01T10:02:00Z", "01/03/2026 10:02"), "line 4.*--date-order"),
        (CLEAN.replace("2026-03-01T10:02:00Z", "2026-03-01 10:02 CST"), "line 4.*zone CST"),
        (CLEAN.replace("2026-03-01T10:02:00Z", "46082.418"), "line 4.*spreadsheet"),
        (CLEAN.replace("text,author_followers", "body,content"), "both 'body' and 'content'"),
        (CLEAN.replace(",text,", ",message,"), "--columns text=NAME"),
        (CLEAN.replace('tonight"', "tonight"), "line 2.*quote"),
        (CLEAN.replace("rumour", "TRUE"), "line 2.*claim's truth"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.replace("11,11,,", "1.8E+18,11,,").replace("12,11", "1.9E+18,11"), "lost digits"),
    ],
)
def test_what_cannot_be_read_in_just_one_way_is_refused_by_name(saved, message, tmp_path):
    with pytest.raises(UserError, match=message):
        table(tmp_path, saved)


def test_a_bad_row_costs_only_itself(tmp_path):
    archive = table(tmp_path, CLEAN + "13,11,11,soon,hi\n14,11,11,1772359900,a,b,c,d\n15,11\n")
    assert archive.events[0].posts == POSTS
    assert [problem.split(": ")[0][-6:] for problem in archive.problems] == ["line 5", "line 6", "line 7"]


@pytest.mark.parametrize(
    "labels",
    [
        "Event ID;Verdict\n11;Confirmed\n99;dismissed\n",
        '{"event_id": 11, "label": 1}\n{"id": "99", "label": 0}',
    ],
)
def test_columns_are_named_and_labels_come_from_a_side_file(labels, tmp_path, tiny_folder, capsys):
    (tmp_path / "posts.csv").write_text(CLEAN.replace(",text,", ",What was said,").replace("rumour", ""))
    (tmp_path / "labels").write_text(labels)
    options = ["--columns=text=what was said", f"--labels={tmp_path / 'labels'}", f"--model={tiny_folder}"]
    assert main(["replay", str(tmp_path / "posts.csv"), *options]) == 0
    shown = capsys.readouterr()
    assert ("of 1 labelled rumour" in shown.out, "1 label in" in shown.err) == (True, True)


def test_a_damaged_table_is_read_or_refused_clearly(tmp_path):
    rng, outcomes = random.Random(0), set()
    pieces = [*'",;\n\r\0/-:.9 ', "e+99", "GMT+99", "9" * 30, "年", "PM", "²", "NaN", "\ufeff"]
    for _ in range(1500):
        text = CLEAN.replace(
            "2026-03-01T10:02:00Z", rng.choice(["13/3/26 10:02", "1 Mar 2026 10:02 +01:00", "1772359320"])
        )
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(pieces) + text[at + rng.randrange(2) :]
        try:
            posts = table(tmp_path, text).stream()
        except UserError:
            outcomes.add("refused")
        else:
            outcomes.add(len(posts))
            assert [decode_post(encode_post(each)) for each in posts] == posts
    assert outcomes >= {"refused", 1, 2}
