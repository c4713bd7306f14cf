import random

import pytest

from rumorwatch.core.cases.policy import AlertStatus, earns_alert, has_moved, type_of_next
from rumorwatch.core.scoring.odds import to_log_odds
from rumorwatch.core.state.score_state import Sums


def alerts_for(confidences, threshold=0.8):
    status, alerts = AlertStatus(), []
    for confidence in confidences:
        log_odds = to_log_odds(confidence)
        stands = earns_alert(status, threshold, log_odds)
        if stands != status.is_active or (stands and has_moved(status, log_odds, Sums(0.0, posts=1))):
            alerts.append((type_of_next(status, stands), status.revision + 1, confidence))
            status = AlertStatus(status.revision + 1, stands, stands, log_odds)
    return alerts


def test_an_alert_is_raised_updated_retracted_and_revived():
    assert alerts_for([0.5, 0.79, 0.8, 0.85, 0.95, 0.9, 0.6, 0.48, 0.46, 0.7, 0.81]) == [
        ("raised", 1, 0.8),
        ("updated", 2, 0.95),
        ("updated", 3, 0.6),
        ("retracted", 4, 0.46),
        ("updated", 5, 0.81),
    ]


def test_wobbling_around_the_threshold_alerts_once():
    rng = random.Random(0)
    assert [kind for kind, _, _ in alerts_for(rng.uniform(0.74, 0.86) for _ in range(1000))] == ["raised"]


def test_growing_ever_more_certain_is_no_news():
    assert len(alerts_for([0.98, 0.999, 0.999999, 0.97])) == 1


@pytest.mark.parametrize(("threshold", "kinds"), [(0, ["raised"]), (1, [])])
def test_the_extreme_thresholds(threshold, kinds):
    assert [kind for kind, _, _ in alerts_for([0.001, 0.002], threshold)] == kinds
