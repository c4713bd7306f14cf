"""The metrics of `deliver`. docs/delivery.md lists them."""

from contextlib import AbstractContextManager
from typing import Any, Literal, get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from rumorwatch.worker.monitoring.health import Health

Result = Literal["delivered", "skipped", "invalid", "lost"]
Failure = Literal["refused", "unavailable"]


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        self.records = self._add(Counter, "records_total", "Alert records that are done with", "result")
        self.failures = self._add(Counter, "failures_total", "Attempts that failed", "cause")
        self.waiting = self._add(Gauge, "waiting", "Records that are unread, or queued")
        self.retrying = self._add(Gauge, "retrying", "Messages that have failed, and wait for another try")
        self.seconds = self._add(Histogram, "request_seconds", "The time of one attempt")
        self.ready = self._add(Gauge, "ready", "1 unless the receiver or Kafka is unavailable")
        ProcessCollector(registry=self.registry)

    def _add(self, kind: Any, name: str, meaning: str, *labels: str) -> Any:
        return kind(f"rumorwatch_deliver_{name}", meaning, ["destination", *labels], registry=self.registry)


class Tally:
    """One destination's share of them."""

    def __init__(self, metrics: Metrics, destination: str, health: Health) -> None:
        self._metrics, self._destination = metrics, destination
        metrics.ready.labels(destination).set_function(lambda: not health.why_unready())
        for result in get_args(Result):  # a series that starts at zero shows its first increase
            self.count(result, 0)
        for cause in get_args(Failure):
            metrics.failures.labels(destination, cause)

    def count(self, result: Result, records: int = 1) -> None:
        self._metrics.records.labels(self._destination, result).inc(records)

    def count_failure(self, cause: Failure) -> None:
        self._metrics.failures.labels(self._destination, cause).inc()

    def show_backlog(self, waiting: int, retrying: int) -> None:
        self._metrics.waiting.labels(self._destination).set(waiting)
        self._metrics.retrying.labels(self._destination).set(retrying)

    def timing(self) -> AbstractContextManager[object]:
        timer: AbstractContextManager[object] = self._metrics.seconds.labels(self._destination).time()
        return timer
