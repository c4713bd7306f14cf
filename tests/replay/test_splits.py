import pytest

from rumorwatch.core.errors import UserError
from rumorwatch.replay.archive import Archive
from rumorwatch.replay.splits import TEST_SHARE, split_events
from rumorwatch.replay.training.corpus import build_corpus
from rumorwatch.settings.models import SPLITS
from tests.labelled import made_up_events


def ids(events):
    return {event.id for event in events}


@pytest.fixture(scope="module")
def events():
    """The second half are near-copies of the first."""
    events = made_up_events(400)
    for number, event in enumerate(events):
        event.story, event.split = f"story {number % 3}", "test" if number < 7 else None
        event.source = f"source {number % 2}"
        event.posts[0].created_at -= number * 37 % 400
        if number >= 200:
            event.posts[0].text = f"wow {events[number - 200].posts[0].text}"
    return events


@pytest.mark.parametrize("split", SPLITS)
def test_every_event_is_on_one_side_whatever_their_order(events, split):
    parts = split_events(events, split)
    for (train, test), (_, reversed_test) in zip(parts, split_events(events[::-1], split), strict=True):
        assert ids(train) ^ ids(test) == ids(events)
        assert ids(test) == ids(reversed_test)


def test_only_the_split_by_claim_keeps_copies_together(events):
    def parted_copies(split):
        tested = ids(split_events(events, split)[0].test)
        return sum(
            (one.id in tested) != (copy.id in tested) for one, copy in zip(events, events[200:], strict=False)
        )

    assert parted_copies("claim") == 0
    assert parted_copies("random") > 40


def test_the_split_by_claim_is_the_hold_out_of_train():
    events = made_up_events(100)
    assert ids(split_events(events, "claim")[0].train) == ids(
        build_corpus([Archive("a", events)], TEST_SHARE, 0).events
    )


def test_the_chronological_split_tests_on_the_latest_fifth(events):
    [(train, test)] = split_events(events, "chronological")
    assert len(test) == 80
    assert max(event.posts[0].created_at for event in train) < min(
        event.posts[0].created_at for event in test
    )


def test_each_story_is_left_out_once(events):
    parts = split_events(events, "story")
    assert [{event.story for event in test} for _, test in parts] == [{f"story {n}"} for n in range(3)]


@pytest.mark.parametrize(
    ("split", "says"),
    [
        ("story", 'give events a "story"'),
        ("published", "no event to test on"),
        ("chronological", "no event to train on"),
    ],
)
def test_a_split_that_the_archive_cannot_give_is_refused(split, says):
    with pytest.raises(UserError, match=says):
        split_events(made_up_events(20), split)
