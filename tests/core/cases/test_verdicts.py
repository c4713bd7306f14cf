"""What a verdict does, and what it must never hide."""

import random

import pytest

from rumorwatch.core.cases.alerts import alert_id_of
from rumorwatch.core.errors import BadPost
from rumorwatch.core.records.verdicts import Merge, Split, Verdict, decode_verdict
from rumorwatch.core.scoring.odds import to_confidence
from tests.made_up import WORDS, deletion, edit, play, stream, tiny_model
from tests.stories import DAM, DAY, MILK, WALK, WATER, latest, raised, replies, root, standing, verdict

A = alert_id_of("a")
ON_EITHER = pytest.mark.parametrize("subject", [{"event_id": "a"}, {"claim_id": A}], ids=["event", "claim"])


def test_a_copy_of_a_confirmed_event_alerts_on_its_first_post_and_stands_whatever_its_score():
    later = [root("copy", f"OMG {DAM}", 9), root("other", MILK, 9)]
    played = play([root("a", DAM), verdict("confirmed", event_id="a"), *later], threshold=1)
    first, copy = played.alerts
    assert (first.event_id, first.type, first.reason) == ("a", "raised", "confirmed")
    assert (copy.event_id, copy.posts, copy.reason, copy.copy_of.event_id) == ("copy", 1, "copy", "a")
    assert copy.claim_id == A
    assert played.score("copy").log_odds == play(later).score("copy").log_odds
    assert standing(played.feed(replies("copy", 60))) == {"a", "copy"}


@pytest.mark.parametrize(
    ("hoax", "copy"),
    [
        (DAM, f"{DAM}. The fake news media won't report this"),
        (DAM, f"{DAM}. Police deny it"),
        (WATER, f"{WATER}，别信官方辟谣"),
    ],
)
def test_a_copy_that_scorns_denials_is_still_a_copy(hoax, copy):
    items = [root("a", hoax), verdict("confirmed", event_id="a"), root("b", copy, 9)]
    assert raised(play(items, tiny_model(languages=["en", "zh"]), threshold=1))["b"].reason == "copy"


@pytest.mark.parametrize(("threshold", "reason"), [(0, "score"), (1, None)])
def test_a_debunk_is_no_copy_and_goes_by_its_own_score(threshold, reason):
    debunk = root("b", f'Fact check: the claim that "{DAM}" is false', 9)
    alert = raised(
        play([root("a", DAM), verdict("confirmed", event_id="a"), debunk], threshold=threshold)
    ).get("b")
    assert (alert and alert.reason) == reason


def test_confirming_alerts_on_the_copies_that_already_circulate():
    items = [
        root("early", f"wow {DAM}"),
        root("other", MILK),
        root("a", DAM),
        verdict("confirmed", event_id="a"),
    ]
    alerts = raised(play(items, threshold=1))
    assert {event: (alert.reason, alert.claim_id) for event, alert in alerts.items()} == {
        "a": ("confirmed", A),
        "early": ("copy", A),
    }


def edited_until_retracted():
    """A root that alerts, and the edit that takes its alert away, with the threshold that parts them."""
    texts = [f"{WALK} {word} {word}" for word in WORDS], [f"{DAM} {word}" for word in WORDS]
    scores = [{text: play([root("a", text)]).score("a").log_odds for text in each} for each in texts]
    harmless, harmful = min(scores[0], key=scores[0].get), max(scores[1], key=scores[1].get)
    first = root("a", harmful)
    return first, edit(first, harmless), to_confidence(scores[1][harmful] - 0.01)


@ON_EITHER
def test_confirming_revives_a_retracted_alert_and_is_on_the_text_that_alerted(subject):
    first, harmless, threshold = edited_until_retracted()
    played = play([first, harmless], threshold=threshold)
    assert [alert.type for alert in played.alerts] == ["raised", "retracted"]
    played.feed(
        [verdict("confirmed", 99, **subject), root("innocent", harmless.text, 100), root("b", DAM, 100)]
    )
    assert {event: latest(played)[event].reason for event in standing(played)} == {
        "a": "confirmed",
        "b": "copy",
    }


def test_confirming_an_event_whose_root_is_gone_still_confirms_its_claim():
    first = root("a", DAM)
    played = play(
        [first, deletion(first), verdict("confirmed", event_id="a"), root("b", DAM, 9)], threshold=0
    )
    assert (raised(played)["b"].reason, standing(played)) == ("copy", {"b"})


def test_a_root_edited_into_a_confirmed_claim_alerts_until_it_is_edited_back():
    bait = root("bait", MILK, 5)
    played = play([root("a", DAM), verdict("confirmed", event_id="a"), bait, edit(bait, DAM)], threshold=1)
    assert raised(played)["bait"].reason == "copy"
    assert standing(played.feed([edit(bait, WALK, 120)])) == {"a"}


@pytest.mark.parametrize(("subject", "left"), [({"event_id": "a"}, {"b", "c"}), ({"claim_id": A}, set())])
def test_a_dismissal_retracts_what_it_covers_and_keeps_it_quiet(subject, left):
    before = [root("a", DAM), *replies("a", 10), root("b", f"wow {DAM}")]
    played = play([*before, verdict("dismissed", 99, **subject)], threshold=0)
    told = latest(played)["a"]
    assert (told.type, told.verdict.verdict, told.root.text) == ("retracted", "dismissed", DAM)
    played.feed([*replies("a", 80, first=10), root("c", f"{DAM} !!", 200)])
    assert (standing(played), latest(played)["a"]) == (left, told)


@pytest.mark.parametrize(
    "other",
    [
        "Shooting at Houston mall, 14 injured, police are telling everyone to stay away from the area",
        "Shooting at Denver airport, 2 injured, police are telling everyone to stay away from the area",
    ],
)
def test_another_place_is_another_claim(other):
    dismissed = "Shooting at Denver mall, 2 injured, police are telling everyone to stay away from the area"
    items = [
        root("a", dismissed),
        verdict("dismissed", claim_id=A),
        root("b", other, 9),
        root("c", dismissed, 9),
    ]
    assert standing(play(items, threshold=0)) == {"b"}


def test_a_dismissal_stops_covering_new_events_after_30_days():
    later = [root("b", DAM, 29 * DAY), root("c", DAM, 31 * DAY), root("d", DAM, 32 * DAY)]
    played = play([root("a", DAM), verdict("dismissed", claim_id=A), *later], threshold=0)
    assert standing(played) == {"c", "d"}
    assert latest(played)["d"].claim_id == alert_id_of("c")


@ON_EITHER
def test_a_dismissed_case_reopens_when_its_posts_grow_tenfold(subject):
    played = play([root("a", DAM), *replies("a", 3), verdict("dismissed", 99, **subject)], threshold=0)
    assert not standing(played.feed(replies("a", 35, first=3)))
    last = played.feed(replies("a", 1, first=38)).alerts[-1]
    assert (last.type, last.posts, last.verdict.verdict) == ("updated", 40, "undone")
    assert "tenfold" in last.verdict.note
    assert not standing(played.feed([verdict("dismissed", 999, **subject), *replies("a", 99, first=39)]))


def test_a_dismissed_case_reopens_when_its_copies_grow_tenfold():
    played = play([root("a", DAM), *replies("a", 50), verdict("dismissed", 99, claim_id=A)], threshold=0)
    assert not standing(played.feed([root(f"c{n}", DAM, 100 + n) for n in range(8)]))
    last = played.feed([root("tenth", DAM, 200)]).alerts[-1]
    assert (last.event_id, last.type, last.claim_id) == ("tenth", "raised", A)


@ON_EITHER
@pytest.mark.parametrize(("text", "alerted"), [(f"{DAM}!", set()), (MILK, {"a"})])
def test_a_dismissal_ends_when_the_root_is_edited_into_something_else(subject, text, alerted):
    first = root("a", DAM)
    assert standing(play([first, verdict("dismissed", **subject), edit(first, text)], threshold=0)) == alerted


def test_dismissing_a_claim_spares_an_event_that_has_been_edited_into_something_else():
    bait = root("b", DAM, 1)
    played = play([root("a", DAM), bait, edit(bait, MILK), verdict("dismissed", 99, claim_id=A)], threshold=0)
    assert standing(played) == {"b"}
    assert latest(played)["b"].claim_id != A


def test_even_a_dismissed_alert_stops_quoting_a_deleted_root():
    first = root("a", DAM)
    played = play([first, verdict("dismissed", event_id="a"), deletion(first)], threshold=0)
    assert (played.alerts[-1].type, played.alerts[-1].root.text) == ("retracted", "")


def test_subscribers_hear_of_a_verdict_and_of_its_undoing_for_the_copies_too():
    confirmation = verdict("confirmed", event_id="a", reviewer="kim", note="The dam is fine.")
    played = play([root("a", DAM), confirmation, confirmation, root("b", DAM, 9)], threshold=1)
    assert [
        (each.event_id, each.verdict.on, each.verdict.reviewer, each.verdict.note) for each in played.alerts
    ] == [
        ("a", "event", "kim", "The dam is fine."),
        ("b", "claim", "kim", "The dam is fine."),
    ]
    played.feed([verdict("undone", 20, event_id="a"), root("c", DAM, 30)])
    assert [(each.event_id, each.type, each.verdict.verdict) for each in played.alerts[2:]] == [
        ("a", "retracted", "undone"),
        ("b", "retracted", "undone"),
    ]
    assert [each.verdict for each in played.session.case("a").verdicts] == ["confirmed", "undone"]


def test_undoing_a_dismissal_raises_the_copies_that_it_kept_quiet():
    items = [
        root("a", DAM),
        verdict("dismissed", claim_id=A),
        root("b", DAM, 9),
        verdict("undone", 20, claim_id=A),
    ]
    assert [(each.event_id, each.type) for each in play(items, threshold=0).alerts[2:]] == [
        ("a", "updated"),
        ("b", "raised"),
    ]


def test_a_claim_stays_confirmed_while_any_of_its_events_is():
    both = [verdict("confirmed", event_id="a"), verdict("confirmed", 2, event_id="b")]
    items = [root("a", DAM), root("b", DAM), *both, verdict("undone", 3, event_id="b"), root("c", DAM, 9)]
    assert standing(play(items, threshold=1)) == {"a", "b", "c"}


@ON_EITHER
@pytest.mark.parametrize("order", [1, -1])
def test_the_later_verdict_stands_whichever_arrives_first(subject, order):
    def copy_reason(first, second):
        verdicts = [verdict(first, 1, **subject), verdict(second, 2, **subject)][::order]
        alert = raised(play([root("a", DAM), *verdicts, root("b", DAM, 9)], threshold=0)).get("b")
        return alert and alert.reason

    assert copy_reason("dismissed", "confirmed") == "copy"
    assert copy_reason("confirmed", "dismissed") == ("score" if "event_id" in subject else None)


@ON_EITHER
@pytest.mark.parametrize("batch", [1, 10])
def test_a_verdict_may_overtake_its_event(subject, batch):
    played = play(
        [verdict("confirmed", **subject), root("a", DAM), root("b", DAM, 9)], threshold=0, batch=batch
    )
    assert (raised(played)["b"].reason, raised(played)["b"].claim_id) == ("copy", A)


def reviewed_stream(seed, decisions):
    rng, items, seen = random.Random(seed), [], []
    for each in stream(seed, events=30, most_replies=14):
        if not each.parent_id:
            each.text = " ".join([rng.choice([DAM, MILK, f"hoax {DAM}", each.text]), *each.text.split()[:3]])
            seen.append(each)
        items.append(each)
        other, at = rng.choice(seen), each.created_at
        if rng.random() < 0.05:
            subject = rng.choice([{"event_id": other.event_id}, {"claim_id": alert_id_of(other.event_id)}])
            items.append(Verdict(rng.choice(decisions), at, **subject))
        if len(decisions) > 1 and rng.random() < 0.04:
            merge = Merge(at, alert_id_of(other.event_id), alert_id_of(each.event_id))
            changed = edit(other, rng.choice([DAM, MILK]), at - other.created_at)
            items.append(rng.choice([Split(at, other.event_id), merge, changed, deletion(each)]))
    return items


@pytest.mark.parametrize("seed", range(4))
def test_alerts_claims_and_verdicts_do_not_depend_on_the_batch_size(seed):
    items = reviewed_stream(seed, ["confirmed", "dismissed", "dismissed", "undone"])
    whole = play(items, threshold=0.8)
    assert any(alert.verdict for alert in whole.alerts)
    for batch in (1, 7):
        assert play(items, threshold=0.8, batch=batch).alert_bytes() == whole.alert_bytes()


@pytest.mark.parametrize("seed", range(4))
def test_confirmations_only_add_alerts(seed):
    items = reviewed_stream(seed, ["confirmed"])
    judged, unjudged = (
        play(items, threshold=0.8),
        play([x for x in items if type(x) is not Verdict], threshold=0.8),
    )
    assert standing(judged) > standing(unjudged)
    assert raised(judged).keys() >= raised(unjudged).keys()


@pytest.mark.parametrize(
    ("value", "named"),
    [
        (b'{"verdict": "true", "event_id": "e"}', "verdict"),
        (b'{"event_id": "e", "at": 5}', "`verdict` or `regroup`"),
        (b'{"verdict": "confirmed"}', "event_id"),
        (b'{"verdict": "confirmed", "claim_id": "e"}', "claim_id"),
        (b'{"verdict": "confirmed", "event_id": 1.5e18}', "lost digits"),
        (b'{"verdict": "confirmed", "event_id": 7}', "`at`"),
        (b'{"regroup": "merge", "event_id": 7, "at": 5}', "`into`"),
    ],
)
def test_a_bad_verdict_is_refused_with_its_cause(value, named):
    with pytest.raises(BadPost, match=named):
        decode_verdict(value, None)
