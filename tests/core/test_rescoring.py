"""An event that is scored again in pages ends as it would have within one batch."""

from itertools import islice

import pytest
from msgspec.structs import replace

from rumorwatch.core.engine.batch import Postponed, score_batch
from rumorwatch.core.engine.erasure import erase_posts
from rumorwatch.core.engine.rescoring import rescored_pages
from rumorwatch.core.records.posts import Loose
from rumorwatch.core.scoring.catalogue import Catalogue
from rumorwatch.core.state.event_state import pack_state
from rumorwatch.core.state.store import Change, Conflict
from tests.made_up import deletion, play, post, stream, tiny_model

LAST = post("last", "p3", 9e5, "source false", "e0")
OLD, NEW = (Catalogue([tiny_model(seed)], threshold=0.5) for seed in (0, 5))


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr("rumorwatch.core.engine.rescoring.MOST_RESCORED_IN_A_BATCH", 50)
    monkeypatch.setattr("rumorwatch.core.engine.rescoring.MAX_RUN_POSTS", 40)


def large_event(with_stance=True):
    """With a deletion, equal times, and replies that are dated before their parents."""
    posts = max((stream(seed, events=1, most_replies=400) for seed in range(9)), key=len)
    posts[5::7] = [replace(each, created_at=posts[20].created_at) for each in posts[5::7]]
    return play([*posts, deletion(posts[9])], tiny_model(with_stance=with_stance), threshold=0.5)


def pages_of(played):
    items = list(played.session.store.read_all_posts(["e0"])[0].items())[::-1]
    history = [dict(items[at : at + 70]) for at in range(0, len(items), 60)]  # a post may come twice
    return rescored_pages("e0", played.session.store, history, NEW)


def store_pages(played, pages):
    for changes, labels in pages:
        played.session.store.write(changes)
        played.labels += [row for each in labels for row in each.rows()]


def outcome(played, catalogue):
    played.session.cases.catalogue = catalogue
    played.feed([LAST])
    session = played.session
    return session.states["e0"], session.store.read_all_posts(["e0"]), played.labels, played.alerts


@pytest.mark.parametrize("had_stances", [True, False])
def test_pages_give_the_state_posts_labels_and_alerts_of_one_batch(had_stances):
    paged = large_event(had_stances)
    store_pages(paged, pages_of(paged))
    score_batch([LAST], paged.session.store, NEW, postponed=())
    assert outcome(paged, NEW) == outcome(large_event(had_stances), NEW)


@pytest.mark.parametrize("catalogue", [OLD, NEW])
def test_a_half_done_event_keeps_its_score_and_is_then_scored_afresh_by_either_model(catalogue):
    half_done, untouched = large_event(), large_event()
    store_pages(half_done, islice(pages_of(half_done), 10))
    assert half_done.session.states["e0"].is_mixed
    assert half_done.score("e0") == untouched.score("e0")
    untouched.session.cases.catalogue = Catalogue([tiny_model(7)])
    untouched.feed([post("p1", "p0", event="e0")])  # a duplicate, to make the next model a change
    assert outcome(half_done, catalogue)[:2] == outcome(untouched, catalogue)[:2]


def test_an_erasure_meanwhile_subtracts_nothing_and_stops_the_pages():
    played = large_event()
    store, pages = played.session.store, pages_of(played)
    store_pages(played, islice(pages, 10))
    [stored], state = store.read({"e0": ["p2"]}), played.session.states["e0"]
    written = erase_posts(state, "e0", stored.posts)
    assert state.stale
    store.write([Change("e0", stored.revision, pack_state(state), written)])
    with pytest.raises(Conflict):
        store_pages(played, pages)


def test_a_batch_names_the_arrivals_that_must_wait():
    store = large_event().session.store
    arrivals = [post("p0", event="other"), LAST, post("p0", event="held"), Loose(replace(LAST, id="loose"))]
    with pytest.raises(Postponed) as raised:
        score_batch(arrivals, store, NEW, postponed=["held"])
    assert raised.value.origins == {"e0": {1, 3}, "held": {2}}
