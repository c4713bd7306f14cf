"""Claims, verdicts and the figures that rank a queue."""

import random

import numpy as np
import pytest
from msgspec.structs import replace
from rumorwatch.core.cases.similarity import compare, imprint_of, signatures_of

from rumorwatch.core.cases.alerts import alert_id_of
from rumorwatch.core.cases.policy import to_confidence
from rumorwatch.core.errors import BadPost
from rumorwatch.core.records.verdicts import Verdict, decode_verdict
from tests.made_up import START, deletion, edit, play, post, stream

DAM = "The dam above Velden has burst and the whole valley is being evacuated tonight"
MILK = "They found glass in the school milk from the Harlow dairy, do not let your kids drink it"
WATER = "听说青岚市的自来水今天被污染了，已经有很多人住院，大家千万注意"


def root(event, text, at=0):
    return post(f"{event}-root", text=text, at=at, event=event, language="en")


def verdict(decision, at=1, **subject):
    return Verdict(decision, START + at, **subject)


def raised(played):
    return {alert.event_id: alert for alert in played.alerts if alert.type == "raised"}


@pytest.mark.parametrize(
    ("known", "new", "relation"),
    [
        (DAM, f"BREAKING: {DAM.upper()} https://example.org/a @friend", "same"),
        (DAM, f"This is not a hoax! {DAM}", "same"),
        (DAM, f"I can't believe it. {DAM}", "same"),
        (DAM, f'Fact check: "{DAM}" is FALSE', "disputes"),
        (DAM, f"This is not true: {DAM}", "disputes"),
        (DAM, DAM.replace("has burst", "has not burst"), "other"),
        (DAM, MILK, "other"),
        (f"Fake: {DAM}", DAM, "other"),
        (WATER, f"【转】{WATER}！真的假的？", "same"),
        (WATER, f"这不是谣言！{WATER}", "same"),
        (WATER, f"【辟谣】{WATER}。此消息不实", "disputes"),
    ],
)
def test_how_one_root_stands_to_another(known, new, relation):
    imprints = map(imprint_of, "ab", (new, known), signatures_of([new, known])[0])
    assert compare(*imprints)[0] == relation


def test_similarity_is_the_share_of_equal_hashes():
    rng = np.random.default_rng(0)
    for _ in range(200):
        one, other = rng.choice(np.array([0, 1, 0x80, 0x100, 0x7FFF, 0x8000, 0xFFFF], np.uint16), (2, 128))
        assert compare(imprint_of("", "", one), imprint_of("", "", other))[1] == (one == other).mean()


def test_copies_share_a_claim_and_name_each_other():
    texts = [DAM, MILK, f"wow {DAM}", "so sad", "so sad", f"{DAM} !!", f"Fake news: {DAM}"]
    alerts = raised(play([root(f"e{n}", text, n) for n, text in enumerate(texts)], threshold=0))
    assert [alert.claim_id for alert in alerts.values()] == [
        alert_id_of(f"e{n}") for n in (0, 1, 0, 3, 4, 0, 6)
    ]
    assert (alerts["e5"].related, alerts["e5"].claim_events, alerts["e0"].related) == (["e0", "e2"], 3, [])


def test_a_flood_of_copies_is_one_case_with_a_bounded_list():
    last = play([root(f"e{n}", f"{DAM} {n}", n) for n in range(300)], threshold=0).alerts[-1]
    assert (last.claim_id, last.claim_events, len(last.related)) == (alert_id_of("e0"), 300, 20)


def test_a_copy_of_a_confirmed_event_alerts_on_its_first_post_and_a_debunk_does_not():
    later = [root("copy", f"OMG {DAM}", 9), root("debunk", f"Hoax: {DAM}", 9), root("other", MILK, 9)]
    played = play([root("first", DAM), verdict("confirmed", event_id="first"), *later], threshold=1)
    [alert] = played.alerts
    assert (alert.event_id, alert.posts, alert.reason, alert.copy_of.event_id) == ("copy", 1, "copy", "first")
    assert alert.claim_id == alert_id_of("first")
    assert played.score("copy").log_odds == play(later).score("copy").log_odds

    replies = [replace(each, event_id="copy", parent_id="copy-root") for each in stream(0)]
    assert "retracted" not in [each.type for each in played.feed(replies).alerts]
    eager = play([root("first", DAM), verdict("confirmed", event_id="first"), *later], threshold=0)
    assert raised(eager).keys() == {"first", "copy", "other"}


def test_confirming_an_event_whose_root_is_gone_still_confirms_its_claim():
    first = root("first", DAM)
    items = [first, deletion(first), verdict("confirmed", event_id="first"), root("copy", DAM, 9)]
    assert raised(play(items, threshold=0))["copy"].reason == "copy"


def test_a_root_edited_into_a_confirmed_claim_alerts():
    bait = root("bait", MILK, 5)
    played = play(
        [root("first", DAM), verdict("confirmed", event_id="first"), bait, edit(bait, DAM)], threshold=1
    )
    assert [(alert.event_id, alert.reason) for alert in played.alerts] == [("bait", "copy")]


def test_a_dismissed_event_stays_quiet_and_a_dismissed_claim_takes_its_copies_with_it():
    replies = [
        replace(each, id=f"r{n}", event_id="a", parent_id="a-root") for n, each in enumerate(stream(0))
    ]
    copy = root("b", f"wow {DAM}", 9)
    assert len(play([root("a", DAM), *replies], threshold=0).alerts) > 1
    for subject, alerted in (({"event_id": "a"}, ["a", "b"]), ({"claim_id": alert_id_of("a")}, ["a"])):
        played = play([root("a", DAM), verdict("dismissed", **subject), *replies, copy], threshold=0)
        assert [alert.event_id for alert in played.alerts] == alerted


def test_an_event_that_alerts_only_after_its_claim_was_dismissed_stays_quiet():
    posts = stream(1, events=1, most_replies=200)
    threshold = to_confidence(play(posts).score("e0").peak_log_odds - 0.01)
    [alert] = raised(play(posts, threshold=threshold)).values()
    assert alert.posts > 1
    twin = [replace(each, event_id="twin") for each in posts]
    dismissal = verdict("dismissed", claim_id=alert.claim_id)
    assert raised(play([twin[0], *posts, dismissal, *twin[1:]], threshold=threshold)).keys() == {"e0"}


def test_even_a_dismissed_alert_stops_quoting_a_deleted_root():
    first = root("a", DAM)
    played = play([first, verdict("dismissed", event_id="a"), deletion(first)], threshold=0)
    assert [(alert.type, alert.root.text) for alert in played.alerts] == [("raised", DAM), ("retracted", "")]


@pytest.mark.parametrize("subject", [{"event_id": "a"}, {"claim_id": alert_id_of("a")}])
@pytest.mark.parametrize("order", [1, -1])
def test_the_later_verdict_stands_whichever_arrives_first(subject, order):
    def copy_reason(first, second):
        verdicts = [verdict(first, 1, **subject), verdict(second, 2, **subject)][::order]
        alert = raised(play([root("a", DAM), *verdicts, root("b", DAM, 9)], threshold=0)).get("b")
        return alert and alert.reason

    assert copy_reason("dismissed", "confirmed") == "copy"
    assert copy_reason("confirmed", "dismissed") == ("score" if "event_id" in subject else None)


@pytest.mark.parametrize("subject", [{"event_id": "a"}, {"claim_id": alert_id_of("a")}])
def test_a_verdict_may_come_before_its_event_as_in_a_rebuild(subject):
    played = play([verdict("confirmed", **subject), root("a", DAM), root("b", DAM, 9)], threshold=0, batch=1)
    assert (raised(played)["b"].reason, raised(played)["b"].claim_id) == ("copy", alert_id_of("a"))


@pytest.mark.parametrize("seed", range(4))
def test_alerts_claims_and_verdicts_do_not_depend_on_the_batch_size(seed):
    rng, items = random.Random(seed), []
    for each in stream(seed, events=40, most_replies=12):
        if not each.parent_id:
            each.text = " ".join([rng.choice([DAM, MILK, f"hoax {DAM}", each.text]), *each.text.split()[:3]])
        items.append(each)
        if rng.random() < 0.04:
            subject = rng.choice([{"event_id": each.event_id}, {"claim_id": alert_id_of(each.event_id)}])
            items.append(Verdict(rng.choice(["confirmed", "dismissed"]), each.created_at, **subject))
    whole = play(items, threshold=0.9)
    assert {alert.reason for alert in whole.alerts} > {"score"}
    for batch in (1, 7):
        assert play(items, threshold=0.9, batch=batch).alert_bytes() == whole.alert_bytes()


def test_reach_growth_and_authors_follow_a_growing_event():
    first = post("p0", author_id="u0", author_followers=500)
    replies = [
        post(f"p{n}", "p0", 6 * n, "", author_id=f"u{n % 2000}", author_followers=2) for n in range(1, 10_000)
    ]
    by_posts = {alert.posts: alert for alert in play([first, *replies], threshold=0).alerts}
    assert (by_posts[1].reach, by_posts[1].authors, by_posts[1].growth) == (501, 1, 1)
    assert (by_posts[100].reach, by_posts[100].authors, by_posts[100].growth) == (501 + 3 * 99, 100, 100)
    assert by_posts[10_000].authors == pytest.approx(2000, rel=0.25)
    assert by_posts[10_000].growth == pytest.approx(600, abs=2)


@pytest.mark.parametrize(
    ("value", "named"),
    [
        (b'{"verdict": "true", "event_id": "e"}', "verdict"),
        (b'{"verdict": "confirmed"}', "event_id"),
        (b'{"verdict": "confirmed", "claim_id": "e"}', "claim_id"),
        (b'{"verdict": "confirmed", "event_id": 1.5e18}', "lost digits"),
        (b'{"verdict": "confirmed", "event_id": 7}', "`at`"),
    ],
)
def test_a_bad_verdict_is_refused_with_its_cause(value, named):
    with pytest.raises(BadPost, match=named):
        decode_verdict(value, None)
