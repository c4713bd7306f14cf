"""When an event's score is worth telling subscribers about. All distances are in log-odds."""

import math
from collections.abc import Sequence
from typing import Literal

from rumorwatch.core.records.verdicts import Decision
from rumorwatch.core.state.event_state import AlertStatus
from rumorwatch.core.state.score_state import LAST_HOUR

AlertType = Literal["raised", "updated", "retracted"]

RETRACT_MARGIN = 1.5
UPDATE_STEP = 1.0
UPDATE_CONFIDENCE_STEP = 0.03  # keeps the climb from 0.99 to 0.999 quiet
UPDATE_GROWTH = 10  # a standing alert is also updated each time its event has grown this many times over
ALWAYS = -math.inf, math.inf, math.inf  # the quiet range of an event that is never news
_NEVER = -math.inf, -math.inf, math.inf


def to_confidence(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)


def to_log_odds(confidence: float) -> float:
    if 0 < confidence < 1:
        return math.log(confidence / (1 - confidence))
    return math.inf if confidence >= 1 else -math.inf


class AlertPolicy:
    def __init__(self, threshold: float) -> None:
        self.threshold = threshold
        self._raise_at = to_log_odds(threshold)
        self._before_alert = -math.inf, self._raise_at, math.inf
        self._retract_below = self._raise_at - RETRACT_MARGIN

    def quiet_range(self, status: AlertStatus, ruling: Decision | None = None) -> tuple[float, float, float]:
        """While `low <= log_odds < high`, and the event has under `posts` posts, there is nothing to tell."""
        if ruling == "dismissed":
            return ALWAYS
        if not status.active:
            return _NEVER if ruling else self._before_alert
        told = to_confidence(status.log_odds)
        low = min(status.log_odds - UPDATE_STEP, to_log_odds(told - UPDATE_CONFIDENCE_STEP))
        high = max(status.log_odds + UPDATE_STEP, to_log_odds(told + UPDATE_CONFIDENCE_STEP))
        posts = UPDATE_GROWTH * max(status.posts, UPDATE_GROWTH)
        return low if ruling else max(low, self._retract_below), high, posts

    def stands(self, status: AlertStatus, log_odds: float, ruling: Decision | None = None) -> bool:
        if ruling:
            return ruling == "confirmed"
        return log_odds >= (self._retract_below if status.active else self._raise_at)


def advance(
    status: AlertStatus, active: bool, log_odds: float, at: float, quoted: Sequence[str], posts: int
) -> tuple[AlertType, AlertStatus]:
    """The next record of an event's alert. Only the first is `raised`."""
    kind: AlertType = "retracted" if not active else "updated" if status.revision else "raised"
    # A late post does not turn time back, but nor does one dated far ahead hold the clock there.
    if at < status.at < at + LAST_HOUR * 3600:
        at = status.at
    return kind, AlertStatus(status.revision + 1, active, log_odds, at, tuple(quoted), posts=posts)
