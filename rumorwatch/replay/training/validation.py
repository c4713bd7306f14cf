"""Chooses the threshold and takes the validation figures, from events that each fold's model never saw."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import msgspec

from rumorwatch.core.scoring.catalogue import Catalogue
from rumorwatch.core.scoring.model import Model
from rumorwatch.replay.archive import Event, posts_until
from rumorwatch.replay.measuring.figures import plain_figures
from rumorwatch.replay.measuring.scoring import Result, score_events, score_to_the_end
from rumorwatch.replay.progress import with_progress
from rumorwatch.replay.threshold import threshold_for_rate

# With few or easy non-rumours the rate allows less, but an alert should be likelier right than wrong.
_LEAST_THRESHOLD = 0.5


class Fold(NamedTuple):
    model: Model
    events: list[Event]
    chatter: list[Event]


def choose_threshold(folds: Sequence[Fold], false_alarm_rate: float, by_story: bool) -> float:
    """The rate must hold for feeds that describe the root's author and for those that do not.

    A story's events stand or fall together, so there it must hold in the worst fold, not just on average.
    """
    peaks: defaultdict[tuple[int, bool], list[float]] = defaultdict(list)
    for number, (model, events, _) in enumerate(with_progress(folds, "Choosing the threshold")):
        catalogue, others = Catalogue([model]), [event for event in events if event.is_rumour is False]
        described = bare = score_to_the_end(others, catalogue)
        if any(event.posts[0].author_followers is not None for event in others):
            bare = score_to_the_end(list(map(_without_profile, others)), catalogue)
        for with_profile, results in ((True, described), (False, bare)):
            peaks[number if by_story else 0, with_profile] += [result.peak_log_odds for result in results]
    thresholds = [threshold_for_rate(own, false_alarm_rate) for own in peaks.values() if own]
    return max(*thresholds, _LEAST_THRESHOLD) if thresholds else 1.0


def threshold_on_background(folds: Sequence[Fold], false_alarm_rate: float) -> float:
    """The rate is then the share of a real feed that alerts."""
    results = (score_to_the_end(fold.chatter, Catalogue([fold.model], 1.0)) for fold in folds)
    peaks = [result.peak_log_odds for own in results for result in own]
    return max(threshold_for_rate(peaks, false_alarm_rate), _LEAST_THRESHOLD)


def validation_figures(folds: Sequence[Fold], threshold: float, has_background: bool) -> dict[str, float]:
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
        figures["ordinary_alarm_rate" if has_background else "small_talk_alarm_rate"] = plain_figures(
            chatter
        )["false_alarm_rate"]
    return figures


def _without_profile(event: Event, deadline_s: float | None = None) -> Event:
    root, *replies = posts_until(event, deadline_s)
    return replace(event, posts=[msgspec.structs.replace(root, author_followers=None), *replies])
