"""The final score: from the score stage's sums, and the root's text, to the log-odds that an alert rests on.

For a model with a reader:

    log-odds = bias + the root's claim + how far it makes one * the evidence of its replies

Bland replies lower AIM's mean, and must not take an alert back. So a score that has been high is held there.

A root is read if it passed the screen or its replies have some evidence. Otherwise the screen's score stands
for it. A model without a reader has AIM's score alone.

`sums` is one `Sums`, or a trajectory of them, and the results have the same shape.
"""

from typing import Any, Literal, NamedTuple

import numpy as np

from rumorwatch.core.cases.policy import RETRACT_MARGIN
from rumorwatch.core.scoring.catalogue import Detector
from rumorwatch.core.scoring.close_reading import CloseReader
from rumorwatch.core.scoring.dispute import evidence_of
from rumorwatch.core.scoring.odds import to_log_odds
from rumorwatch.core.state.score_state import ScoreState, Sums, log_odds_of

Basis = Literal["claim", "dispute", "both"]

# In log-odds. From here on replies have a root read, and are part of an alert's basis.
_TELLING_EVIDENCE = 1.0
_LEAST_CLAIM = -6.5  # nothing is surer than this to be no rumour
# A peak from this height is held whole. One that is short of it can fall by this many times the shortfall.
_HELD_FROM, _FALL = 3.0, 3.0


class Shares(NamedTuple):
    """How a final score is shared out."""

    root: float
    per_push: float  # of a reply in AIM's sums
    per_doubt: float = 0.0
    held: float = 0.0  # what earlier replies gave, and later ones could not take


class _Parts(NamedTuple):
    claim: Any
    strength: Any  # how far the replies count
    evidence: Any
    peak: Any  # like `log_odds`, without the bias
    log_odds: Any


def may_alert(detector: Detector, sums: Any) -> Any:
    """Where it is false, `assess` is under the threshold."""
    least = to_log_odds(detector.threshold)
    if not detector.model.close_reader:
        return log_odds_of(sums) >= least
    is_read = _is_read(sums, np.maximum(sums.peak_evidence, evidence_of(sums)))
    return is_read | (sums.bias + np.maximum(sums.root_term, _LEAST_CLAIM) >= least)


def assess(detector: Detector | None, root_text: str, sums: Any) -> Any:
    """The final log-odds. Without the detector that made the sums, AIM's."""
    if not (detector and (reader := detector.model.close_reader)):
        return log_odds_of(sums)
    return sums.bias + _parts(reader, root_text, sums).log_odds


def peak_of(detector: Detector, root_text: str, score: ScoreState) -> float:
    """The highest final log-odds that the event has had."""
    if not (reader := detector.model.close_reader):
        return score.peak_log_odds
    sums = score.sums
    lone = sums._replace(push=0.0, doubt=0.0, peak_evidence=0.0)  # the screen may have been the higher
    return sums.bias + max(float(_parts(reader, root_text, each).peak) for each in (sums, lone))


def shares_of(detector: Detector | None, root_text: str, sums: Sums) -> Shares:
    if not (detector and (reader := detector.model.close_reader)):
        return Shares(sums.root_term + sums.root_push / sums.weight, 1 / sums.weight)
    claim, strength, evidence, _, log_odds = map(float, _parts(reader, root_text, sums))
    per_doubt = strength * (evidence - sums.push / sums.weight) / sums.doubt if sums.doubt > 0 else 0.0
    return Shares(claim, strength / sums.weight, per_doubt, log_odds - claim - strength * evidence)


def basis_of(detector: Detector | None, root_text: str, sums: Sums) -> Basis | None:
    """None for a model without a reader, and where neither the root nor its replies speak for an alert."""
    if not (detector and (reader := detector.model.close_reader)):
        return None
    parts, least = _parts(reader, root_text, sums), to_log_odds(detector.threshold) - sums.bias
    is_claimed = parts.claim >= least - RETRACT_MARGIN
    if parts.log_odds - parts.claim >= _TELLING_EVIDENCE or parts.claim < least <= parts.log_odds:
        return "both" if is_claimed else "dispute"
    return "claim" if is_claimed else None


def _parts(reader: CloseReader, root_text: str, sums: Any) -> _Parts:
    evidence = evidence_of(sums)
    most_evidence = np.maximum(sums.peak_evidence, evidence)
    is_read = _is_read(sums, most_evidence)
    log_odds, strength = reader.read(root_text) if np.any(is_read) else (0.0, 0.0)
    claim = np.maximum(np.where(is_read, log_odds, sums.root_term), _LEAST_CLAIM)
    peak = claim + is_read * strength * most_evidence
    counted = np.where(evidence < 0, 1.0, is_read * strength)  # replies may always speak against a rumour
    held = peak - _FALL * np.maximum(_HELD_FROM - peak, 0)
    return _Parts(claim, counted, evidence, peak, np.maximum(claim + counted * evidence, held))


def _is_read(sums: Any, evidence: Any) -> Any:
    return (sums.passed_screen > 0) | (evidence >= _TELLING_EVIDENCE)
