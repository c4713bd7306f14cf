import random
from collections import Counter

import pytest
from msgspec.structs import replace

from rumorwatch.core.cases.lookup import explain_stored
from rumorwatch.core.cases.policy import AlertStatus, time_of_next
from rumorwatch.core.engine.cycles import REMEMBERED_REPLIES
from rumorwatch.core.engine.edits import MAX_ROOTS
from rumorwatch.core.engine.open_event import MAX_RUN_POSTS
from rumorwatch.core.scoring.catalogue import Catalogue, open_catalogue
from rumorwatch.core.session import Session
from rumorwatch.core.state.event_state import pack_state
from tests.made_up import START, Played, messy_stream, play, post, stream, timeline_of, tiny_model


def disordered(seed):
    """Duplicates, replies before their root or parent, extra roots and other languages."""
    rng = random.Random(seed)
    posts = stream(seed)
    posts += [
        replace(each, id=f"root-{each.id}", parent_id=None, created_at=each.created_at - 9000)
        for each in rng.sample(posts, 8)
    ]
    posts += [post("de", event="german", language="de"), post("ja", "de", event="german")]
    posts += rng.sample(posts, 30)
    rng.shuffle(posts)
    return posts


def everything(played):
    states = {event_id: pack_state(state) for event_id, state in played.session.states.items()}
    stored = dict(zip(states, played.session.store.read_all_posts(list(states)), strict=True))
    return played.alert_bytes(), sorted(played.labels), states, stored, played.applied, played.skipped


@pytest.mark.parametrize("make", [stream, disordered, messy_stream])
@pytest.mark.parametrize("seed", range(4))
def test_nothing_depends_on_the_batch_size(make, seed):
    posts = make(seed)
    one_by_one = play(posts, tiny_model(seed), batch=1)
    assert one_by_one.alerts
    for batch in (2, 17, 10_000):
        assert everything(play(posts, tiny_model(seed), batch)) == everything(one_by_one)


def test_nor_does_it_with_the_bundled_models():
    catalogue, posts = open_catalogue("auto", threshold=0.5), stream(7, events=30)
    runs = [Played(Session(catalogue)).feed(posts, batch) for batch in (1, 10_000)]
    assert runs[0].alerts
    assert everything(runs[0]) == everything(runs[1])


@pytest.mark.parametrize("seed", range(3))
def test_later_posts_change_no_earlier_label_or_alert(seed):
    posts = stream(seed)
    early, whole = play(posts[: len(posts) // 2]), play(posts)
    assert set(early.labels) < set(whole.labels)
    assert early.alert_bytes().items() <= whole.alert_bytes().items()


@pytest.mark.parametrize("seed", range(3))
def test_every_post_is_accounted_for_and_labelled_at_most_once(seed):
    posts = disordered(seed)
    played = play(posts, batch=13)
    distinct = len({(each.event_id, each.id) for each in posts})
    assert (played.applied + played.skipped, played.duplicates) == (distinct, len(posts) - distinct)
    assert sum(state.posts for state in played.session.states.values()) == distinct
    assert max(Counter(label[:2] for label in played.labels).values()) == 1


def test_an_event_is_raised_once_and_its_revisions_count_up():
    by_event = {}
    for seed in range(6):
        for alert in play(disordered(seed), tiny_model(seed)).alerts:
            by_event.setdefault((seed, alert.event_id), []).append(alert)
    assert {alert.type for alerts in by_event.values() for alert in alerts} == {
        "raised",
        "updated",
        "retracted",
    }
    for alerts in by_event.values():
        assert [alert.revision for alert in alerts] == list(range(1, len(alerts) + 1))
        assert [alert.type == "raised" for alert in alerts] == [True] + [False] * (len(alerts) - 1)
        assert len({alert.alert_id for alert in alerts}) == 1


def test_replies_wait_for_their_root_and_then_give_the_ordered_result():
    posts = stream(3)
    replies = [each for each in posts if each.parent_id]
    random.Random(0).shuffle(replies)
    late = play(replies)
    assert (late.alerts, late.labels) == ([], [])
    late.feed([each for each in posts if not each.parent_id])
    assert everything(late) == everything(play(posts))


def test_an_earlier_root_takes_over():
    first, second, reply = (
        post("first"),
        post("second", at=60, text="the crowd and the river"),
        post("r", "first", 90, "why"),
    )
    played = play([second, reply, first], batch=1)
    assert played.session.states["e"].root.id == "first"
    assert played.score().log_odds == play([first, second, reply]).score().log_odds


@pytest.mark.parametrize("order", [1, -1])
def test_the_post_that_the_event_is_named_after_stays_its_root(order):
    root, stray = post("e", at=60), post("stray", at=59, text="lovely thanks")
    played = play([root, stray][::order], batch=1, threshold=0)
    assert played.session.states["e"].root.id == played.alerts[-1].root.id == "e"
    assert played.score().sums.root_term == play([root]).score().sums.root_term


def test_the_root_changes_a_limited_number_of_times():
    state = play([post(f"p{n}", at=-n) for n in range(100)]).session.states["e"]
    assert (state.root.id, state.posts) == (f"p{MAX_ROOTS - 1}", 100)


def test_a_new_model_rescores_the_whole_event_and_raises_nothing_twice():
    posts, new_model = stream(1, events=1, most_replies=200), tiny_model(5)
    played = play(posts[:-1], threshold=0)
    played.session.cases.catalogue = Catalogue([new_model], threshold=0)
    played.feed(posts[-1:])
    fresh = play(posts, new_model).score("e0")
    assert (played.score("e0").model, played.score("e0").log_odds) == (new_model.version, fresh.log_odds)
    assert [alert.type for alert in played.alerts].count("raised") == 1
    assert len(played.labels) == len(posts)


def test_each_language_goes_to_its_model_or_is_counted_and_left():
    english, chinese = tiny_model(0), tiny_model(1, ["zh"])
    roots = {
        "en": "the bridge and the ferry",
        "zh": "据说大桥今天封闭了",
        "ja": "今日は橋が閉鎖されたそうです",
    }
    posts = [post("root", text=text, event=event) for event, text in roots.items()]
    posts += [post("reply", "root", event=event) for event in roots]
    played = Played(Session(Catalogue([english, chinese], threshold=0))).feed(posts)
    assert {alert.event_id: alert.model for alert in played.alerts} == {
        "en": english.version,
        "zh": chinese.version,
    }
    assert (played.applied, played.skipped, played.score("ja")) == (4, 2, None)


def test_a_lone_root_is_stored_small_and_takes_replies_as_if_it_had_not_been():
    root, reply = post("p0", author_id="u"), post("p1", "p0", 9, "why")
    lone, together = play([root], threshold=0), play([root, reply], threshold=0)
    assert len(pack_state(lone.session.states["e"])) < len(pack_state(together.session.states["e"])) / 2
    assert (
        explain_stored(lone.session.store, lone.session.catalogue, "e")[1].log_odds == lone.alerts[0].log_odds
    )
    assert everything(lone.feed([reply])) == everything(together)


def test_an_alert_quotes_no_stance_that_a_later_root_brings():
    catalogue = Catalogue([tiny_model(), tiny_model(1, ["zh"], with_stance=False)], threshold=0)
    posts = [post("late", at=9, text="据说大桥今天封闭了"), post("early")]
    whole, single = (Played(Session(catalogue)).feed(posts, batch) for batch in (2, 1))
    assert (whole.alerts[0].root.stance, whole.alert_bytes()) == (None, single.alert_bytes())


def test_a_long_chain_leaves_a_state_of_fixed_size():
    texts = [each.text for each in stream(0)]
    chain = [
        post(f"p{n}", f"p{n - 1}", n / 10, texts[n % len(texts)], author_id=f"u{n}")
        for n in range(1, MAX_RUN_POSTS + 500)
    ]
    played = play([post("p0"), *chain[:500]])
    size = len(pack_state(played.session.states["e"]))
    played.feed(chain[500:], batch=10_000)
    assert len(played.labels) == len(chain) + 1
    assert len(pack_state(played.session.states["e"])) < size + 40


@pytest.mark.parametrize("length", [2, 3, 20, REMEMBERED_REPLIES + 1])
@pytest.mark.parametrize("batch", [1, 1000])
def test_the_reply_that_closes_a_cycle_is_refused_in_any_order(length, batch):
    ring = [post(f"c{n}", f"c{(n + 1) % length}", 1 + n) for n in range(length)]
    random.Random(length).shuffle(ring)
    played = play([post("root"), *ring, post("orphan", "missing", 99)], batch=batch)
    assert played.refused == [ring[-1]]
    assert len(played.labels) == length + 1


@pytest.mark.parametrize("seed", range(3))
def test_shuffled_replies_give_the_ordered_score_unless_one_repeats_another(seed):
    texts = sorted({" ".join(sorted(set(each.text.split()))) for each in stream(seed)})
    root, *replies = stream(seed, events=1, most_replies=200)
    replies = [
        replace(each, author_id=each.id, text=text) for each, text in zip(replies, texts, strict=False)
    ]
    replies += [
        post("early", "p0", -9e5, "dead dead river", "e0"),
        post("far", "p0", 9e9, "gunman gunman rain", "e0"),
    ]
    ordered = play([root, *replies]).score("e0")
    random.Random(seed).shuffle(replies)
    played = play([root, *replies], batch=7)
    assert not played.refused
    assert played.score("e0").log_odds == pytest.approx(ordered.log_odds, abs=1e-9)
    assert timeline_of(played.score("e0")) == [pytest.approx(point) for point in timeline_of(ordered)]


def test_a_post_dated_far_ahead_does_not_hold_later_alerts_there():
    far = AlertStatus(1, True, at=START + 1e9)
    assert time_of_next(far, START) == START
    assert time_of_next(replace(far, at=START + 60), START) == START + 60


def test_padding_and_the_spelling_of_accents_change_no_score():
    clean, padded = "the caf\u00e9 and the ferry", "  the cafe\u0301 and the ferry\r\n"
    assert play([post("p", text=padded)]).score() == play([post("p", text=clean)]).score()
