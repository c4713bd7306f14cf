"""The worker's loop."""

import logging
import time
from dataclasses import dataclass

from kafka.errors import KafkaError
from redis import RedisError

from rumorwatch.core.catalogue import Catalogue
from rumorwatch.core.engine import apply_batch
from rumorwatch.core.errors import BadPost
from rumorwatch.core.posts import decode_post
from rumorwatch.core.store import Conflict
from rumorwatch.worker.broker import GaveUp, Publisher
from rumorwatch.worker.health import Health
from rumorwatch.worker.metrics import Metrics
from rumorwatch.worker.options import Topics
from rumorwatch.worker.records import Output, dead_letter, outcome_outputs
from rumorwatch.worker.redis_store import OffsetMoved, RedisStore, batch_name
from rumorwatch.worker.source import Batch, Source

log = logging.getLogger(__name__)

_HOUSEKEEPING_S = 1.0
_RETRY_S = 1.0
_PATIENCE_S = 3.0  # a wait for Kafka that lasts longer makes the worker unready


class Control:
    """Shared by the loop, the signal handlers and whatever blocks on Kafka."""

    def __init__(self, health: Health) -> None:
        self._health = health
        self._turn_at = time.monotonic()
        self.stopping = False

    def stop(self, *_signal: object) -> None:
        self.stopping = True

    def end_turn(self, problem: str | None) -> None:
        self._turn_at = time.monotonic()
        self._health.report(problem)

    def keep_waiting(self) -> bool:
        if time.monotonic() - self._turn_at < _PATIENCE_S:
            return True
        self._health.report("waiting for Kafka")
        return not self.stopping


@dataclass
class Worker:
    catalogue: Catalogue
    topics: Topics
    source: Source
    store: RedisStore
    publisher: Publisher
    metrics: Metrics
    control: Control
    _housekeeping_at: float = 0.0

    def run(self) -> None:
        """Work until stopped, outlasting outages. After any failure, pick up from what Redis holds."""
        while not self.control.stopping:
            try:
                self._turn()
                self.control.end_turn(None if self.source.is_member else "not in the consumer group")
            except GaveUp:
                return
            except OffsetMoved as error:
                self._start_over("offset", error)
            except (RedisError, KafkaError) as error:
                service = "redis" if isinstance(error, RedisError) else "kafka"
                self._start_over(service, error)
                self.control.end_turn(f"{service}: {error}")
                time.sleep(_RETRY_S)

    def _turn(self) -> None:
        if self.source.offsets is None:
            self._resume()
        with self.metrics.stage_seconds.labels("poll").time():
            batch = self.source.poll()
        if batch:
            self._process(batch)
        if time.monotonic() - self._housekeeping_at >= _HOUSEKEEPING_S:
            self._keep_house()

    def _process(self, batch: Batch) -> None:
        """The steps of docs/architecture.md, in order. A crash between any two loses nothing."""
        stage = self.metrics.stage_seconds.labels
        posts, bad_posts, dead_letters = [], [], []
        with stage("decode").time():
            for record in batch.records:
                try:
                    posts.append(decode_post(record.value))
                except BadPost as error:
                    bad_posts.append(error)
                    dead_letters.append(dead_letter(record, error, self.topics))
        while True:
            try:
                with stage("score").time():
                    outcome = apply_batch(posts, self.store, self.catalogue)
                with stage("store").time():
                    outputs = [*outcome_outputs(outcome, self.topics), *dead_letters]
                    self.store.write(outcome.changes, batch.advances, outputs)
                break
            except OffsetMoved:
                raise
            except Conflict:  # an event's posts are spread over partitions, and another worker wrote first
                self.metrics.retries.labels("conflict").inc()
        self.metrics.count_batch(outcome, bad_posts)
        if outputs:
            with stage("publish").time():
                self._publish(batch_name(batch.advances), outputs)
        self.source.advance(batch)

        for alert in outcome.alerts:
            fields = {"type": alert.type, "event_id": alert.event_id, "confidence": alert.confidence}
            log.info("alert", extra=fields)
        if bad_posts:
            reasons = sorted({error.reason for error in bad_posts})
            log.warning("dead letters", extra={"records": len(bad_posts), "reasons": reasons})

    def _publish(self, name: str, outputs: list[Output]) -> None:
        self.publisher.publish(outputs, self.control.keep_waiting)
        self.store.acknowledge(name)

    def _resume(self) -> None:
        """Finish what the partitions' last owner left undone, and go on from where it stopped."""
        partitions = self.source.partitions
        # Offsets first: a batch stored after this read fails our next write, which brings us back here.
        offsets = self.store.offsets(partitions)
        for name, outputs in self.store.unpublished(partitions).items():
            log.info("publishing stored output", extra={"batch": name, "records": len(outputs)})
            self._publish(name, outputs)
        self.store.mark_format()  # after publishing, which a full Redis still allows
        self.source.resume_at(offsets)

    def _keep_house(self) -> None:
        self._housekeeping_at = time.monotonic()
        offsets = self.source.offsets
        # Asked even when idle, so that an outage or a loss of data shows without waiting for a post.
        if offsets is not None and self.store.offsets(offsets) != offsets:
            raise OffsetMoved("the stored offsets are not where this worker left them")
        self.source.commit()
        self.metrics.set_lag(self.source.lag())

    def _start_over(self, cause: str, error: Exception) -> None:
        log.warning("starting over from the stored offsets", extra={"cause": cause, "error": str(error)})
        self.metrics.retries.labels(cause).inc()
        self.source.lose_place()
