"""The worker's loop: it polls, hands each batch to `Steps`, and outlasts outages."""

import logging
import time
from contextlib import suppress

from rumorwatch.worker.chores import Chores
from rumorwatch.worker.kafka.broker import TopicReader
from rumorwatch.worker.kafka.client import GaveUp, KafkaFailure
from rumorwatch.worker.kafka.source import Batch, Source
from rumorwatch.worker.recovery import resumption
from rumorwatch.worker.redis.format import mark_format
from rumorwatch.worker.redis.link import REDIS_ERRORS, RedisFull
from rumorwatch.worker.redis.migration import migrate
from rumorwatch.worker.redis.notices import Notices
from rumorwatch.worker.redis.offsets import Advance, OffsetMoved
from rumorwatch.worker.steps import OUT_OF_STEP, Paused, Steps

log = logging.getLogger(__name__)

_HOUSEKEEPING_S = 1.0
_SURVEY_S = 5.0
_RETRY_S = 1.0
_FULL_S = 5.0  # a full Redis refuses only the batch, so the turns between two tries look healthy
# Slow batches are made smaller, so that slow reading shows as lag and never keeps a worker from its group.
_SLOW_BATCH_S, _FIRST_BATCH, _SMALLEST_BATCH = 2.0, 1000, 16
_NO_RECORDS = Batch([], [], 0.0)


class Worker:
    def __init__(self, source: Source, steps: Steps, erasures_topic: TopicReader, batch_size: int) -> None:
        self.source, self.steps = source, steps
        self.store, self.journal, self.guard = steps.store, steps.journal, steps.guard
        self.metrics, self.control = steps.metrics, steps.control
        self._erasures_topic, self._chores = erasures_topic, Chores(steps)
        self._batch_size, self._limit = batch_size, min(batch_size, _FIRST_BATCH)
        self._notices, self._has_posted_problem = Notices(steps.store.link), False
        self._housekeeping_at = self._surveyed_at = self._full_until = 0.0

    def run(self) -> None:
        """Work until stopped. After any failure, pick up from what Redis holds."""
        while not self.control.stopping:
            try:
                self._turn()
                if self._has_posted_problem:
                    self._notices.withdraw_problem()
                    self._has_posted_problem = False
                self.control.end_turn(self._problem())
            except GaveUp:
                return
            except Paused as pause:
                log.error("paused", extra={"problem": self.guard.problem, "reasons": pause.args[0]})
                self.source.lose_place()
            except OUT_OF_STEP as error:
                self._start_over("offset", error)
            except KafkaFailure as error:
                with suppress(*REDIS_ERRORS):
                    self._notices.post_problem(f"kafka: {error}")
                    self._has_posted_problem = True
                self._wait_out("kafka", error)
            except RedisFull as error:
                self._full_until = time.monotonic() + _FULL_S
                self._wait_out("redis_full", error)
            except REDIS_ERRORS as error:
                self._wait_out("redis", error)
                self.store.link.reconnect()

    def _turn(self) -> None:
        if self.source.offsets is None:
            self._resume()
        holding = self.steps.holding
        with self.metrics["stage_seconds"].labels("poll").time():
            batch = self.source.poll(wait=not self._chores, limit=1 if holding.is_full else self._limit)
        if batch is not None:
            began_at = time.monotonic()
            self.source.advance(self.steps.process(batch))
            self._fit_limit(len(batch.records), time.monotonic() - began_at)
        elif holding.released and self.source.offsets is not None:
            self.source.advance(self.steps.process(_NO_RECORDS))
        if self.source.offsets is not None and time.monotonic() - self._housekeeping_at >= _HOUSEKEEPING_S:
            self._keep_house()
        self._chores.advance()

    def _fit_limit(self, records: int, took_s: float) -> None:
        if took_s > _SLOW_BATCH_S:
            self._limit = max(int(records * _SLOW_BATCH_S / took_s), _SMALLEST_BATCH)
        elif 2 * records > self._limit and took_s < _SLOW_BATCH_S / 2:  # a full poll may bring some notices
            self._limit *= 2
        self._limit = min(self._limit, self._batch_size)

    def _resume(self) -> None:
        """Finish what the partitions' last owner left undone, and go on from where it stopped."""
        steps, carry_on = self.steps, self._carry_on
        steps.holding.clear()
        migrate(self.store, self.journal, carry_on)
        mark_format(self.store.link)
        extents = self.source.extents()  # before Redis's offsets, which then cannot seem to be behind
        # Offsets before output: a batch stored after this read fails our next write, which brings us back.
        stored = self.store.offsets(extents)
        self.journal.restore(carry_on)
        self._publish_stored([*extents])
        for _ in self.journal.copy_the_rest():
            carry_on()
        steps.erasures.copy_from_topic(self._erasures_topic)
        self.guard.refresh()

        plans = {name: resumption(stored[name], extent) for name, extent in extents.items()}
        moves = [Advance(name, stored[name], plan.offset) for name, plan in plans.items()]
        self.store.take_over(moves, {name: extent.end for name, extent in extents.items()})
        steps.recovery.report(plans, stored, extents)
        self.source.resume_at({each.partition: each.next for each in moves}, self.guard.problem is not None)

    def _carry_on(self) -> None:
        """Between the pages of a long task that is safe to leave half done."""
        self.control.health.note_progress()
        if self.control.stopping:
            raise GaveUp

    def _publish_stored(self, partitions: list[str]) -> None:
        if parcels := self.journal.cases.unpublished(partitions) + self.store.unpublished(partitions):
            log.info(
                "publishing stored output", extra={"records": sum(len(each.outputs) for each in parcels)}
            )
            self.steps.publish(parcels)

    def _keep_house(self) -> None:
        self._housekeeping_at = time.monotonic()
        offsets = self.source.offsets or {}
        # Asked even when idle, so that an outage or a loss of data shows without waiting for a post.
        if self.store.offsets(offsets) != offsets or not self.journal.cases.is_restored():
            raise OffsetMoved("the stored offsets are not where this worker left them")
        self.source.commit()
        self.steps.recovery.follow(offsets)
        if time.monotonic() - self._surveyed_at >= _SURVEY_S:
            self._survey([*offsets])
        self.steps.follow_ledger()
        self.steps.cases.indexes.refresh()  # so that no batch has to wait for a whole import
        self._chores.start_those_due()
        if self.guard.problem:
            self.guard.refresh()
            if not self.guard.problem:
                log.info("resumed")
                self.source.lose_place()
        elif unsettled := [each for each in self.store.unsettled() if each not in self.steps.holding.events]:
            self.source.advance(self.steps.process(_NO_RECORDS, unsettled))
            self._housekeeping_at = 0.0  # there may be more

    def _survey(self, partitions: list[str]) -> None:
        self._surveyed_at = time.monotonic()
        info = self.store.link.memory()
        memory = {"used": info.get("used_memory"), "limit": info.get("maxmemory")}
        self.metrics.set_all("redis_memory_bytes", {kind: size for kind, size in memory.items() if size})
        self._publish_stored(partitions)  # their last owner may have stored some after it lost them
        # Another namespace may share the topic, and `erase` tells only its own Redis.
        self.steps.erasures.copy_from_topic(self._erasures_topic)

    def _problem(self) -> str | None:
        if time.monotonic() < self._full_until:
            return "redis_full: waiting for Redis to have room"
        if not self.source.is_member:
            return "not in the consumer group"
        return self.guard.problem

    def _wait_out(self, cause: str, error: Exception) -> None:
        self._start_over(cause, error)
        self.control.end_turn(f"{cause}: {error}")
        time.sleep(_RETRY_S)

    def _start_over(self, cause: str, error: Exception) -> None:
        log.warning("starting over from the stored offsets", extra={"cause": cause, "error": str(error)})
        self.metrics["retries_total"].labels(cause).inc()
        self.source.lose_place()
        self._chores.abandon()
