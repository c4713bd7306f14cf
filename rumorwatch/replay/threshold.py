"""Chooses a threshold. Every rescore may alert, so it goes by the highest score of each event."""

import math
from collections.abc import Sequence

import numpy as np

from rumorwatch.core.scoring.odds import to_confidence, to_log_odds

_DIGITS = range(6, 13)
_NEAR_ENOUGH = 0.01  # in log-odds


def days_spanned(starts: Sequence[float]) -> float:
    """From the middle nine tenths, since a few old threads that came back to life would stretch the span."""
    return float(np.ptp(np.quantile(starts, [0.05, 0.95]))) / 0.9 / 86_400


def threshold_for_count(peak_log_odds: Sequence[float], alerts: int) -> float:
    """The lowest threshold that no more than `alerts` of the peaks reach, to six digits if those do."""
    if alerts >= len(peak_log_odds):
        return 0.0
    highest_quiet = sorted(peak_log_odds, reverse=True)[alerts]
    for digits in _DIGITS:
        threshold: float = min(math.floor(to_confidence(highest_quiet) * 10**digits + 1) / 10**digits, 1.0)
        if to_log_odds(threshold) < highest_quiet + _NEAR_ENOUGH:
            break
    return threshold


def threshold_for_rate(peak_log_odds: Sequence[float], false_alarm_rate: float) -> float:
    """Takes the peaks of non-rumours. The rate is to hold for the next one too, which may top them all."""
    alerts = math.floor(false_alarm_rate * (len(peak_log_odds) + 1) + 1e-9) - 1
    return threshold_for_count(peak_log_odds, max(alerts, 0))
