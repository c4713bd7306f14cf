"""Scores labelled events through the serving engine, and turns the results into figures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score

from rumorwatch.core.catalogue import Catalogue
from rumorwatch.core.posts import STANCES, Stance
from rumorwatch.replay.archive import Event
from rumorwatch.replay.session import Session

DEADLINES_S = {"root": -math.inf, "15m": 900.0, "2h": 7200.0, "end": math.inf}


@dataclass(slots=True)
class Result:
    """What the engine made of one event. One that it could not score stays at minus infinity."""

    event: Event
    model: str | None = None
    log_odds: dict[str, float] = field(default_factory=dict)  # by deadline
    peak_log_odds: float = -math.inf
    alert_after_s: float | None = None
    stances: dict[str, Stance] = field(default_factory=dict)


def score_events(events: Sequence[Event], catalogue: Catalogue) -> list[Result]:
    """Feeds every event up to each deadline in turn, so that each post is scored once."""
    session = Session(catalogue)
    results = {event.id: Result(event) for event in events}
    fed = dict.fromkeys(results, 0)
    for deadline, deadline_s in DEADLINES_S.items():
        posts = []
        for event in events:
            due = 1 + sum(
                post.created_at - event.posts[0].created_at <= deadline_s for post in event.posts[1:]
            )
            posts += event.posts[fed[event.id] : due]
            fed[event.id] = due
        for outcome in session.feed(posts):
            for alert in outcome.alerts:
                if alert.type == "raised":
                    result = results[alert.event_id]
                    at = datetime.fromisoformat(alert.at).timestamp()
                    result.alert_after_s = at - result.event.posts[0].created_at
            for event_id, labels in outcome.labels.items():
                results[event_id].stances |= {label.id: label.stance for label in labels}
        for event_id, result in results.items():
            tally = session.states[event_id].tally
            result.log_odds[deadline] = tally.log_odds if tally else -math.inf
            if tally:
                result.model, result.peak_log_odds = tally.model, tally.peak_log_odds
    return list(results.values())


def detection_figures(results: Sequence[Result]) -> dict[str, float]:
    """Accuracy and macro-F1 take a confidence above 0.5 for a rumour."""
    labelled = [result for result in results if result.event.is_rumour is not None]
    if not labelled:
        return {}
    truth = np.array([result.event.is_rumour for result in labelled])
    figures: dict[str, float] = {"rumours": int(truth.sum()), "non_rumours": int((~truth).sum())}
    for deadline in DEADLINES_S:
        log_odds = np.nan_to_num([result.log_odds[deadline] for result in labelled], neginf=-1e9)
        figures[f"accuracy_{deadline}"] = accuracy_score(truth, log_odds > 0)
        figures[f"macro_f1_{deadline}"] = f1_score(truth, log_odds > 0, average="macro")
        if 0 < truth.sum() < len(truth):
            figures[f"auc_{deadline}"] = roc_auc_score(truth, log_odds)
    return _rounded(figures)


def alert_figures(results: Sequence[Result]) -> dict[str, float]:
    figures = {}
    for name, is_rumour in (("recall", True), ("false_alarm_rate", False)):
        if alerted := [r.alert_after_s is not None for r in results if r.event.is_rumour is is_rumour]:
            figures[name] = sum(alerted) / len(alerted)
    if delays_s := [r.alert_after_s for r in results if r.event.is_rumour and r.alert_after_s is not None]:
        figures["median_minutes_to_alert"] = float(np.median(delays_s)) / 60
    return _rounded(figures)


def stance_figures(results: Sequence[Result]) -> dict[str, float]:
    """A post that got no label counts as wrong. Empty if no post has both a true and a predicted label."""
    truth = [stance for result in results for stance in result.event.stances.values()]
    predicted = [
        result.stances.get(post_id, "none") for result in results for post_id in result.event.stances
    ]
    if not set(predicted) - {"none"}:
        return {}
    by_class = f1_score(truth, predicted, labels=list(STANCES), average=None, zero_division=0)
    return _rounded(
        {
            "stance_posts": len(truth),
            "stance_accuracy": accuracy_score(truth, predicted),
            "stance_macro_f1": by_class.mean(),
        }
        | {f"stance_f1_{stance}": f1 for stance, f1 in zip(STANCES, by_class, strict=True)}
    )


def _rounded(figures: dict[str, float]) -> dict[str, float]:
    return {
        name: value if isinstance(value, int) else round(float(value), 4) for name, value in figures.items()
    }
