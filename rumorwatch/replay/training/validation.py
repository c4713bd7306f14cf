"""Chooses the threshold and takes the validation figures, from events that each fold's model never saw."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import msgspec

from rumorwatch.core.catalogue import Catalogue
from rumorwatch.core.model import Model
from rumorwatch.core.policy import to_confidence
from rumorwatch.replay.archive import Event
from rumorwatch.replay.measures import Result, alert_figures, detection_figures, score_events, stance_figures
from rumorwatch.replay.progress import with_progress


class Fold(NamedTuple):
    model: Model
    events: list[Event]
    chatter: list[Event]


def validate(folds: Sequence[Fold], false_alarm_rate: float) -> tuple[float, dict[str, float]]:
    def score(
        description: str, choose: Callable[[Fold], list[Event]], threshold: float = 1.0
    ) -> list[Result]:
        return [
            result
            for fold in with_progress(folds, description)
            for result in score_events(choose(fold), Catalogue([fold.model], threshold))
        ]

    # The rate must hold for feeds that describe the root's author and for those that do not.
    described = score("Choosing the threshold", lambda fold: [e for e in fold.events if e.is_rumour is False])
    bare = score("Trying it without profiles", lambda fold: list(map(_without_profile, fold.events)))
    threshold = max(choose_threshold(results, false_alarm_rate) for results in (described, bare))

    results = score("Validating", lambda fold: fold.events, threshold)
    figures = detection_figures(results) | alert_figures(results) | stance_figures(results)
    figures["accuracy_2h_without_profiles"] = detection_figures(bare)["accuracy_2h"]
    if chatter := score("Trying small talk", lambda fold: fold.chatter, threshold):
        figures["small_talk_alarm_rate"] = alert_figures(chatter)["false_alarm_rate"]
    return threshold, figures


def choose_threshold(results: Sequence[Result], false_alarm_rate: float) -> float:
    """Every rescore risks a false alarm, so this goes by the highest score that non-rumours reach."""
    peaks = sorted((r.peak_log_odds for r in results if r.event.is_rumour is False), reverse=True)
    highest_quiet = peaks[min(int(false_alarm_rate * len(peaks)), len(peaks) - 1)]
    # With few or easy non-rumours that can be low, but an alert should at least be likelier right than wrong.
    return min(max(math.floor(to_confidence(highest_quiet) * 10_000 + 1) / 10_000, 0.5), 1.0)


def _without_profile(event: Event) -> Event:
    root, *replies = event.posts
    return replace(event, posts=[msgspec.structs.replace(root, author_followers=None), *replies])
