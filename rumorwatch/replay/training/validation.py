"""Chooses the threshold and takes the validation figures, from events that each fold's model never saw."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import msgspec

from rumorwatch.core.catalogue import Catalogue
from rumorwatch.core.model import Model
from rumorwatch.replay.archive import Event, posts_until
from rumorwatch.replay.evaluation.figures import plain_figures
from rumorwatch.replay.evaluation.scoring import Result, score_events, score_to_the_end
from rumorwatch.replay.progress import with_progress
from rumorwatch.replay.threshold import threshold_for_rate

# With few or easy non-rumours the rate allows less, but an alert should be likelier right than wrong.
_LEAST_THRESHOLD = 0.5


class Fold(NamedTuple):
    model: Model
    events: list[Event]
    chatter: list[Event]


def choose_threshold(folds: Sequence[Fold], false_alarm_rate: float) -> float:
    """The rate must hold for feeds that describe the root's author and for those that do not."""
    described: list[float] = []
    bare: list[float] = []
    for model, events, _ in with_progress(folds, "Choosing the threshold"):
        catalogue, others = Catalogue([model]), [event for event in events if event.is_rumour is False]
        peaks = [result.peak_log_odds for result in score_to_the_end(others, catalogue)]
        described += peaks
        if any(event.posts[0].author_followers is not None for event in others):
            peaks = [
                r.peak_log_odds for r in score_to_the_end(list(map(_without_profile, others)), catalogue)
            ]
        bare += peaks
    if not described:
        return 1.0
    return max(
        *(threshold_for_rate(peaks, false_alarm_rate) for peaks in (described, bare)), _LEAST_THRESHOLD
    )


def validation_figures(folds: Sequence[Fold], threshold: float) -> dict[str, float]:
    def score(description: str, choose: Callable[[Fold], list[Event]]) -> list[Result]:
        return [
            result
            for fold in with_progress(folds, description)
            for result in score_events(choose(fold), Catalogue([fold.model], threshold))
        ]

    figures = plain_figures(score("Validating", lambda fold: fold.events))
    if "accuracy_2h" in figures:
        bare = score(
            "Trying it without profiles", lambda fold: [_without_profile(e, 7200) for e in fold.events]
        )
        figures["accuracy_2h_without_profiles"] = plain_figures(bare)["accuracy_2h"]
    if chatter := score("Trying small talk", lambda fold: fold.chatter):
        figures["small_talk_alarm_rate"] = plain_figures(chatter)["false_alarm_rate"]
    return figures


def _without_profile(event: Event, deadline_s: float | None = None) -> Event:
    root, *replies = posts_until(event, deadline_s)
    return replace(event, posts=[msgspec.structs.replace(root, author_followers=None), *replies])
