"""Posts that name only their parent find their thread."""

import random

import pytest
from msgspec.structs import replace

from rumorwatch.core.records.posts import Deletion, Loose
from tests.made_up import edit, play, post, stream


def rooted(seed):
    """As on a platform: ids are global, and an event has its root's."""

    def name(event, id_):
        return id_ and f"{event}-{id_}"

    return [
        replace(
            each,
            id=name(each.event_id, each.id),
            event_id=name(each.event_id, "p0"),
            parent_id=name(each.event_id, each.parent_id),
        )
        for each in stream(seed)
    ]


def loose(entry):
    return Loose(replace(entry, event_id=""))


def contents(played):
    events = sorted(played.session.states)
    return dict(zip(events, map(sorted, played.session.store.read_all_posts(events)), strict=True))


@pytest.mark.parametrize("batch", [1, 13, 1000])
def test_in_time_order_or_its_reverse_the_alerts_are_those_of_posts_that_name_their_event(batch):
    posts = rooted(0)
    expected = play(posts)
    assert play(list(map(loose, posts)), batch=batch).alert_bytes() == expected.alert_bytes()
    backwards = play([loose(each) for each in reversed(posts)], batch=batch)
    assert backwards.alert_bytes().keys() == expected.alert_bytes().keys()
    assert [backwards.score(event) for event in expected.session.states] == [
        expected.score(event) for event in expected.session.states
    ]
    assert backwards.applied == len(posts)


@pytest.mark.parametrize("seed", range(4))
def test_in_any_order_each_post_ends_in_its_thread_whatever_the_batch_size(seed):
    rng, posts = random.Random(seed), rooted(seed)
    replies = [each for each in posts if each.parent_id]
    entries = [*posts, *rng.sample(posts, 20), *(edit(each, "why") for each in rng.sample(replies, 20))]
    gone = rng.sample(replies, 20)
    arrivals = [*map(loose, entries), *(Loose(Deletion(each.id, "")) for each in gone)]
    rng.shuffle(arrivals)
    runs = [play(arrivals, batch=batch) for batch in (1, 17, 1000)]
    for played in runs:
        assert contents(played) == contents(play(posts))
        assert sum(state.posts for state in played.session.states.values()) == len(posts) - len(gone)
        assert played.alert_bytes() == runs[0].alert_bytes()


def test_a_chain_that_comes_backwards_moves_each_post_once(monkeypatch):
    chain = [post(f"p{n}", f"p{n - 1}" if n else None, n, event="") for n in range(1500)]
    played, written = play([]), []
    write = played.session.store.write
    monkeypatch.setattr(
        played.session.store,
        "write",
        lambda changes, notes: (written.extend(changes), write(changes, notes=notes)),
    )
    played.feed([Loose(each) for each in reversed(chain)], batch=50)
    assert {event: len(ids) for event, ids in contents(played).items()} == {"p0": 1500}
    assert sum(len(change.posts) for change in written) < 2 * 1500


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1), (2, 1, 0)])
def test_a_reply_to_a_later_version_joins_the_first(order):
    first = post("v1", event="")
    arrivals = [
        Loose(first),
        Loose(edit(first, "the river and the crowd"), "v2"),
        Loose(post("r", "v2", 99, event="v2")),
    ]
    played = play([arrivals[at] for at in order], batch=1)
    assert contents(played) == {"v1": ["r", "v1"]}
    expected = [post("v1", text="the river and the crowd"), post("r", "v1", 99)]
    assert played.score("v1").log_odds == play(expected).score().log_odds
    assert played.feed([Loose(Deletion("v2", ""))]).score("v1") is None


def test_replies_move_to_their_thread_even_if_their_parent_was_taken_for_an_expired_root(monkeypatch):
    played = play([])
    monkeypatch.setattr(played.session.store, "had_roots", lambda event_ids: [True] * len(event_ids))
    played.feed([Loose(post(f"r{n}", "parent", 10 + n, event="")) for n in range(4)], batch=1)
    assert played.session.states["parent"].root
    played.feed([Loose(post("root", event="")), Loose(post("parent", "root", 5, event=""))])
    assert contents(played) == {"root": ["parent", "r0", "r1", "r2", "r3", "root"]}
