"""Which events share a claim, and the figures that rank a queue."""

import pytest

from rumorwatch.core.cases.alerts import alert_id_of
from rumorwatch.core.cases.stage import Cases
from rumorwatch.core.engine.batch import score_batch
from rumorwatch.core.records.verdicts import Merge, Split
from rumorwatch.core.state.store import Conflict
from tests.made_up import START, play, post
from tests.stories import DAM, MILK, latest, raised, root, standing, verdict

A, B = alert_id_of("a"), alert_id_of("b")


def test_copies_share_a_claim_and_name_each_other():
    texts = [DAM, MILK, f"wow {DAM}", "so sad", "so sad", f"{DAM} !!", f"Fake news: {DAM}"]
    alerts = raised(play([root(f"e{n}", text, n) for n, text in enumerate(texts)], threshold=0))
    assert [alert.claim_id for alert in alerts.values()] == [
        alert_id_of(f"e{n}") for n in (0, 1, 0, 3, 4, 0, 6)
    ]
    assert (alerts["e5"].related, alerts["e5"].claim_events, alerts["e0"].related) == (["e0", "e2"], 3, [])


def test_a_flood_of_copies_is_one_case_with_a_bounded_list_and_a_verdict_reaches_them_all():
    played = play([root(f"e{n}", f"{DAM} https://example.org/{n}", n) for n in range(450)], threshold=0)
    last = played.alerts[-1]
    assert (last.claim_id, last.claim_events, len(last.related)) == (alert_id_of("e0"), 450, 20)
    assert not standing(played.feed([verdict("dismissed", claim_id=last.claim_id)]))


@pytest.mark.parametrize("event", ["a", "b"])
def test_a_split_event_gets_a_claim_of_its_own_which_the_other_verdict_leaves_alone(event):
    split, other = Split(START + 5, event), "ab".replace(event, "")
    played = play([root("a", DAM), root("b", f"wow {DAM}", 1), split, split], threshold=0)
    assert [(alert.event_id, alert.type) for alert in played.alerts[2:]] == [(event, "updated")]
    assert latest(played)[event].claim_id != A == latest(played)[other].claim_id
    assert standing(played.feed([verdict("dismissed", 9, claim_id=A)])) == {event}


def test_merged_claims_share_a_verdict_under_either_id():
    merge = Merge(START + 5, B, A)
    played = play([root("a", DAM), root("b", MILK, 1), merge, merge, Merge(START + 6, A, B)], threshold=0)
    assert [(each.event_id, each.claim_id, each.claim_events) for each in played.alerts[2:]] == [("b", A, 2)]
    assert not standing(played.feed([verdict("dismissed", 9, claim_id=B), root("c", MILK, 10)]))


def test_merging_in_a_dismissed_claim_dismisses_nothing():
    items = [root("a", DAM), root("b", MILK), verdict("dismissed", claim_id=B), Merge(START + 5, B, A)]
    assert standing(play(items, threshold=0)) == {"a", "b"}


@pytest.mark.parametrize(("text", "claim_id"), [(f"wow {DAM}", A), (MILK, B)])
def test_two_workers_never_start_the_same_claim_at_once(text, claim_id):
    first = play([], threshold=0)
    events, case_store, catalogue = first.session.store, first.session.case_store, first.session.catalogue
    second, scored, tries = (
        Cases(catalogue, events, case_store),
        score_batch([root("b", text)], events, catalogue),
        1,
    )
    try:
        filed = second.take(scored, on_progress=lambda: first.feed([root("a", DAM)]))
    except Conflict:
        filed, tries = second.take(scored), 2
    case_store.write(filed.notes)
    assert (filed.alerts[0].claim_id, tries) == (claim_id, 1 + (claim_id == A))


def test_reach_growth_and_authors_follow_a_growing_event():
    first = post("p0", author_id="u0", author_followers=50_000)
    replies = [
        post(f"p{n}", "p0", 6 * n, "", author_id=f"u{n % 2000}", author_followers=2) for n in range(1, 10_000)
    ]
    by_posts = {alert.posts: alert for alert in play([first, *replies], threshold=0).alerts}
    assert (by_posts[1].reach, by_posts[1].authors, by_posts[1].growth) == (50_001, 1, 1)
    assert (by_posts[100].reach, by_posts[100].authors, by_posts[100].growth) == (50_001 + 3 * 99, 100, 100)
    assert by_posts[10_000].authors == pytest.approx(2000, rel=0.25)
    assert by_posts[10_000].growth == pytest.approx(600, abs=2)


def test_an_alert_is_updated_when_its_reach_grows_tenfold():
    followers = [10, 20, 9_000_000, 5]
    posts = [post(f"p{n}", "p0" if n else None, n, author_followers=each) for n, each in enumerate(followers)]
    assert [alert.reach for alert in play(posts, threshold=0).alerts] == [11, 9_000_033]
