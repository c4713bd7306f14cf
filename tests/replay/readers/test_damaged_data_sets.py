"""Seeded damage to the files of each public data set's layout."""

import json
import random
from contextlib import suppress

import pytest

from rumorwatch.core.errors import UserError
from rumorwatch.core.records.posts import decode_post, encode_post
from rumorwatch.replay.readers import read_archive
from tests.replay.readers import layouts

TRIALS = 200
ODD_VALUES = [
    *(None, True, 0, -1, 1.5, 1e308, 2**63, 10**30, float("nan"), [], [None], [[]], {}, {"id": None}),
    *(
        "",
        " ",
        "0",
        "100",
        "t1_",
        "\0",
        "\ud800",
        "&#xd800;",
        "&#" + "9" * 5000,
        "٣",
        "x" * 300,
        "x" * 60_000,
    ),
    *("9999-12-31 23:59:59", "0001-01-01", "2015-01-01 20:05:00+08:00", "13月32日 25:61"),
    *("Thu Jan 01 00:00:00 +2359 0001", "Fri Dec 31 23:59:59 -2359 9999", "Thu Foo 99 12:00:00 +0000 2015"),
]
ODD_BYTES = [b"\0", b"\xff", b'"', b"\\", b"\n", b"\t", b"{", b"]", b"-", b"e999", b"9" * 70, b"[" * 5000]


def places_in(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places_in(value[key])


def with_an_odd_value(data, rng):
    lines = data.splitlines() or [b""]
    number = rng.randrange(len(lines))
    with suppress(ValueError, RecursionError):
        if places := list(places_in(record := json.loads(lines[number]))):
            holder, key = rng.choice(places)
            holder[key] = rng.choice(ODD_VALUES)
            if isinstance(holder, dict) and rng.random() < 0.15:
                del holder[key]
            lines[number] = json.dumps(record).encode()
    return b"\n".join(lines)


def with_odd_bytes(data, rng):
    at = rng.randrange(len(data) + 1)
    rest = rng.choice([b"", data[at:], data[at + 1 :], data[at + 1 :]])
    return data[:at] + rng.choice([b"", rng.randbytes(1), rng.choice(ODD_BYTES)]) + rest


def damaged(layout, rng):
    files = [(name, layouts.as_bytes(content)) for name, content in layout().items()]
    rng.shuffle(files)
    for at in rng.choices(range(len(files)), k=rng.randint(1, 3)):
        name, data = files[at]
        files[at] = name, (with_an_odd_value if rng.random() < 0.7 else with_odd_bytes)(data, rng)
    return dict(files)


@pytest.mark.parametrize(
    "layout", [each for each in layouts.ALL if each is not layouts.own], ids=lambda each: each.__name__
)
def test_damage_is_counted_or_refused(tmp_path, layout):
    def read(files):
        (tmp_path / "set.tar").write_bytes(layouts.tar_bytes(files))
        return read_archive(tmp_path / "set.tar")

    whole, harmed = read(layout()), 0
    for seed in range(TRIALS):
        try:
            archive = read(damaged(layout, random.Random(seed)))
        except UserError:
            continue
        posts = archive.stream()
        assert posts, seed
        assert [decode_post(encode_post(post)) for post in posts] == posts, seed
        assert len({(post.event_id, post.id) for post in posts}) == len(posts), seed
        for event in archive.events:
            assert [post for post in event.posts if post.parent_id is None] == event.posts[:1], seed
        # By id, as a list that is cut at a line's end is a valid one of fewer events.
        if len({post.id for post in posts}) < len({post.id for post in whole.stream()}):
            harmed += 1
            assert archive.left_out - whole.left_out, seed
    assert harmed > TRIALS / 20


def test_a_malformed_retweet_is_counted_once(read):
    archive = read(layouts.pheme_scheme() | {"scheme/threads/en/otters/100/retweets.json": "{}\n{\n"})
    assert archive.left_out == {"plain retweet": 1, "malformed record": 1}


def test_a_name_that_is_not_utf_8_can_be_written_out(tmp_path):
    (path := tmp_path / "set.tar").write_bytes(
        layouts.tar_bytes(layouts.thread("caf\udce9/rumours", layouts.tweet(1)))
    )
    assert read_archive(path).events[0].story.encode() == rb"caf\udce9"


def test_a_garbled_list_does_not_turn_the_twitter_set_into_an_unlabelled_export(read):
    with pytest.raises(UserError, match=r"Twitter\.txt, line 1: expected eid"):
        read(layouts.twitter() | {"twitter/Twitter.txt": "E1,1,11\n"})
