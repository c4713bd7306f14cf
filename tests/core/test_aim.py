"""The incremental score against the paper's equations 1 to 8, computed from scratch."""

import numpy as np
import pytest

from rumorwatch.core.cases.lookup import explain_stored
from rumorwatch.core.state.score_state import EVIDENCE_POSTS
from tests.made_up import frame_of, play, post, stream, timeline_of, tiny_model


def from_scratch(model, posts):
    """The log-odds of one event, and each counted post's share of them."""
    root, frame = posts[0], frame_of(model, posts)
    counted = [each for each, is_counted in zip(posts, frame.counted, strict=True) if is_counted]
    w = model.aim

    f = frame.vectors[frame.counted].astype(float).T
    f_0 = np.tile(f[:, :1], len(counted))
    w_h = np.hstack([w["root_hidden.weight"], w["post_hidden.weight"]])
    hidden = np.tanh(w_h @ np.vstack([f_0, f]) + w["root_hidden.bias"][:, None])
    content = w["content_attention.weight"][0] @ hidden
    hours = [(each.created_at - root.created_at) / 3600 for each in counted]
    dynamic = np.interp(hours, np.arange(len(w["dynamic_attention"])), w["dynamic_attention"])
    weights, values = np.exp(content + dynamic), w["post_output.weight"][0] @ f + w["post_output.bias"][0]
    root_term = w["root_output.weight"][0] @ f[:, 0] + w["root_output.bias"][0]
    if model.card.architecture.aim_units:

        def units(name, vectors):
            inner = w[f"{name}_units.weight"] @ vectors + w[f"{name}_units.bias"][:, None]
            return w[f"{name}_units_output.weight"][0] @ inner.clip(min=0)

        values = 16 * np.tanh((values + units("post", f) + w["hidden_output.weight"][0] @ hidden) * 5 / 16)
        weights, root_term = weights / (1 + weights), root_term + units("root", f[:, :1])[0]
        weights[0], values[0] = 10, 0

    shares = weights / weights.sum() * values
    shares[0] += root_term
    return w["bias"] + shares.sum(), dict(zip((each.id for each in counted), shares, strict=True))


@pytest.mark.parametrize("units", [0, 4], ids=["published", "bounded"])
@pytest.mark.parametrize("seed", range(5))
def test_the_score_after_every_post_equals_the_formula(seed, units):
    model = tiny_model(seed, units=units)
    played, so_far, peaks = play([], model), {}, {}
    for each in stream(seed, events=3, most_replies=90):
        so_far.setdefault(each.event_id, []).append(each)
        expected, _ = from_scratch(model, so_far[each.event_id])
        peaks[each.event_id] = max(peaks.get(each.event_id, -np.inf), expected)
        score = played.feed([each]).score(each.event_id)
        assert (score.log_odds, score.peak_log_odds) == pytest.approx(
            (expected, peaks[each.event_id]), abs=1e-5
        )


@pytest.mark.parametrize("seed", range(3))
def test_the_timeline_is_the_formula_at_each_filled_hour_even_for_late_posts(seed):
    rng, model = np.random.default_rng(seed), tiny_model(seed)
    texts = list({each.text for each in stream(seed) if each.text.count(" ") > 4})[:40]
    ages = (rng.choice([0.2, 0.9, 1.0, 3.5, 4.1, 9.9, 300.0], len(texts)) * 3600).tolist()
    replies = [post(f"p{n}", "root", at, text) for n, (at, text) in enumerate(zip(ages, texts, strict=True))]
    timeline = timeline_of(play([post("root"), *replies], model, batch=7).score())

    assert [hour for hour, _, _ in timeline] == sorted({0, *(at // 3600 for at in ages)})
    for hour, posts, log_odds in timeline:
        until = [
            post("root"),
            *(each for each, at in zip(replies, ages, strict=True) if at < (hour + 1) * 3600),
        ]
        assert (posts, log_odds) == (len(until), pytest.approx(from_scratch(model, until)[0], abs=1e-5))


@pytest.mark.parametrize("units", [0, 4], ids=["published", "bounded"])
@pytest.mark.parametrize("seed", range(3))
def test_the_evidence_is_the_strongest_posts_with_their_exact_shares(seed, units):
    model, posts = tiny_model(seed, units=units), stream(seed, events=6)
    session = play(posts, model).session
    for event_id in session.states:
        _, why = explain_stored(session.store, session.catalogue, event_id)
        _, shares = from_scratch(model, [each for each in posts if each.event_id == event_id])
        replies = sorted(set(shares) - {"p0"}, key=lambda post_id: -abs(shares[post_id]))
        expected = {post_id: shares[post_id] for post_id in ["p0", *replies[:EVIDENCE_POSTS]]}
        assert {quoted.id: quoted.share for quoted in why.evidence} == pytest.approx(expected, abs=1e-5)
        total = why.bias + sum(quoted.share for quoted in why.evidence) + why.other_share
        assert total == pytest.approx(why.log_odds, abs=1e-5)
