"""How the root and its replies make the final score, with the bundled models."""

import random
import shutil

import pytest

from rumorwatch.core.errors import UserError
from rumorwatch.core.scoring import folder
from rumorwatch.core.scoring.catalogue import model_folders, open_catalogue
from rumorwatch.core.scoring.reader import NETWORK_FILE, READER_FOLDER
from rumorwatch.core.session import Session
from tests.made_up import Played, deletion, edit, post

CLAIM = "The government is spraying chemtrails to control the weather and the media is covering it up"
REPORT = "The harbour bridge will close for three weeks in May for repairs, the city council said on Monday"
WALK = "Took my dog to the beach this afternoon and he would not leave the water"
DENIALS = [
    "this is fake",
    "not true at all",
    "already debunked",
    "stop spreading lies",
    "a hoax, no evidence",
]
BLAND = ["nice", "good morning all", "thanks", "have a lovely day", "ok then", "see you soon"]
TAILS = ["", "mate", "friends", "folks", "people", "honestly", "again", "today", "man", "guys"]


@pytest.fixture(scope="module")
def catalogue():
    return open_catalogue("auto")


@pytest.fixture
def run(catalogue):
    return lambda posts, batch=1000: Played(Session(catalogue)).feed(posts, batch)


def varied(texts, count):
    return [f"{texts[at % len(texts)]} {TAILS[at // len(texts) % len(TAILS)]}" for at in range(count)]


def thread(root, replies=(), author=lambda at: f"u{at}", event="e"):
    posts = [
        post(f"p{at}", "root", 30 * at, text, event, author_id=author(at))
        for at, text in enumerate(replies, 1)
    ]
    return [post("root", text=root, event=event, author_id="poster"), *posts]


def final(played):
    [result] = played.session.results(["e"])
    return result.final


def test_doubt_grows_with_distinct_accounts_and_not_with_one_that_repeats_itself(run):
    scores = [final(run(thread(REPORT, varied(DENIALS, count)))).now for count in (0, 2, 10, 40, 200)]
    assert scores == sorted(set(scores))
    one_account = run(thread(REPORT, varied(DENIALS, 200), author=lambda at: "same"))
    assert final(one_account).now < scores[1]
    assert not one_account.alerts


@pytest.mark.parametrize(
    "ending",
    [
        "",
        pytest.param(
            "Anyway, off to lunch",
            marks=pytest.mark.xfail(strict=True, reason="two sentences drown it; see docs/model-card.md"),
        ),
    ],
)
def test_denials_count_amid_other_talk(run, ending):
    def amid_talk(replies):
        return [f"My sister sent me this on the train. {each}. {ending}" for each in replies]

    assert run(thread(REPORT, amid_talk(varied(DENIALS, 20)))).alerts
    assert not run(thread(REPORT, amid_talk(varied(BLAND, 20)))).alerts


def test_an_alert_says_what_it_rests_on(run):
    assert run(thread(CLAIM)).alerts[-1].basis == "claim"
    assert run(thread(REPORT, varied(DENIALS, 40))).alerts[0].basis == "dispute"
    assert run(thread(CLAIM, varied(DENIALS, 100))).alerts[-1].basis == "both"


@pytest.mark.parametrize(
    ("root", "denials"),
    [(WALK, DENIALS), ("下午带狗狗去海边玩，它赖在水里不肯走", ["假的", "这是谣言", "别造谣", "不是真的"])],
)
def test_doubt_counts_for_nothing_where_the_root_claims_nothing(run, root, denials):
    assert not run(thread(root, varied(denials, 60))).alerts


def test_replies_speak_against_a_rumour_even_if_its_root_is_not_read(run):
    talk = "Good morning everyone, I hope you all have a lovely weekend"
    played = run(thread(talk, varied(BLAND, 30)))
    [result] = played.session.results(["e"])
    assert not result.state.score.sums.passed_screen
    assert result.final.now < final(run(thread(talk))).now


def test_bland_replies_take_no_alert_back(run):
    played = run(thread(REPORT, varied(DENIALS, 25) + varied(BLAND, 300)))
    assert played.alerts
    assert "retracted" not in {alert.type for alert in played.alerts}


@pytest.mark.parametrize("denials", [DENIALS, ["es mentira", "esto es falso", "es un bulo"]])
def test_a_root_with_no_words_is_scored_by_its_replies(run, denials):
    assert run(thread("https://example.com/a 😱", varied(denials, 30))).alerts[0].basis == "dispute"
    assert not run(thread("https://example.com/a 😱", varied(BLAND, 30))).alerts


def test_a_claim_is_found_behind_padding_and_disguises(run):
    prose = " ".join(
        f"On day {day} we walked by the river and had tea with {TAILS[day % 10]}." for day in range(30)
    )
    for padding in (prose, "la " * 400, "." * 1200):
        assert run(thread(f"{padding} {CLAIM}")).alerts
    assert final(run(thread("\u200b\xad".join(CLAIM)))) == final(run(thread(CLAIM)))


def test_shares_add_up_and_no_alert_depends_on_the_batch(run):
    rng, posts = random.Random(0), []
    for number, root in enumerate([CLAIM, REPORT, WALK, ""]):
        replies = rng.sample(varied(DENIALS, 30) + varied(BLAND, 50), 80)
        own = thread(root, replies, lambda at: f"u{rng.randrange(60)}", f"e{number}")
        posts += [*own, deletion(own[3]), edit(own[5], "that is a lie")]
    whole = run(posts)
    assert len(whole.alerts) > 3
    for alert in whole.alerts:
        shares = sum(each.share for each in alert.evidence)
        assert alert.log_odds == pytest.approx(alert.bias + shares + alert.other_share, abs=1e-4)
        assert alert.timeline[-1].confidence == pytest.approx(alert.confidence, abs=1e-5)
    assert run(posts, batch=7).alert_bytes() == whole.alert_bytes()


@pytest.mark.parametrize("bland", [5, 300], ids=["scored afresh", "subtracted"])
def test_deleting_the_denials_takes_the_alert_back(run, bland):
    posts = thread(REPORT, varied(DENIALS, 25) + varied(BLAND, bland))
    played = run(posts).feed([deletion(each) for each in posts[1:26]])
    assert played.alerts[-1].type == "retracted"
    assert final(played).now == pytest.approx(final(run([posts[0], *posts[26:]])).now, abs=0.1)


@pytest.mark.parametrize(("damage", "says"), [(None, "cannot read"), (b"other", "damaged")])
def test_a_model_is_refused_without_its_reader(tmp_path, damage, says):
    shutil.copytree(*model_folders("zh"), tmp_path / "zh")
    shutil.copytree(folder.BUNDLE_FOLDER / READER_FOLDER, tmp_path / READER_FOLDER)
    (network := tmp_path / READER_FOLDER / NETWORK_FILE).unlink()
    if damage:
        network.write_bytes(damage)
    with pytest.raises(UserError, match=f"{says}.*never scores without its reader"):
        open_catalogue(str(tmp_path))
