"""Between a confidence, from 0 to 1, and log-odds, on which scores add up."""

import math


def to_confidence(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)


def to_log_odds(confidence: float) -> float:
    if 0 < confidence < 1:
        return math.log(confidence / (1 - confidence))
    return math.inf if confidence >= 1 else -math.inf
