import pytest

from rumorwatch.core.errors import UserError
from rumorwatch.replay.archive import Archive
from rumorwatch.replay.training.corpus import build_corpus
from tests.labelled import made_up_events


def test_near_copies_stay_on_one_side_and_in_one_fold():
    events, copies = made_up_events(60), made_up_events(60, seed=1)
    for event, copy in zip(events, copies, strict=True):
        copy.posts[0].text = f"wow {event.posts[0].text}"
    corpus = build_corpus([Archive("a", events + copies)], 0.3, 0)
    fold_of = {event.id: fold for event, fold in zip(corpus.events, corpus.folds, strict=True)}
    assert 60 < len(fold_of) < 110
    assert [fold_of.get(event.id) for event in events] == [fold_of.get(copy.id) for copy in copies]


def test_a_thread_that_one_archive_keeps_for_testing_is_left_out_of_all():
    test_thread = made_up_events(1)[0]
    test_thread.split = "test"
    corpus = build_corpus([Archive("a", made_up_events(20)), Archive("b", [test_thread])], 0, 0)
    assert {event.id for event in corpus.events} == {f"e0-{number}" for number in range(1, 20)}


def test_too_few_labels_or_claims_are_refused():
    with pytest.raises(UserError, match="has 3 and 3"):
        build_corpus([Archive("a", made_up_events(6))], 0, 0)
    events = made_up_events(20)
    for event in events[::2]:
        event.posts[0].text = "one and the same claim"
    with pytest.raises(UserError, match="rumours are all near-copies"):
        build_corpus([Archive("a", events)], 0, 0)


def test_relations_from_a_second_archive_reach_the_same_threads():
    events, again = made_up_events(20), made_up_events(20)
    again[0].posts[1].follows, again[0].retweeters = ("ann",), frozenset({"bob"})
    merged = build_corpus([Archive("a", events), Archive("b", again)], 0, 0).events[0]
    assert (merged.posts[1].follows, merged.retweeters) == (("ann",), {"bob"})
