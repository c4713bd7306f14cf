"""The final score: from the score stage's sums, and the root's text, to the log-odds that an alert rests on.

`sums` is one `Sums`, or a trajectory of them, and the results have the same shape.
"""

from typing import Any, Literal, NamedTuple

from rumorwatch.core.cases.policy import to_log_odds
from rumorwatch.core.scoring.catalogue import Detector
from rumorwatch.core.state.score_state import ScoreState, log_odds_of

Basis = Literal["claim", "dispute", "both"]


class Assessment(NamedTuple):
    log_odds: Any
    root_shift: Any = 0.0  # what a close reading adds to the root's share
    other_shift: Any = 0.0  # what is added beside the shares of single posts


def may_alert(detector: Detector, sums: Any) -> Any:
    """The screen, which every post meets. Where it is false, `assess` is under the threshold."""
    return log_odds_of(sums) >= to_log_odds(detector.threshold)


def assess(detector: Detector, root_text: str, sums: Any) -> Assessment:
    return Assessment(log_odds_of(sums))


def basis_of(detector: Detector, root_text: str, score: ScoreState) -> Basis | None:
    return None


def peak_of(detector: Detector, root_text: str, score: ScoreState) -> float:
    """The highest final log-odds that the event has had."""
    return score.peak_log_odds
