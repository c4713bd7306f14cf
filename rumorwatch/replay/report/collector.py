"""Gathers what the report shows, in memory that does not grow with the archive."""

import heapq
import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from rumorwatch.core.cases.alerts import Alert
from rumorwatch.core.records.posts import rfc3339
from rumorwatch.core.session import Result, Session
from rumorwatch.replay.report.events import Records, describe, threads_of
from rumorwatch.replay.report.tradeoff import DAY_S, TradeOff
from rumorwatch.worker.console.view.events import epoch_of

MOST_ALERTED, MOST_MISSED, MOST_NEAR_MISSES = 10_000, 10_000, 200
MOST_REPLIES = 150_000  # of all events together, which keeps the page at a size that opens quickly
_LABELS_AT_ONCE = 2000
_MOST_BARS = 120
_BAR_HOURS = (1, 6, 24, 7 * 24, 30 * 24, 365 * 24, 3650 * 24)


class Totals(NamedTuple):
    """What the backtest itself has counted."""

    name: str
    scope: str
    caveat: str
    fates: list[tuple[str, int]]  # how many events each model scored, and why others went unscored
    raised: int
    cases: int
    first_at: float
    last_at: float


class _Highest:
    """The ids of the events that rank highest."""

    def __init__(self, most: int) -> None:
        self._most, self._heap = most, list[tuple[float, str]]()

    def offer(self, rank: float, event_id: str) -> str | None:
        """Returns the id that there is no room for, if any."""
        if len(self._heap) == self._most:
            return heapq.heappushpop(self._heap, (rank, event_id))[1]
        heapq.heappush(self._heap, (rank, event_id))
        return None

    def ids(self) -> list[str]:
        return [event_id for _, event_id in self._heap]


class Collector:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._trade_off = TradeOff(each.threshold for each in session.catalogue.by_language.values())
        self._alerted, self._missed, self._near = map(_Highest, (MOST_ALERTED, MOST_MISSED, MOST_NEAR_MISSES))
        self._records: dict[str, Records] = {}
        self._labels: dict[str, bool] = {}  # of the listed events
        self._uncounted: dict[str, bool] = {}
        self._by_hour: Counter[int] = Counter()
        self._scored: Counter[tuple[str, float]] = Counter()  # events by model and threshold
        self._kinds = Counter(alerted=0, missed=0, false_alarms=0, quiet=0, all=0)

    def take_alerts(self, alerts: Sequence[Alert]) -> None:
        for alert in alerts:
            if alert.type == "raised":
                self._by_hour[int(epoch_of(alert.at) // 3600)] += 1
                self._records[alert.event_id] = Records(alert, alert)
                self._records.pop(self._alerted.offer(alert.log_odds, alert.event_id) or "", None)
            elif (records := self._records.get(alert.event_id)) and alert.revision > records.latest.revision:
                self._records[alert.event_id] = records._replace(latest=alert)

    def take_result(self, result: Result) -> None:
        """For every event, once the replay is over."""
        has_alerted = self._has_alerted(result.event_id)
        self._kinds.update(["all", "alerted" if has_alerted else "quiet"])
        self._trade_off.take_result(result)
        if result.final and result.state.root:
            detector = self._session.catalogue.by_language[result.state.root.language]
            self._scored[detector.model.version, detector.threshold] += 1
            if not has_alerted:
                self._near.offer(result.final.peak, result.event_id)

    def take_label(self, event_id: str, is_rumour: bool) -> None:
        """After every result."""
        self._uncounted[event_id] = is_rumour
        if len(self._uncounted) == _LABELS_AT_ONCE:
            self._count_labels()

    def finish(self, totals: Totals) -> dict[str, Any]:
        session = self._session
        self._count_labels()
        self._labels |= dict.fromkeys(self._missed.ids(), True)
        listed = sorted({*self._records, *self._missed.ids(), *self._near.ids()})
        most_replies = _fair_share([session.states[event_id].posts - 1 for event_id in listed], MOST_REPLIES)
        days = (totals.last_at - totals.first_at) / DAY_S
        return {
            **totals._asdict(),
            "models": [
                {"model": model, "threshold": threshold, "events": events}
                for (model, threshold), events in self._scored.most_common()
            ],
            "kinds": dict(self._kinds),
            "days": days if days >= 1 else None,  # part of a day says little about a whole one
            "busiest": self._busiest_day() if days >= 1 else None,
            "bars": self._bars(totals.first_at, totals.last_at),
            "curve": self._trade_off.finish(session),
            "most_replies": most_replies,
            "events": [
                describe(
                    session,
                    each,
                    self._records.get(each.event_id),
                    self._labels.get(each.event_id),
                    most_replies,
                )
                for each in threads_of(session, listed)
            ],
        }

    def _has_alerted(self, event_id: str) -> bool:
        return self._session.case(event_id).status.revision > 0

    def _count_labels(self) -> None:
        page, self._uncounted = self._uncounted, {}
        results = {result.event_id: result for result in self._session.results(page)}
        near = set(self._near.ids())
        for event_id, is_rumour in page.items():
            self._count_label(event_id, results.get(event_id), is_rumour)
            if event_id in self._records or event_id in near:
                self._labels[event_id] = is_rumour

    def _count_label(self, event_id: str, result: Result | None, is_rumour: bool) -> None:
        self._trade_off.take_label(result, is_rumour)
        if self._has_alerted(event_id):
            self._kinds["false_alarms"] += not is_rumour
        elif is_rumour:
            self._kinds["missed"] += 1
            if result and result.state.root:
                self._missed.offer(result.final.peak if result.final else -math.inf, event_id)

    def _busiest_day(self) -> tuple[str, int] | None:
        by_day: Counter[int] = Counter()
        for hour, alerts in self._by_hour.items():
            by_day[hour // 24] += alerts
        return next(((rfc3339(day * DAY_S)[:10], alerts) for day, alerts in by_day.most_common(1)), None)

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


def _fair_share(sizes: Sequence[int], total: int) -> int | None:
    """The highest limit on each size that keeps their sum within `total`. None if they need no limit."""
    if sum(sizes) <= total:
        return None
    return bisect_right(range(max(sizes)), total, key=lambda most: sum(min(size, most) for size in sizes)) - 1
