"""Scores labelled events through the serving engine."""

import math
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from rumorwatch.core.records.posts import Stance
from rumorwatch.core.scoring.catalogue import Catalogue
from rumorwatch.core.scoring.odds import to_log_odds
from rumorwatch.core.session import Session
from rumorwatch.replay.archive import Event

DEADLINES_S = {
    "root": -math.inf,
    "5m": 300.0,
    "15m": 900.0,
    "1h": 3600.0,
    "2h": 7200.0,
    "6h": 21_600.0,
    "24h": 86_400.0,
    "end": math.inf,
}


@dataclass(slots=True)
class Result:
    """What a model made of one event. One that it could not score stays at minus infinity."""

    event: Event
    model: str | None = None
    language: str = ""
    # By deadline, and as if rumours and non-rumours were equally common, whatever the model's base rate.
    log_odds: dict[str, float] = field(default_factory=dict)
    peak_log_odds: float = -math.inf  # as the threshold meets it
    alert_after_s: float | None = None
    posts_at_alert: int = 0
    stances: dict[str, Stance] = field(default_factory=dict)


def posts_by(event: Event, deadline_s: float) -> int:
    """How many of the event's posts are in by then. The first always is."""
    start = event.posts[0].created_at
    return bisect_right(event.posts, deadline_s, lo=1, key=lambda post: post.created_at - start)


def score_events(
    events: Sequence[Event], catalogue: Catalogue, deadlines_s: Mapping[str, float] = DEADLINES_S
) -> list[Result]:
    """Feeds every event up to each deadline in turn, so that each post is scored once."""
    session = Session(catalogue)
    priors = {model.version: to_log_odds(model.card.base_rate) for model, _ in catalogue.detectors}
    results = {event.id: Result(event) for event in events}
    fed = dict.fromkeys(results, 0)
    for deadline, deadline_s in deadlines_s.items():
        posts = []
        for event in events:
            due = posts_by(event, deadline_s)
            posts += event.posts[fed[event.id] : due]
            fed[event.id] = due
        for outcome in session.feed(posts):
            for alert in outcome.alerts:
                if alert.type == "raised":
                    result = results[alert.event_id]
                    at = datetime.fromisoformat(alert.at).timestamp()
                    result.alert_after_s = at - result.event.posts[0].created_at
                    result.posts_at_alert = alert.posts
            for labels in outcome.labels:
                for event_id, post_id, stance in labels.rows():
                    results[event_id].stances[post_id] = stance
        for event_id, state, final in session.results(results):
            result, model = results[event_id], state.score.model if state.score else ""
            result.log_odds[deadline] = final.now - priors[model] if final else -math.inf
            if final:
                result.model, result.peak_log_odds = model, final.peak
                result.language = state.root.language if state.root else ""
    return list(results.values())


def score_to_the_end(events: Sequence[Event], catalogue: Catalogue) -> list[Result]:
    """Quicker than `score_events`, where only the peaks matter."""
    return score_events(events, catalogue, {"end": math.inf})
