"""The figures against scikit-learn's and against cases worked out by hand."""

import math
import random

import numpy as np
import pytest
from sklearn import metrics

from rumorwatch.core.records.posts import STANCES
from rumorwatch.replay.archive import Event
from rumorwatch.replay.evaluation.bootstrap import Bootstrap, intervals, measured
from rumorwatch.replay.measuring.figures import plain_figures, weighted_figures
from rumorwatch.replay.measuring.scoring import Result
from tests.labelled import made_up_events
from tests.made_up import post


def result(is_rumour, log_odds=0.0, posts=1, **more):
    return Result(Event("e", [post("root")] * posts, is_rumour), log_odds={"end": log_odds}, **more)


@pytest.mark.parametrize("seed", range(5))
def test_detection_figures_are_scikit_learns_under_any_weights(seed):
    rng = np.random.default_rng(seed)
    truth = rng.random(200) < 0.3
    scores = (truth + rng.normal(-0.5, 1, 200)).round(1)  # with ties, and some at zero
    weights = rng.poisson(1, (3, 200)).astype(float)
    figures = weighted_figures(list(map(result, truth.tolist(), scores)), weights, None)
    for row, own in enumerate(weights):
        by_class = metrics.precision_recall_fscore_support(truth, scores > 0, sample_weight=own)
        expected = {
            "accuracy": metrics.accuracy_score(truth, scores > 0, sample_weight=own),
            "macro_f1": by_class[2].mean(),
            "auc": metrics.roc_auc_score(truth, scores, sample_weight=own),
        }
        for name, (other, rumour) in zip(("precision", "recall", "f1"), by_class, strict=False):
            expected |= {f"{name}_rumour": rumour, f"{name}_non_rumour": other}
        assert {name: figures[f"{name}_end"][row] for name in expected} == pytest.approx(expected)


def test_an_event_that_was_not_scored_counts_as_a_non_rumour():
    figures = plain_figures([result(True, -math.inf), result(False, -math.inf), result(True, 1)])
    assert (figures["accuracy_end"], figures["auc_end"]) == (0.6667, 0.75)


def test_calibration_error_is_near_zero_only_for_true_odds_whatever_the_mix_of_labels():
    rng = np.random.default_rng(0)
    truth = rng.random(20_000) < 0.2
    log_odds = 2 * rng.normal(np.where(truth, 1, -1))  # the exact log-likelihood ratio

    def error(scale):
        return plain_figures(list(map(result, truth.tolist(), scale * log_odds)))["calibration_error_end"]

    assert error(1) < 0.015
    assert min(error(0.4), error(3)) > 0.08


def test_alert_figures():
    rumours = [
        result(True, posts=10, alert_after_s=60.0, posts_at_alert=1),
        result(True, posts=10, alert_after_s=600.0, posts_at_alert=5),
        result(True),
        result(True),
    ]
    others = [result(False, alert_after_s=0.0, posts_at_alert=1), *(result(False) for _ in range(9))]
    expected = {
        "recall": 0.5,
        "false_alarm_rate": 0.1,
        "median_minutes_to_alert": 5.5,
        "spread_still_to_come": 0.7,
        "precision_at_base_rate": 0.5556,  # 0.2 * 0.5 against 0.8 * 0.1
    }
    assert plain_figures(rumours + others, base_rate=0.2).items() >= expected.items()


def test_stance_figures_are_scikit_learns_and_a_missing_label_is_wrong():
    rng, events = random.Random(0), made_up_events(30)
    results = [Result(e, stances={id_: rng.choice(STANCES) for id_ in list(e.stances)[1:]}) for e in events]
    truth = [stance for each in results for stance in each.event.stances.values()]
    given = [each.stances.get(id_, "none") for each in results for id_ in each.event.stances]
    figures = plain_figures(results)
    by_class = metrics.f1_score(truth, given, labels=list(STANCES), average=None)
    assert [figures[f"stance_f1_{stance}"] for stance in STANCES] == pytest.approx(by_class, abs=1e-4)
    assert figures["stance_macro_f1"] == pytest.approx(by_class.mean(), abs=1e-4)
    assert figures["stance_accuracy"] == pytest.approx(metrics.accuracy_score(truth, given), abs=1e-4)


def test_an_interval_has_the_binomial_width_and_copies_of_a_claim_do_not_narrow_it():
    results = [
        Result(event, log_odds={"end": 1 if event.is_rumour != (number % 5 == 0) else -1})
        for number, event in enumerate(made_up_events(200))
    ]
    for copies in (1, 4):
        samples = Bootstrap(results * copies).sample([results * copies], None)
        low, high = intervals(samples)["accuracy_end"]
        assert measured(samples)["accuracy_end"] == 0.8
        assert high - low == pytest.approx(2 * 1.96 * math.sqrt(0.8 * 0.2 / 200), rel=0.15)


def test_the_figure_of_several_seeds_is_their_mean():
    events = made_up_events(10)
    runs = [
        [Result(e, log_odds={"end": 1 if e.is_rumour or wrong else -1}) for e in events] for wrong in (0, 1)
    ]
    assert measured(Bootstrap(runs[0]).sample(runs, None))["accuracy_end"] == 0.75
