"""When an event's score is worth telling subscribers about. All distances are in log-odds."""

from typing import Any, Literal

import msgspec

from rumorwatch.core.scoring.odds import to_confidence, to_log_odds
from rumorwatch.core.state.score_state import LAST_HOUR

AlertType = Literal["raised", "updated", "retracted"]

RETRACT_MARGIN = 1.5
UPDATE_STEP = 1.0
UPDATE_CONFIDENCE_STEP = 0.03  # keeps the climb from 0.99 to 0.999 quiet
GROWTH = 10  # so many times over updates a standing alert, and reopens a dismissed one


class AlertStatus(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """Where an event stood in its last record."""

    revision: int = 0
    is_active: bool = False
    is_earned: bool = False  # it would stand by its score alone
    log_odds: float = 0.0
    at: float = 0.0
    posts: int = 0
    reach: int = 0
    model: str = ""
    threshold: float = 1.0


def earns_alert(status: AlertStatus, threshold: float, log_odds: Any) -> Any:
    """Of one score or of an array. An alert that was earned lasts until it is well under the threshold."""
    return log_odds >= to_log_odds(threshold) - RETRACT_MARGIN * status.is_earned


def has_moved(status: AlertStatus, log_odds: Any, sums: Any) -> Any:
    """Whether a standing alert is due an update. Of one score and its `Sums`, or of a trajectory."""
    told = to_confidence(status.log_odds)
    low = min(status.log_odds - UPDATE_STEP, to_log_odds(told - UPDATE_CONFIDENCE_STEP))
    high = max(status.log_odds + UPDATE_STEP, to_log_odds(told + UPDATE_CONFIDENCE_STEP))
    has_grown = (sums.posts >= GROWTH * max(status.posts, GROWTH)) | (
        sums.reach // GROWTH >= max(status.reach, GROWTH)
    )
    return (log_odds < low) | (log_odds >= high) | has_grown


def type_of_next(status: AlertStatus, is_active: bool) -> AlertType:
    return "retracted" if not is_active else "updated" if status.revision else "raised"


def time_of_next(status: AlertStatus, at: float) -> float:
    """A late post does not turn time back, but nor does one dated far ahead hold the clock there."""
    return status.at if at < status.at < at + LAST_HOUR * 3600 else at
