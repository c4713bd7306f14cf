"""The one catalogue of metrics. A test holds docs/operations.md to it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import get_args

import numpy as np
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import HistogramMetricFamily
from prometheus_client.registry import Collector

from rumorwatch.core.catalogue import Catalogue
from rumorwatch.core.engine import Outcome
from rumorwatch.core.errors import BadPost, BadPostReason
from rumorwatch.core.policy import AlertType, to_confidence

_CONFIDENCE_BOUNDS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1.0)
_STAGE_BOUNDS_S = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class _ConfidenceHistogram(Collector):
    """A histogram that takes a whole batch at once; the library's costs a lock for each value."""

    def __init__(self) -> None:
        self._counts = np.zeros(len(_CONFIDENCE_BOUNDS), np.int64)
        self._sum = 0.0

    def observe(self, confidences: list[float]) -> None:
        buckets = np.searchsorted(_CONFIDENCE_BOUNDS, confidences)
        self._counts += np.bincount(buckets, minlength=len(self._counts))
        self._sum += sum(confidences)

    def collect(self) -> Iterator[HistogramMetricFamily]:
        totals = self._counts.cumsum().tolist()
        buckets = [*zip(map(str, _CONFIDENCE_BOUNDS), totals, strict=True), ("+Inf", totals[-1])]
        help_text = "Confidence of each event, once for every batch that touches it"
        yield HistogramMetricFamily("rumorwatch_confidence", help_text, buckets, self._sum)


class Metrics:
    def __init__(self, catalogue: Catalogue) -> None:
        self.registry = registry = CollectorRegistry()

        def counter(name: str, help_text: str, label: str = "", values: Sequence[str] = ()) -> Counter:
            metric = Counter(f"rumorwatch_{name}", help_text, [label] if label else [], registry=registry)
            for value in values:  # a series that starts at zero shows its first increase
                metric.labels(value)
            return metric

        def gauge(name: str, help_text: str, *labels: str) -> Gauge:
            return Gauge(f"rumorwatch_{name}", help_text, labels, registry=registry)

        self._posts = counter("posts", "Posts, edits and deletions applied to an event")
        self._duplicates = counter("duplicates", "Posts that their event already had")
        self._skipped = counter("skipped", "Posts left unscored", "reason", ["language", "deleted", "erased"])
        self._dead_letters = counter(
            "dead_letters", "Records dead-lettered", "reason", get_args(BadPostReason)
        )
        self._alerts = counter("alerts", "Alerts stored for publishing", "type", get_args(AlertType))
        self.retries = counter(
            "retries", "Work begun again", "cause", ["conflict", "offset", "redis", "redis_full", "kafka"]
        )
        self.rebuilds = counter("rebuilds", "Times that Redis was found behind what had been stored")
        self.lost_records = counter("lost_records", "Records that were needed, and that Kafka no longer held")
        self.paused = gauge("paused", "1 while too many dead letters keep the worker from reading")
        self._lag = gauge("lag_posts", "Records not yet read, for each assigned partition", "partition")
        self.ready = gauge("ready", "1 while the worker is in its group and both services answer")
        self.stage_seconds = Histogram(
            "rumorwatch_stage_seconds",
            "Time a batch spends in each stage",
            ["stage"],
            registry=registry,
            buckets=_STAGE_BOUNDS_S,
        )
        self._confidence = _ConfidenceHistogram()
        registry.register(self._confidence)
        threshold = gauge("model_threshold", "Alert threshold of each model in use", "model")
        for model, policy in catalogue.detectors:
            threshold.labels(model.version).set(policy.threshold)
        ProcessCollector(registry=registry)

    def count_batch(self, outcome: Outcome, bad_posts: Sequence[BadPost]) -> None:
        self._posts.inc(outcome.applied)
        self._duplicates.inc(outcome.duplicates)
        for reason, posts in outcome.skipped.items():
            self._skipped.labels(reason).inc(posts)
        for error in bad_posts:
            self._dead_letters.labels(error.reason).inc()
        for alert in outcome.alerts:
            self._alerts.labels(alert.type).inc()
        states = outcome.states.values()
        self._confidence.observe([to_confidence(state.tally.log_odds) for state in states if state.tally])

    def set_lag(self, lag_by_partition: Mapping[int, int]) -> None:
        self._lag.clear()
        for partition, lag in lag_by_partition.items():
            self._lag.labels(partition).set(lag)
