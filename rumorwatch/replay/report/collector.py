"""Gathers what the report shows, in memory that does not grow with the archive."""

import heapq
import random
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import numpy as np

from rumorwatch.core.cases.alerts import Alert
from rumorwatch.core.cases.policy import to_confidence, to_log_odds
from rumorwatch.core.session import Session
from rumorwatch.core.state.event_state import EventState
from rumorwatch.replay.backtest.summary import Summary
from rumorwatch.replay.report.events import describe, history_of
from rumorwatch.replay.threshold import days_spanned

MOST_ALERTED, MOST_NEAR_MISSES = 10_000, 200
_SAMPLE = 20_000  # of start times, and of labelled rumours for the time to alert
_MOST_BARS = 120
_BAR_HOURS = (1, 6, 24, 7 * 24, 30 * 24, 365 * 24, 3650 * 24)


class Collector:
    def __init__(self, session: Session) -> None:
        self._session, self._rng = session, random.Random(0)
        self._in_use = {model.version: threshold for model, threshold in session.catalogue.detectors}
        steps = (round(to_confidence(log_odds / 10), 5) for log_odds in range(-40, 90))
        self._thresholds = sorted({*steps, *(each for each in self._in_use.values() if 0 < each < 1)})
        self._grid = np.array([to_log_odds(threshold) for threshold in self._thresholds])
        # Events by how many thresholds their peak reaches: all of them, non-rumours and rumours.
        self._reaching = {kind: np.zeros(len(self._grid) + 1, int) for kind in (None, False, True)}
        self._by_hour: Counter[int] = Counter()
        self._raised: list[tuple[float, str, Alert]] = []  # heaps of the most confident
        self._near: list[tuple[float, str]] = []
        self._starts: list[float] = []
        self._rumours: list[str] = []
        self._labels: dict[str, bool | None] = {}
        self._models: set[str] = set()

    def take_alerts(self, alerts: Sequence[Alert]) -> None:
        for alert in alerts:
            if alert.type == "raised":
                self._by_hour[int(datetime.fromisoformat(alert.at).timestamp() // 3600)] += 1
                push = heapq.heappush if len(self._raised) < MOST_ALERTED else heapq.heappushpop
                push(self._raised, (alert.log_odds, alert.event_id, alert))

    def take_state(self, event_id: str, state: EventState) -> None:
        """For every event, once the replay is over."""
        if state.root and state.score:
            self._models.add(state.score.model)
            self._sample(self._starts, state.root.created_at, self._count(None, state))
            if not self._session.case(event_id).status.revision:
                push = heapq.heappush if len(self._near) < MOST_NEAR_MISSES else heapq.heappushpop
                push(self._near, (state.score.peak_log_odds, event_id))

    def take_label(self, event_id: str, state: EventState, is_rumour: bool) -> None:
        """After every state."""
        if not self._labels:
            self._labels = dict.fromkeys(
                [each[1] for each in self._raised] + [each[1] for each in self._near]
            )
        if event_id in self._labels:
            self._labels[event_id] = is_rumour
        seen = self._count(is_rumour, state)
        if is_rumour:
            self._sample(self._rumours, event_id, seen)

    def finish(self, summary: Summary) -> dict[str, Any]:
        shown = [(event_id, alert) for _, event_id, alert in self._raised] + [
            (id_, None) for _, id_ in self._near
        ]
        days = days_spanned(self._starts) if self._starts else 0
        reached = {kind: counts[::-1].cumsum()[::-1] for kind, counts in self._reaching.items()}
        return {
            "name": summary.recording.name,
            "scope": summary.scope(),
            "caveat": summary.caveat(),
            "fates": summary.fates.most_common(),
            "models": {model: self._in_use[model] for model in sorted(self._models)},
            "raised": summary.alerts["raised"],
            "cases": summary.cases,
            "days": days if days >= 1 / 24 else None,
            "bars": self._bars(summary.recording.first_at, summary.recording.last_at),
            "curve": {
                "thresholds": self._thresholds,
                "alerts": reached[None][1:].tolist(),
                "hits": reached[True][1:].tolist(),
                "falseAlarms": reached[False][1:].tolist(),
                "rumours": int(reached[True][0]),
                "others": int(reached[False][0]),
                "seconds": self._median_seconds(),
            },
            "events": [describe(self._session, id_, alert, self._labels.get(id_)) for id_, alert in shown],
        }

    def _count(self, kind: bool | None, state: EventState) -> int:
        reached = self._grid.searchsorted(state.score.peak_log_odds, "right") if state.score else 0
        self._reaching[kind][reached] += 1
        return int(self._reaching[kind].sum())

    def _sample(self, kept: list[Any], item: Any, seen: int) -> None:
        if len(kept) < _SAMPLE:
            kept.append(item)
        elif (at := self._rng.randrange(seen)) < _SAMPLE:
            kept[at] = item

    def _bars(self, first_at: float, last_at: float) -> dict[str, Any]:
        hours = list(self._by_hour) or [int(first_at // 3600), int(last_at // 3600)]
        width = next(
            (each for each in _BAR_HOURS if max(hours) - min(hours) < each * _MOST_BARS), _BAR_HOURS[-1]
        )
        start = min(hours) // width
        counts = [0] * (max(hours) // width - start + 1)
        for hour, alerts in self._by_hour.items():
            counts[hour // width - start] += alerts
        return {"start": start * width * 3600, "hours": width, "counts": counts}

    def _median_seconds(self) -> list[float | None]:
        """At each threshold, from the root to the alert, among the labelled rumours that reach it."""
        waits = np.full((len(self._rumours), len(self._grid)), np.nan, np.float32)
        for row, event_id in zip(waits, self._rumours, strict=True):
            if history := history_of(self._session, event_id):
                first = np.maximum.accumulate(history.log_odds).searchsorted(self._grid)
                row[:] = np.append(history.seconds, np.nan)[first]
        reached = (column[~np.isnan(column)] for column in waits.T)
        return [round(float(np.median(column))) if len(column) else None for column in reached]
