"""Turns results into figures.

Each figure is computed for many weightings of the events at once, a row of `weights` for each. A row of
ones gives the figure itself, and the bootstrap's rows give its interval. NaN is a figure without a basis.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from rumorwatch.core.records.columns import Floats
from rumorwatch.core.records.posts import STANCES
from rumorwatch.replay.measuring.scoring import Result
from rumorwatch.settings.models import DEFAULT_BASE_RATE

CALIBRATION_BINS = 10

Figures = dict[str, Floats]


@np.errstate(invalid="ignore", divide="ignore")
def weighted_figures(results: Sequence[Result], weights: Floats, base_rate: float | None) -> Figures:
    """Without a base rate there are no alert figures, as for a baseline that has no threshold."""
    figures: Figures = {}
    if labelled := [row for row, result in enumerate(results) if result.event.is_rumour is not None]:
        own, own_weights = [results[row] for row in labelled], weights[:, labelled]
        truth = np.array([result.event.is_rumour for result in own])
        for deadline in own[0].log_odds:
            log_odds = np.array([result.log_odds[deadline] for result in own])
            figures |= {
                f"{name}_{deadline}": of for name, of in _detection(truth, log_odds, own_weights).items()
            }
        if base_rate is not None:
            figures |= _alerts(own, truth, own_weights, base_rate)
    if (confusions := stance_confusions(results))[:, :, :-1].any():
        figures |= _stance(np.tensordot(weights, confusions, 1))
    return figures


def plain_figures(results: Sequence[Result], base_rate: float | None = DEFAULT_BASE_RATE) -> dict[str, float]:
    figures = weighted_figures(results, np.ones((1, len(results))), base_rate)
    return counts(results) | {
        name: round(float(of[0]), 4) for name, of in figures.items() if np.isfinite(of[0])
    }


def mean_figures(runs: Sequence[Sequence[Result]], base_rate: float = DEFAULT_BASE_RATE) -> dict[str, float]:
    means = mean_over_runs([plain_figures(run, base_rate) for run in runs])
    return {name: round(float(mean), 4) for name, mean in means.items()}


def mean_over_runs(by_run: Sequence[Mapping[str, float | Floats]]) -> Figures:
    """Of the figures that every run has."""
    return {
        name: np.mean(np.array([figures[name] for figures in by_run]), axis=0)
        for name in by_run[0]
        if all(name in figures for figures in by_run)
    }


def counts(results: Sequence[Result]) -> dict[str, int]:
    labels = [result.event.is_rumour for result in results]
    found = {"rumours": labels.count(True), "non_rumours": labels.count(False)}
    confusion = stance_confusions(results).sum(axis=0)
    return (found if any(found.values()) else {}) | (
        {"stance_posts": int(confusion.sum())} if confusion[:, :-1].any() else {}
    )


def stance_confusions(results: Sequence[Result]) -> NDArray[np.int64]:
    """For each event, its posts by true stance and given stance. The last column is for no stance."""
    confusions = np.zeros((len(results), len(STANCES), len(STANCES) + 1), np.int64)
    for row, result in enumerate(results):
        for post_id, truth in result.event.stances.items():
            given = result.stances.get(post_id)
            confusions[row, STANCES.index(truth), STANCES.index(given) if given else -1] += 1
    return confusions


def calibration_bins(
    truth: NDArray[np.bool_], log_odds: Floats, weights: Floats
) -> tuple[Floats, Floats, Floats]:
    """For each tenth of confidence: its share of the events, and that times its rumours and its confidence.

    Both labels count alike, as `Result.log_odds` assumes.
    """
    balanced = weights / np.where(truth, (weights @ truth)[:, None], (weights @ ~truth)[:, None]) / 2
    confidence = expit(log_odds)
    bins = np.eye(CALIBRATION_BINS)[
        np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    ]
    return balanced @ bins, balanced @ (bins * truth[:, None]), balanced @ (bins * confidence[:, None])


def _detection(truth: NDArray[np.bool_], log_odds: Floats, weights: Floats) -> Figures:
    """An event is called a rumour when that is the likelier label."""
    confusion = (weights @ np.eye(4)[2 * ~truth + (log_odds <= 0)]).reshape(-1, 2, 2)
    figures = _classification(confusion, ("rumour", "non_rumour"))
    if truth.any() and not truth.all():
        _, rumours, confidence = calibration_bins(truth, log_odds, weights)
        figures["calibration_error"] = np.abs(rumours - confidence).sum(axis=1)
        figures["auc"] = _auc(truth, log_odds, weights)
    return figures


def _classification(confusion: Floats, classes: Sequence[str]) -> Figures:
    """`confusion` is by weighting, true class and given class."""
    right = confusion.diagonal(axis1=1, axis2=2)
    true, given = confusion.sum(axis=2), confusion.sum(axis=1)[:, : len(classes)]
    f1 = np.nan_to_num(2 * right / (true + given))
    figures = {"accuracy": right.sum(axis=1) / true.sum(axis=1), "macro_f1": f1.mean(axis=1)}
    for name, by_class in (("precision", right / given), ("recall", right / true), ("f1", f1)):
        figures |= {f"{name}_{label}": by_class[:, at] for at, label in enumerate(classes)}
    return figures


def _auc(truth: NDArray[np.bool_], scores: Floats, weights: Floats) -> Floats:
    others = np.flatnonzero(~truth)[np.argsort(scores[~truth])]
    # The weight of the lowest non-rumours, by their number.
    running = np.zeros((len(others) + 1, len(weights)))
    np.cumsum(weights.T[others], axis=0, out=running[1:])
    below, up_to = (running[scores[others].searchsorted(scores[truth], side)] for side in ("left", "right"))
    rumours = weights.T[truth]
    beaten = (rumours * (below + up_to)).sum(axis=0) / 2  # a tie counts half
    auc: Floats = beaten / (rumours.sum(axis=0) * running[-1])
    return auc


def _alerts(
    results: Sequence[Result], truth: NDArray[np.bool_], weights: Floats, base_rate: float
) -> Figures:
    alerted = np.array([result.alert_after_s is not None for result in results])
    recall, false_alarm_rate = (weights @ (alerted & side) / (weights @ side) for side in (truth, ~truth))
    right, wrong = base_rate * recall, (1 - base_rate) * false_alarm_rate
    figures = {
        "recall": recall,
        "false_alarm_rate": false_alarm_rate,
        "precision_at_base_rate": right / (right + wrong),
    }
    if caught := np.flatnonzero(alerted & truth).tolist():
        own, own_weights = [results[row] for row in caught], weights[:, caught]
        to_come = [1 - result.posts_at_alert / len(result.event.posts) for result in own]
        figures["spread_still_to_come"] = own_weights @ to_come / own_weights.sum(axis=1)
        minutes = np.array([result.alert_after_s for result in own]) / 60
        figures["median_minutes_to_alert"] = _median(minutes, own_weights)
    return figures


def _median(values: Floats, weights: Floats) -> Floats:
    order = np.argsort(values)
    running = weights[:, order].cumsum(axis=1)
    half = running[:, -1:] / 2
    lower, upper = (values[order][reached.argmax(axis=1)] for reached in (running >= half, running > half))
    return np.where(half[:, 0] > 0, (lower + upper) / 2, np.nan)


def _stance(confusion: Floats) -> Figures:
    return {f"stance_{name}": of for name, of in _classification(confusion, STANCES).items()}
