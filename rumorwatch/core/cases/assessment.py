"""The final score: from the score stage's sums, and the root's text, to the log-odds that an alert rests on.

For a model with a reader:

    log-odds = bias + the root's claim + how far it makes one * the evidence of its replies

A root is read if it passed the screen or its replies have some evidence. Otherwise the screen's score stands
for it. A model without a reader has AIM's score alone.

`sums` is one `Sums`, or a trajectory of them, and the results have the same shape.
"""

from typing import Any, Literal, NamedTuple

import numpy as np

from rumorwatch.core.cases.policy import RETRACT_MARGIN, to_log_odds
from rumorwatch.core.scoring.catalogue import Detector
from rumorwatch.core.scoring.close_reading import CloseReader
from rumorwatch.core.scoring.dispute import aim_evidence_of, dispute_of, evidence_of
from rumorwatch.core.state.score_state import ScoreState, Sums, log_odds_of

Basis = Literal["claim", "dispute", "both"]

_TELLING_EVIDENCE = (
    1.0  # in log-odds; from here on replies have a root read, and are part of an alert's basis
)
_LEAST_CLAIM = -6.5  # nothing is surer than this to be no rumour


class Shares(NamedTuple):
    """How a final score is shared out."""

    root: float
    per_push: float  # of a reply in AIM's sums
    per_doubt: float = 0.0


def may_alert(detector: Detector, sums: Any) -> Any:
    """Where it is false, `assess` is under the threshold."""
    least = to_log_odds(detector.threshold)
    if not detector.model.close_reader:
        return log_odds_of(sums) >= least
    return _is_read(sums, evidence_of(sums)) | (sums.bias + np.maximum(sums.root_term, _LEAST_CLAIM) >= least)


def assess(detector: Detector | None, root_text: str, sums: Any) -> Any:
    """The final log-odds. Without the detector that made the sums, AIM's."""
    if not (detector and (reader := detector.model.close_reader)):
        return log_odds_of(sums)
    return _final(reader, root_text, sums, evidence_of(sums))


def peak_of(detector: Detector, root_text: str, score: ScoreState) -> float:
    """The highest final log-odds that the event has had."""
    if not (reader := detector.model.close_reader):
        return score.peak_log_odds
    sums = score.sums
    return float(max(_final(reader, root_text, sums, evidence) for evidence in (0.0, sums.peak_evidence)))


def shares_of(detector: Detector | None, root_text: str, sums: Sums) -> Shares:
    if not (detector and (reader := detector.model.close_reader)):
        return Shares(sums.root_term + sums.root_push / sums.weight, 1 / sums.weight)
    claim, strength = _claim(reader, root_text, sums, evidence_of(sums))
    return Shares(
        float(claim),
        float(strength * aim_evidence_of(sums) / sums.push) if sums.push > 0 else 0.0,
        float(strength * dispute_of(sums) / sums.doubt) if sums.doubt > 0 else 0.0,
    )


def basis_of(detector: Detector | None, root_text: str, sums: Sums) -> Basis | None:
    """None for a model without a reader, and where neither the root nor its replies speak for an alert."""
    if not (detector and (reader := detector.model.close_reader)):
        return None
    evidence, least = evidence_of(sums), to_log_odds(detector.threshold) - sums.bias
    claim, strength = _claim(reader, root_text, sums, evidence)
    is_claimed = claim >= least - RETRACT_MARGIN
    if strength * evidence >= _TELLING_EVIDENCE or claim < least <= claim + strength * evidence:
        return "both" if is_claimed else "dispute"
    return "claim" if is_claimed else None


def _final(reader: CloseReader, root_text: str, sums: Any, evidence: Any) -> Any:
    claim, strength = _claim(reader, root_text, sums, evidence)
    return sums.bias + claim + strength * evidence


def _claim(reader: CloseReader, root_text: str, sums: Any, evidence: Any) -> tuple[Any, Any]:
    """The root's log-odds, and how far its replies count."""
    is_read = _is_read(sums, evidence)
    log_odds, strength = reader.read(root_text) if np.any(is_read) else (0.0, 0.0)
    return np.maximum(np.where(is_read, log_odds, sums.root_term), _LEAST_CLAIM), is_read * strength


def _is_read(sums: Any, evidence: Any) -> Any:
    return (sums.passed_screen > 0) | (evidence >= _TELLING_EVIDENCE)
