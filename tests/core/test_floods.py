"""One account repeating itself, or many repeating one text, can neither raise nor bury an alert."""

from itertools import pairwise, product

import pytest

from rumorwatch.core.cases.policy import RETRACT_MARGIN
from rumorwatch.core.scoring.catalogue import open_catalogue
from rumorwatch.core.scoring.model import Model
from rumorwatch.core.scoring.odds import to_confidence
from rumorwatch.core.scoring.repeats import RECENT_POSTS
from tests.made_up import WORDS, frame_of, play, post, stream, tiny_model

# A root of no interest, one that looks like a rumour, then words of doubt and words of delight.
TEXTS = {
    "en": (
        "Lovely morning for a walk by the river with the dog",
        "BREAKING: gunman reportedly holding at least 12 hostages inside Velden station, witnesses say",
        ["is this confirmed?", "source?", "fake", "not true", "hoax", "unverified reports", "police say"],
        ["so proud", "beautiful", "love this", "well said", "thank you", "freedom", "solidarity"],
    ),
    "zh": (
        "今天天气真好，和朋友去公园散步，晚安",
        "紧急通知：青岚市的自来水今天被污染了，已有多人中毒，请大家转发",
        ["真的假的？", "求证", "谣言", "假的", "求辟谣", "太可怕了", "真的吗"],
        ["好可爱", "哈哈哈", "好美", "喜欢", "加油", "晚安", "收藏"],
    ),
}


def one_account(words):
    texts = [" ".join(three) for three in product(words, repeat=3)]
    return [post(f"f{n}", "root", 60 + n, text, author_id="loud") for n, text in enumerate(texts)]


def one_text(words):
    text = " ".join(words)
    return [
        post(f"f{n}", "root", 60 + n, f"@user{n} {text} http://a.example/{n}", author_id=f"bot{n}")
        for n in range(400)
    ]


def crowd(words):
    texts = [" ".join(two) for two in product(words, repeat=2)]
    return [post(f"c{n}", "root", 60 + n, text, author_id=f"u{n}") for n, text in enumerate(texts)]


@pytest.fixture(scope="module", params=list(TEXTS))
def bundled(request):
    return open_catalogue(request.param).detectors[0].model, *TEXTS[request.param]


@pytest.mark.parametrize("flood", [one_account, one_text])
def test_a_flood_raises_no_alert_that_a_crowd_would(bundled, flood):
    model, quiet, _, doubt, _ = bundled
    root = post("root", text=quiet)
    assert play([root, *flood(doubt)], model).alerts == []
    # Whatever the threshold, then: the flood is worth one post, and the crowd far more.
    once, flooded, crowded = (
        play([root, *posts], model).score() for posts in (flood(doubt)[:1], flood(doubt), crowd(doubt))
    )
    assert crowded.log_odds > flooded.peak_log_odds == once.peak_log_odds


@pytest.mark.parametrize("flood", [one_account, one_text])
def test_a_flood_retracts_no_alert_and_hides_no_doubt(bundled, flood):
    model, _, suspect, doubt, delight = bundled
    root = post("root", text=suspect)
    [alone] = play([root], model).session.results()
    just_reached = to_confidence(alone.final.now - 1e-6)
    played = play([root, *flood(delight)], model, threshold=just_reached)
    assert played.session.case("e").status.is_active
    assert "retracted" not in [alert.type for alert in played.alerts]
    once, flooded = (
        play([root, *posts, *crowd(doubt)], model).score() for posts in (flood(delight)[:1], flood(delight))
    )
    assert flooded.log_odds == once.log_odds


@pytest.mark.parametrize("flood", [one_account, one_text])
def test_a_flood_counts_once_however_many_others_reply_in_between(flood):
    others = [
        post(f"c{n}", "root", n, " ".join(two), author_id=f"u{n}")
        for n, two in enumerate(product(WORDS[:18], WORDS[18:]))
    ]
    mixed = [each for pair in zip(flood(WORDS[:7]), others, strict=False) for each in pair]
    counted = frame_of(tiny_model(), [post("root"), *mixed]).counted[1:]
    assert counted[::2].sum() == 1
    assert counted[1::2].sum() > 3 * RECENT_POSTS


@pytest.mark.parametrize("seed", range(5))
def test_no_reply_moves_the_score_as_far_as_a_retraction_needs(seed):
    model = tiny_model(seed, units=4)
    at_the_limits = {name: each * 20 for name, each in model.aim.items()}
    model = Model(model.card, model.encoder, at_the_limits, model.stance)
    posts = stream(seed, events=30)
    played, scores = play([], model), {}
    for each in posts:
        scores.setdefault(each.event_id, []).append(played.feed([each]).score(each.event_id).log_odds)
    steps = [abs(after - before) for own in scores.values() for before, after in pairwise(own)]
    assert 1.4 < max(steps) < RETRACT_MARGIN
