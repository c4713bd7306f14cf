"""An alert stays right when its event expires, is erased, or is read from Kafka a second time."""

import random

import msgspec
import pytest
from msgspec.structs import replace

from rumorwatch.core.cases.desk import Position
from rumorwatch.core.cases.forgetting import is_touched
from rumorwatch.core.cases.stage import Cases
from rumorwatch.core.engine.admission import FLARE_UP_REPLIES
from rumorwatch.core.engine.batch import score_batch
from rumorwatch.core.engine.erasure import Ledger, erasure_of
from rumorwatch.core.records.posts import Deletion
from rumorwatch.core.scoring.catalogue import Catalogue
from rumorwatch.core.state.store import Change, MemoryCaseStore, MemoryStore
from tests.made_up import deletion, edit, messy_stream, play, tiny_model
from tests.stories import DAM, latest, raised, replies, root, standing, verdict


def expire(played, event="a"):
    store = played.session.store
    store.write([Change(event, store.read({event: ()})[0].revision, b"", {})])
    store.had_roots = lambda event_ids: [each == event for each in event_ids]  # as Redis remembers
    return played


def alert_with_replies():
    """The edit has the alert sent again, now with replies in it."""
    first = root("a", "the river", author_id="hoaxer")
    return play([first, *replies("a", 4), edit(first, DAM)], threshold=0), first


def sweep(played, *erasure, event="a"):
    """What a worker does with an event whose case an erasure touches."""
    session, erased = played.session, Ledger([erasure_of(*erasure)])
    unsettled = [event] if is_touched(event, session.case(event), erased) else []
    scored = score_batch([], session.store, session.catalogue, erased=erased, unsettled=unsettled)
    filed = session.cases.take(scored, erased=erased)
    session.case_store.write(filed.notes)
    return filed.alerts


def test_revisions_go_on_after_an_event_expires():
    played = expire(play([root("a", DAM)], threshold=0)).feed([root("a", DAM), *replies("a", 100)])
    assert len(played.alerts) > 1
    assert [alert.revision for alert in played.alerts] == list(range(1, len(played.alerts) + 1))


def flare_up():
    """Replies in plain English, so that a model takes them."""
    return [
        replace(each, text=f"is this true or what, they said that {each.text}") for each in replies("a", 40)
    ]


@pytest.mark.parametrize("batch", [1, 100])
@pytest.mark.parametrize("has_alerted", [False, True])
def test_an_expired_thread_that_flares_up_alerts_until_its_root_is_deleted(batch, has_alerted):
    posts, first = flare_up(), root("a", DAM)
    played = expire(play([replace(first, id="a")], threshold=0 if has_alerted else 1))
    played.session.cases.catalogue = Catalogue([tiny_model()], 0)
    last = played.feed(posts, batch).alerts[-1]
    assert played.alerts[has_alerted].posts > FLARE_UP_REPLIES
    assert (last.type != "retracted", last.root.id, last.root.text) == (True, "a", "")
    assert [alert.revision for alert in played.alerts] == list(range(1, len(played.alerts) + 1))
    told = len(played.feed([Deletion("a", "a")]).alerts)
    assert (played.alerts[-1].type, len(played.feed(replies("a", 400, 40)).alerts)) == ("retracted", told)


def test_quiet_replies_to_an_expired_root_do_not_retract_its_alert():
    played = expire(play([root("a", DAM)], threshold=0))
    played.session.cases.catalogue = Catalogue([tiny_model()], 1)
    assert [alert.type for alert in played.feed(flare_up()).alerts] == ["raised"]
    assert played.score("a").sums.posts == 41


@pytest.mark.parametrize("batch", [1, 100])
def test_a_root_that_comes_again_takes_the_place_of_its_stand_in(batch):
    posts = [*flare_up(), root("a", DAM)]
    played = expire(play(posts[-1:], threshold=0)).feed(posts, batch)
    assert played.score("a").log_odds == play(posts).score("a").log_odds
    assert (played.session.states["a"].posts, played.alerts[-1].root.text) == (41, DAM)


def test_deleting_an_expired_root_retracts_its_alert():
    played, first = alert_with_replies()
    before = played.alerts[-1]
    last = expire(played).feed([deletion(first)]).alerts[-1]
    assert (last.type, last.revision, last.root.text) == ("retracted", before.revision + 1, "")


def test_deleting_an_expired_reply_takes_it_out_of_the_alert_which_stands():
    played, _ = alert_with_replies()
    before = played.alerts[-1]
    assert "r1" in [each.id for each in before.evidence]
    last = expire(played).feed([deletion(replies("a", 4)[1])]).alerts[-1]
    assert (last.type, last.confidence, last.evidence) == ("updated", before.confidence, [])


@pytest.mark.parametrize("erasure", [("event", "a"), ("post", "a-root"), ("author", "hoaxer")])
def test_erasing_an_expired_root_retracts_its_alert_once(erasure):
    played, _ = alert_with_replies()
    [alert] = sweep(expire(played), *erasure)
    assert (alert.type, alert.revision) == ("retracted", played.alerts[-1].revision + 1)
    assert not sweep(played, *erasure)


def test_an_erased_event_leaves_no_name_but_its_confirmed_claim_still_finds_copies():
    played = play(
        [root("secret-event", DAM), root("b", DAM), verdict("confirmed", event_id="secret-event")],
        threshold=0,
    )
    expire(played.feed([root("copy", f"{DAM} wow", 5)]), "secret-event")
    sweep(played, "event", "secret-event", event="secret-event")
    stored = played.session.case_store.notes
    assert b"secret-event" not in msgspec.msgpack.encode(stored)
    assert raised(played.feed([root("c", DAM, 9)]))["c"].reason == "copy"


def test_no_text_of_a_post_is_kept_with_the_cases():
    played, _ = alert_with_replies()
    stored = msgspec.msgpack.encode(
        played.feed([verdict("confirmed", event_id="a")]).session.case_store.notes
    )
    assert not [
        word for word in ("Velden", "valley", "hoaxer", "ferry") if word.lower().encode() in stored.lower()
    ]


@pytest.mark.parametrize(("decision", "left"), [("confirmed", {"a", "b"}), ("dismissed", set())])
def test_a_verdict_reaches_an_expired_event(decision, left):
    played = expire(play([root("a", DAM)], threshold=0))
    played.feed([verdict(decision, claim_id=played.alerts[0].claim_id), root("b", DAM, 9)])
    assert (standing(played), latest(played)["a"].verdict.verdict) == (left, decision)


@pytest.mark.parametrize("seed", range(4))
def test_crashes_between_the_two_commits_and_the_loss_of_all_events_repeat_no_alert(seed):
    rng, entries, catalogue = random.Random(seed), messy_stream(seed), Catalogue([tiny_model(seed)])
    events, case_store, alerts, offset, losses = MemoryStore(), MemoryCaseStore(), [], 0, 2

    def position_of(place):
        return Position("posts:0", offset + place, produced_at=0.0, read_at=1.0)

    while offset < len(entries):
        batch = entries[offset : offset + rng.randint(1, 60)]
        scored = score_batch(batch, events, catalogue)
        filed = Cases(catalogue, events, case_store).take(scored, position_of=position_of)
        case_store.write(filed.notes)
        alerts += filed.alerts
        if losses and rng.random() < 0.15:
            events, offset, losses = MemoryStore(), 0, losses - 1
        elif rng.random() < 0.6:
            events.write(scored.changes)
            offset += len(batch)
    expected = play(entries, tiny_model(seed)).alert_bytes()
    assert len(alerts) == len(expected) > 0
    assert {(alert.alert_id, alert.revision): msgspec.json.encode(alert) for alert in alerts} == expected
