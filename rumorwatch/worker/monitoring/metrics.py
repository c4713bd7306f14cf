"""The one catalogue of metrics. Run as a module, it prints docs/metrics.md."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, get_args

import numpy as np
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from rumorwatch.core.cases.policy import AlertType
from rumorwatch.core.engine.batch import Scored
from rumorwatch.core.errors import BadPostReason
from rumorwatch.core.records.columns import Floats
from rumorwatch.core.records.labels import count_reply_stances
from rumorwatch.core.records.posts import STANCES
from rumorwatch.core.records.verdicts import Decision, Verdict
from rumorwatch.core.scoring.backend import NUMPY
from rumorwatch.core.scoring.catalogue import Catalogue
from rumorwatch.core.state.score_state import SumsArray, log_odds_of, sums_of
from rumorwatch.worker.formats.fields import Skip
from rumorwatch.worker.intake import Intake, Rejection

_CONFIDENCE_BOUNDS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1.0)
_BOUNDS_S = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30, 60, 300, 1800)


class Spec(NamedTuple):
    kind: str
    meaning: str
    label: str = ""
    values: Sequence[str] = ()


METRICS = {
    "posts_total": Spec(
        "counter", "Posts, edits, deletions and deleted accounts applied, with or without a root"
    ),
    "duplicates_total": Spec(
        "counter", "Posts, edits and deletions that their event already had, or that were read again"
    ),
    "skipped_total": Spec(
        "counter",
        "Records left unscored. With `language` the post is stored, but no model covers its event. "
        "`unknown_post` is the deletion of a post that is not stored",
        "reason",
        ["language", "deleted", "erased", "unknown_post", *get_args(Skip)],
    ),
    "dead_letters_total": Spec("counter", "Records dead-lettered", "reason", get_args(BadPostReason)),
    "verdicts_total": Spec(
        "counter", "Verdicts taken, and splits and merges", "verdict", [*get_args(Decision), "regrouped"]
    ),
    "alerts_total": Spec("counter", "Alert records", "type", get_args(AlertType)),
    "stances_total": Spec("counter", "Replies labelled", "stance", STANCES),
    "confidence": Spec(
        "histogram",
        "The score stage's confidence in each event, before any close reading, once for every batch",
    ),
    "model_threshold": Spec("gauge", "The lowest threshold of each model in use, by version", "model"),
    "lag_posts": Spec("gauge", "Records of the posts topic that are not yet stored", "partition"),
    "latency_seconds": Spec("histogram", "From producing a batch's oldest record to publishing its output"),
    "stage_seconds": Spec(
        "histogram",
        "Time in each stage. `poll` includes waiting, and `score` and `cases` their reads from Redis",
        "stage",
        ["poll", "decode", "score", "cases", "store", "publish"],
    ),
    "retries_total": Spec(
        "counter",
        "Work begun again. `conflict`: another worker wrote the same event or claim first. "
        "`offset`: the stored offsets moved",
        "cause",
        ["conflict", "offset", "redis", "redis_full", "kafka"],
    ),
    "rebuilds_total": Spec("counter", "Times that Redis was found to have lost data"),
    "lost_records_total": Spec("counter", "Records that were needed, and that Kafka no longer held"),
    "redis_memory_bytes": Spec(
        "gauge",
        "Of the Redis server, or of a cluster's fullest shard, if it tells: `used`, and any `limit`",
        "kind",
    ),
    "paused": Spec("gauge", "1 while too many dead letters keep the worker from reading"),
    "ready": Spec("gauge", "1 while `/readyz` answers 200"),
}


class _ConfidenceHistogram(Collector):
    """A histogram that takes a whole batch at once; the library's costs a lock for each value."""

    def __init__(self) -> None:
        self._counts = np.zeros(len(_CONFIDENCE_BOUNDS), np.int64)
        self._sum = 0.0

    def observe(self, confidences: Floats) -> None:
        buckets = np.searchsorted(_CONFIDENCE_BOUNDS, confidences)
        self._counts += np.bincount(buckets, minlength=len(self._counts))
        self._sum += confidences.sum()

    def collect(self) -> Iterator[HistogramMetricFamily]:
        totals = self._counts.cumsum().tolist()
        buckets = [*zip(map(str, _CONFIDENCE_BOUNDS), totals, strict=True), ("+Inf", totals[-1])]
        yield HistogramMetricFamily(
            "rumorwatch_confidence", METRICS["confidence"].meaning, buckets, self._sum
        )


class _Lag(Collector):
    def __init__(self, lag: Callable[[], Mapping[int, int]]) -> None:
        self._lag = lag

    def collect(self) -> Iterator[GaugeMetricFamily]:
        family = GaugeMetricFamily("rumorwatch_lag_posts", METRICS["lag_posts"].meaning, labels=["partition"])
        for partition, records in self._lag().items():
            family.add_metric([str(partition)], records)
        yield family


class Metrics:
    def __init__(self, catalogue: Catalogue) -> None:
        self.registry = CollectorRegistry()
        self._by_name = {
            name: self._register(name, spec) for name, spec in METRICS.items() if name != "lag_posts"
        }
        for model, threshold in catalogue.detectors:
            self["model_threshold"].labels(model.version).set(threshold)
        ProcessCollector(registry=self.registry)

    def __getitem__(self, name: str) -> Any:
        return self._by_name[name]

    def count_batch(
        self, intake: Intake, redone: int, scored: Scored, rejections: Sequence[Rejection]
    ) -> None:
        """`redone` is how many arrivals were left out because their events had taken them."""
        outcomes = scored.outcomes
        self["posts_total"].inc(outcomes.applied + len(intake.deleted_accounts))
        self["duplicates_total"].inc(outcomes.duplicates + redone)
        for reason, posts in (outcomes.skipped + intake.skipped).items():
            self["skipped_total"].labels(reason).inc(posts)
        for rejection in rejections:
            self["dead_letters_total"].labels(rejection.error.reason).inc()
        for review in intake.reviews:
            self["verdicts_total"].labels(
                review.verdict if isinstance(review, Verdict) else "regrouped"
            ).inc()
        for stance, replies in count_reply_stances(scored.labels).items():
            self["stances_total"].labels(stance).inc(replies)
        sums = sums_of([state.score for state in scored.states.values() if state.score])
        self["confidence"].observe(NUMPY.sigmoid(log_odds_of(SumsArray(sums))))

    def follow_lag(self, lag: Callable[[], Mapping[int, int]]) -> None:
        """It is asked at each scrape, so it is right even while the loop is stuck."""
        self.registry.register(_Lag(lag))

    def set_all(self, name: str, values: Mapping[Any, float]) -> None:
        """Of a gauge with a label, whose other series go."""
        self[name].clear()
        for label, value in values.items():
            self[name].labels(label).set(value)

    def _register(self, name: str, spec: Spec) -> Any:
        if name == "confidence":
            self.registry.register(histogram := _ConfidenceHistogram())
            return histogram
        kind: Any = {"counter": Counter, "gauge": Gauge, "histogram": Histogram}[spec.kind]
        more = {"buckets": _BOUNDS_S} if kind is Histogram else {}
        labels = [spec.label] if spec.label else []
        metric = kind(f"rumorwatch_{name}", spec.meaning, labels, registry=self.registry, **more)
        for value in spec.values:  # a series that starts at zero shows its first increase
            metric.labels(value)
        return metric


def metrics_page() -> str:
    lines = [
        "# Metrics\n",
        "<!-- Made by `python -m rumorwatch.worker.monitoring.metrics`. -->\n",
        "`/metrics` has these, and the standard `process_*` metrics. The first five add up to the records",
        "read, where a record that holds several posts counts once for each.",
        "[Running workers](operations.md#alarms) says what to do about each alarm.\n",
        "| Metric | Type | Label | Meaning |",
        "|---|---|---|---|",
    ]
    for name, (kind, meaning, label, values) in METRICS.items():
        labelled = (label and f"`{label}`") + (f": {', '.join(values)}" if values else "")
        lines.append(f"| `rumorwatch_{name}` | {kind} | {labelled} | {meaning} |")
    return "\n".join(lines)


if __name__ == "__main__":
    print(metrics_page())
