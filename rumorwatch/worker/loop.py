"""The worker's loop."""

import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from redis.exceptions import OutOfMemoryError

from rumorwatch.core.engine.batch import apply_batch
from rumorwatch.core.scoring.catalogue import Catalogue
from rumorwatch.core.state.store import Conflict
from rumorwatch.settings.topics import Topics
from rumorwatch.worker.control import Control
from rumorwatch.worker.formats import Dialect
from rumorwatch.worker.guard import DeadLetterGuard
from rumorwatch.worker.intake import Intake
from rumorwatch.worker.kafka.broker import GaveUp, Publisher
from rumorwatch.worker.kafka.client import KafkaFailure
from rumorwatch.worker.kafka.source import Batch, Source
from rumorwatch.worker.monitoring.metrics import Metrics
from rumorwatch.worker.records import Output, dead_letter, outcome_outputs
from rumorwatch.worker.recovery import Recovery, resumption
from rumorwatch.worker.redis.erasing import Erasures
from rumorwatch.worker.redis.link import REDIS_ERRORS
from rumorwatch.worker.redis.store import Advance, OffsetMoved, RedisStore

log = logging.getLogger(__name__)

_HOUSEKEEPING_S = 1.0
_SURVEY_S = 5.0
_RETRY_S = 1.0
_FULL_S = 5.0  # a full Redis refuses only the batch, so the turns between two tries look healthy


@dataclass
class Worker:
    catalogue: Catalogue
    dialect: Dialect
    topics: Topics
    source: Source
    store: RedisStore
    publisher: Publisher
    erasures: Erasures
    guard: DeadLetterGuard
    recovery: Recovery
    metrics: Metrics
    control: Control
    _housekeeping_at: float = 0.0
    _surveyed_at: float = 0.0
    _full_until: float = 0.0
    _sweep: Iterator[int] | None = None

    def run(self) -> None:
        """Work until stopped, outlasting outages. After any failure, pick up from what Redis holds."""
        while not self.control.stopping:
            try:
                self._turn()
                self.control.end_turn(self._problem())
            except GaveUp:
                return
            except OffsetMoved as error:
                self._start_over("offset", error)
            except (*REDIS_ERRORS, KafkaFailure) as error:
                cause = "kafka" if isinstance(error, KafkaFailure) else "redis"
                if isinstance(error, OutOfMemoryError):
                    cause, self._full_until = "redis_full", time.monotonic() + _FULL_S
                self._start_over(cause, error)
                self.control.end_turn(f"{cause}: {error}")
                time.sleep(_RETRY_S)

    def _problem(self) -> str | None:
        if time.monotonic() < self._full_until:
            return "redis_full: waiting for Redis to have room"
        if not self.source.is_member:
            return "not in the consumer group"
        return self.guard.problem

    def _turn(self) -> None:
        if self.source.offsets is None:
            self._resume()
        with self.metrics["stage_seconds"].labels("poll").time():
            batch = self.source.poll(wait=self._sweep is None)
        if batch:
            self._process(batch)
        if self._sweep and next(self._sweep, None) is None:
            self._sweep = None
        if self.source.offsets is not None and time.monotonic() - self._housekeeping_at >= _HOUSEKEEPING_S:
            self._keep_house()

    def _process(self, batch: Batch, unsettled: Sequence[str] = ()) -> None:
        """The steps of docs/architecture.md, in order. A crash between any two loses nothing."""
        stage = self.metrics["stage_seconds"].labels
        with stage("decode").time():
            intake = Intake(batch.records, self.topics.verdicts, self.dialect)
        weighed = max(len(batch.records) - intake.skipped.total(), 0)  # likes must not hide broken posts
        while True:
            try:
                with stage("score").time():
                    outcome = apply_batch(
                        intake.entries,
                        self.store,
                        self.catalogue,
                        verdicts=intake.verdicts,
                        erased=self.erasures.ledger,
                        unsettled=unsettled,
                        on_progress=self.control.health.note_progress,
                    )
                rejections = intake.rejections(outcome.refused)
                dead = [record for record, _ in rejections if not self.recovery.reads_again(record)]
                if not self.guard.allows(weighed, dead):
                    return self._pause(sorted({error.reason for _, error in rejections}))
                with stage("store").time():
                    outputs = outcome_outputs(outcome, self.topics)
                    outputs += [dead_letter(record, error, self.topics) for record, error in rejections]
                    name = self.store.write(
                        outcome.changes,
                        batch.advances,
                        outputs,
                        notes=outcome.notes,
                        erasures=self.erasures.size,
                        settled=unsettled,
                    )
                break
            except OffsetMoved:
                raise
            except Conflict:  # an erasure came first, or another worker that has posts of the same event
                self.metrics["retries_total"].labels("conflict").inc()
                self._follow_ledger()
        self.guard.count(weighed, dead)
        self.metrics.count_batch(outcome, intake, [error for _, error in rejections])
        if outputs:
            with stage("publish").time():
                self._publish(name, outputs)
        self.source.advance(batch)
        if batch.records:
            self.metrics["latency_seconds"].observe(max(time.time() - batch.oldest_at, 0))

        for alert in outcome.alerts:
            fields = {"type": alert.type, "event_id": alert.event_id, "confidence": alert.confidence}
            log.info("alert", extra=fields)
        if rejections:
            reasons = sorted({error.reason for _, error in rejections})
            log.warning("dead letters", extra={"records": len(rejections), "reasons": reasons})

    def _publish(self, name: str, outputs: list[Output]) -> None:
        self.publisher.publish(outputs, self.control.keep_waiting)
        self.store.acknowledge(name)

    def _pause(self, reasons: Sequence[str]) -> None:
        log.error("paused", extra={"problem": self.guard.problem, "reasons": reasons})
        self.source.lose_place()

    def _resume(self) -> None:
        """Finish what the partitions' last owner left undone, and go on from where it stopped."""
        extents = self.source.extents()  # before Redis's offsets, which then cannot seem to be behind
        # Offsets before output: a batch stored after this read fails our next write, which brings us back.
        stored = self.store.offsets(extents)
        self.store.mark_format()
        for name, outputs in self.store.unpublished(extents).items():
            log.info("publishing stored output", extra={"batch": name, "records": len(outputs)})
            self._publish(name, outputs)
        self.erasures.copy_from_topic(self.source.ends_of(self.topics.erasures))
        self.guard.refresh()

        plans = {name: resumption(stored[name], extent) for name, extent in extents.items()}
        offsets = {name: plan.offset for name, plan in plans.items()}
        if moves := [Advance(name, stored[name], at) for name, at in offsets.items() if at != stored[name]]:
            self.store.write([], moves)  # so that a gap is reported once
        self.recovery.report(plans, stored, extents)
        self.source.resume_at(offsets, paused=self.guard.problem is not None)

    def _keep_house(self) -> None:
        self._housekeeping_at = time.monotonic()
        offsets = self.source.offsets or {}
        # Asked even when idle, so that an outage or a loss of data shows without waiting for a post.
        if self.store.offsets(offsets) != offsets:
            raise OffsetMoved("the stored offsets are not where this worker left them")
        self.source.commit()
        self.recovery.follow(offsets)
        self.metrics.set_all("lag_posts", self.source.lag())
        if time.monotonic() - self._surveyed_at >= _SURVEY_S:
            self._surveyed_at = time.monotonic()
            info = self.store.link.info("memory") or {}
            memory = {"used": info.get("used_memory"), "limit": info.get("maxmemory")}
            self.metrics.set_all("redis_memory_bytes", {kind: size for kind, size in memory.items() if size})
            # Another namespace may share the topic, and `erase` tells only its own Redis.
            self.erasures.copy_from_topic(self.source.ends_of(self.topics.erasures))
        self._follow_ledger()
        if not (self._sweep or self.erasures.is_swept()) and self.erasures.take_lease(if_free=True):
            log.info("finishing an erasure")
            self._sweep = self.erasures.sweep()
        if self.guard.problem:
            self.guard.refresh()
            if not self.guard.problem:
                log.info("resumed")
                self.source.lose_place()
        elif unsettled := self.erasures.unsettled():
            self._process(Batch([], [], 0.0), unsettled)
            self._housekeeping_at = 0.0  # there may be more

    def _follow_ledger(self) -> None:
        if not self.erasures.refresh():
            raise OffsetMoved("Redis has lost erasures")

    def _start_over(self, cause: str, error: Exception) -> None:
        log.warning("starting over from the stored offsets", extra={"cause": cause, "error": str(error)})
        self.metrics["retries_total"].labels(cause).inc()
        self.source.lose_place()
        self._sweep = None  # its cursor may not survive whatever happened to Redis
