"""What each threshold would have given, from every event's peak."""

import random
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rumorwatch.core.scoring.odds import to_confidence, to_log_odds
from rumorwatch.core.session import Result, Session
from rumorwatch.replay.report.events import threads_of

DAY_S = 86_400
_SAMPLE = 20_000  # of labelled rumours, for the time to alert


class TradeOff:
    def __init__(self, thresholds_in_use: Iterable[float]) -> None:
        steps = (round(to_confidence(log_odds / 10), 5) for log_odds in range(-40, 90))
        self._thresholds = sorted({*steps, *(each for each in thresholds_in_use if 0 < each < 1)})
        self._grid = np.array([to_log_odds(threshold) for threshold in self._thresholds])
        # Events by how many thresholds their peak reaches.
        self._by_day: defaultdict[int, NDArray[np.int64]] = defaultdict(self._no_events)
        self._by_label = {False: self._no_events(), True: self._no_events()}
        self._rumours: list[str] = []
        self._rumours_seen, self._rng = 0, random.Random(0)

    def take_result(self, result: Result) -> None:
        if result.final and result.state.root:
            self._by_day[int(result.state.root.created_at // DAY_S)][self._reached(result)] += 1

    def take_label(self, result: Result | None, is_rumour: bool) -> None:
        self._by_label[is_rumour][self._reached(result)] += 1
        if is_rumour and result and result.final:
            self._rumours_seen += 1
            if len(self._rumours) < _SAMPLE:
                self._rumours.append(result.event_id)
            elif (at := self._rng.randrange(self._rumours_seen)) < _SAMPLE:
                self._rumours[at] = result.event_id

    def finish(self, session: Session) -> dict[str, Any]:
        by_day = _at_least(np.array([self._no_events(), *self._by_day.values()]))
        others, rumours = _at_least(np.array([self._by_label[False], self._by_label[True]]))
        return {
            "thresholds": self._thresholds,
            "alerts": by_day.sum(axis=0)[1:].tolist(),
            "busiest": by_day.max(axis=0)[1:].tolist(),
            "hits": rumours[1:].tolist(),
            "falseAlarms": others[1:].tolist(),
            "rumours": int(rumours[0]),
            "others": int(others[0]),
            "seconds": self._median_seconds(session),
        }

    def _no_events(self) -> NDArray[np.int64]:
        return np.zeros(len(self._grid) + 1, np.int64)

    def _reached(self, result: Result | None) -> int:
        return int(self._grid.searchsorted(result.final.peak, "right")) if result and result.final else 0

    def _median_seconds(self, session: Session) -> list[float | None]:
        """At each threshold, from the root to the alert, among the labelled rumours that reach it."""
        waits = np.full((len(self._rumours), len(self._grid)), np.nan, np.float32)
        for row, thread in zip(waits, threads_of(session, self._rumours), strict=True):
            if curve := thread.curve:
                first = np.maximum.accumulate(curve.log_odds).searchsorted(self._grid)
                row[:] = np.append(curve.seconds, np.nan)[first]
        reached = (column[~np.isnan(column)] for column in waits.T)
        return [round(float(np.median(column))) if len(column) else None for column in reached]


def _at_least(counts: NDArray[np.int64]) -> NDArray[np.int64]:
    """From the events that reach exactly so many thresholds to those that reach at least so many."""
    return counts[:, ::-1].cumsum(axis=1)[:, ::-1]
