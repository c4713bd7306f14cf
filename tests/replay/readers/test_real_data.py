"""The readers against the counts that the data sets' authors publish."""

from collections import Counter
from functools import cache

import pytest

from rumorwatch.replay.readers import read_archive


@cache
def stance_set(shared_data, name):
    return read_archive(shared_data / f"{name}.tar.xz")


@pytest.mark.parametrize(
    ("name", "rumours", "others", "posts"),
    [
        ("ced", 1538, 1849, 3387 + 1_275_180 - 724),  # less the repeats
        ("pheme", 2402, 4023, 104_582),
        ("twitter", 498, 489, 429_330),
        ("weibo", 1945, 1944, 1_841_273),
    ],
)
def test_detection_sets(shared_data, name, rumours, others, posts):
    archive = read_archive(shared_data / f"{name}.tar.xz")
    assert Counter(event.is_rumour for event in archive.events) == {True: rumours, False: others}
    assert len({event.id for event in archive.events}) == rumours + others
    assert sum(len(event.posts) for event in archive.events) == posts
    assert archive.problems == []
    for event in archive.events:
        root, *replies = event.posts
        times = [post.created_at for post in replies]
        assert root.parent_id is None
        assert all(post.parent_id for post in replies)
        assert times == sorted(times)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("rumoureval2017", {"train": 4238, "validation": 281, "test": 1049}),
        ("rumoureval2019", {"train": 5217, "test": 1485}),
        ("pheme-scheme", {None: 4842}),
    ],
)
def test_stance_sets(shared_data, name, expected):
    assert (
        Counter(event.split for event in stance_set(shared_data, name).events for _ in event.stances)
        == expected
    )


def test_the_scheme_annotations_map_to_rumourevals_labels(shared_data):
    mapped = {event.id: event.stances for event in stance_set(shared_data, "pheme-scheme").events}
    for event in stance_set(shared_data, "rumoureval2017").events:
        if event.split != "test":
            assert event.stances.items() <= mapped[event.id].items()
