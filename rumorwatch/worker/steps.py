"""The steps of one batch, in the order of docs/architecture.md. A crash between any two loses nothing."""

import logging
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

from rumorwatch.core.cases.stage import Cases, Filed
from rumorwatch.core.engine.batch import Postponed, Scored, score_batch
from rumorwatch.core.engine.erasure import erasure_of_account
from rumorwatch.core.state.store import Conflict
from rumorwatch.settings.topics import Topics
from rumorwatch.worker.control import Control
from rumorwatch.worker.formats import Dialect
from rumorwatch.worker.guard import DeadLetterGuard
from rumorwatch.worker.holding import Holding
from rumorwatch.worker.intake import Intake, Rejection
from rumorwatch.worker.journal import Journal
from rumorwatch.worker.kafka.broker import Publisher, partition_name
from rumorwatch.worker.kafka.client import Record
from rumorwatch.worker.kafka.source import Batch
from rumorwatch.worker.monitoring.metrics import Metrics
from rumorwatch.worker.records import alert_record, dead_letter, erasure_record, label_records
from rumorwatch.worker.recovery import Recovery
from rumorwatch.worker.redis.cases import Behind
from rumorwatch.worker.redis.ledger import StoredLedger
from rumorwatch.worker.redis.offsets import Advance, OffsetMoved
from rumorwatch.worker.redis.outbox import Parcel, acknowledge
from rumorwatch.worker.redis.store import PartlyStored, RedisStore

log = logging.getLogger(__name__)

OUT_OF_STEP = (OffsetMoved, Behind)  # the conflicts that only resuming from Redis's offsets can settle


class Paused(Exception):
    """The batch has too many dead letters, and none of it was stored. Its argument is their reasons."""


@dataclass
class Steps:
    dialect: Dialect
    topics: Topics
    store: RedisStore
    cases: Cases
    journal: Journal
    erasures: StoredLedger
    publisher: Publisher
    guard: DeadLetterGuard
    recovery: Recovery
    holding: Holding
    metrics: Metrics
    control: Control

    def process(self, batch: Batch, unsettled: Sequence[str] = ()) -> list[Advance]:
        """Returns how the stored offsets have moved. Raises `Paused`, or one of `OUT_OF_STEP`.

        `unsettled` are events that an erasure has touched.
        """
        with self._timing("decode"):
            intake = Intake(batch.records, self.topics.verdicts, self.dialect, self.holding.take_released())
        weighed = max(len(batch.records) - intake.skipped.total(), 0)  # likes must not hide broken posts
        self._erase_deleted_accounts(intake)
        redone = self._drop_stored(intake)
        first_stored: tuple[Scored, list[Rejection]] | None = None  # if only some buckets took a try
        while True:
            try:
                scored = self._score(intake, unsettled)
                rejections = intake.rejections(scored)
                if not (first_stored or self.guard.allows(weighed, self._newly_dead(rejections))):
                    raise Paused(sorted({each.error.reason for each in rejections}))
                advances = self.holding.advances(batch.advances)
                self.file(self._consider(intake, scored), advances)
                parcels = self._commit_events(advances, scored, rejections, unsettled)
                break
            except Postponed as postponed:
                for event_id, arrivals in intake.take_out(postponed.origins).items():
                    self.holding.hold(event_id, arrivals)
                unsettled = [each for each in unsettled if each not in postponed.origins]
            except PartlyStored as conflict:
                first_stored = first_stored or (scored, rejections)
                self.prepare_redo(conflict)
                self._drop_stored(intake)
            except Conflict as conflict:
                self.prepare_redo(conflict)
        self.holding.note_stored(batch.advances)
        if first_stored:  # only that try met every record, and each has left output
            scored, rejections = first_stored
            parcels = self.store.unpublished([advance.partition for advance in advances])
        self.guard.count(weighed, self._newly_dead(rejections))
        self.metrics.count_batch(intake, redone, scored, rejections)
        self.publish(parcels)
        if batch.records:
            self.metrics["latency_seconds"].observe(max(time.time() - batch.oldest_at, 0))
        if rejections:
            reasons = sorted({each.error.reason for each in rejections})
            log.warning("dead letters", extra={"records": len(rejections), "reasons": reasons})
        return advances

    def file(self, filed: Filed, advances: Sequence[Advance] = ()) -> None:
        """Commit the cases, publish their alerts, and then journal them. Raises `Conflict`.

        In that order, a loss of Redis at any point repeats an alert at worst. The events commit after it, so
        that none is ever ahead of its case.
        """
        if not (filed.notes or filed.alerts):
            self.journal.cases.check_intact()  # or there may be nothing to file only because a case is lost
            return
        with self._timing("store"):
            self.store.check_offsets(advances)  # or the alerts may be about events that Redis has half lost
            parcels = self.journal.cases.write(
                filed.notes,
                [alert_record(alert, self.topics) for alert in filed.alerts],
                partitions=[advance.partition for advance in advances],
                erasures=self.erasures.size,
            )
        for alert in filed.alerts:
            self.metrics["alerts_total"].labels(alert.type).inc()
        self.publish(parcels)
        for alert in filed.alerts:
            fields = {"type": alert.type, "event_id": alert.event_id, "confidence": alert.confidence}
            log.info("alert", extra=fields)
        with self._timing("publish"):
            self.journal.copy([note.key for note in filed.notes])

    def publish(self, parcels: Sequence[Parcel]) -> None:
        if parcels:
            with self._timing("publish"):
                outputs = [output for parcel in parcels for output in parcel.outputs]
                self.publisher.publish(outputs, self.control.keep_waiting)
                acknowledge(self.store.link, parcels)

    def prepare_redo(self, conflict: Conflict) -> None:
        """An erasure came first, or another worker that has posts of the same event or claim."""
        if isinstance(conflict, OUT_OF_STEP):
            raise conflict
        self.metrics["retries_total"].labels("conflict").inc()
        self.control.health.note_progress()
        self.follow_ledger()

    def follow_ledger(self) -> None:
        if not self.erasures.refresh():
            raise OffsetMoved("Redis has lost erasures")

    def _erase_deleted_accounts(self, intake: Intake) -> None:
        """As `rumorwatch erase` does, but the sweep is left to the background, where one serves many."""
        if lacking := sorted(
            self.erasures.ledger.lacking({*map(erasure_of_account, intake.deleted_accounts)})
        ):
            records = [erasure_record(self.topics.erasures, erasure) for erasure in lacking]
            self.publisher.publish(records, self.control.keep_waiting)
            self.erasures.add(lacking)
            self.follow_ledger()

    def _drop_stored(self, intake: Intake) -> int:
        return intake.drop(self._is_stored) if self.store.is_uneven else 0

    def _is_stored(self, event_id: str, record: Record) -> bool:
        return self.store.has_taken(event_id, partition_name(record), record.offset)

    def _score(self, intake: Intake, unsettled: Collection[str]) -> Scored:
        with self._timing("score"):
            return score_batch(
                intake.arrivals,
                self.store,
                self.cases.catalogue,
                erased=self.erasures.ledger,
                unsettled=unsettled,
                postponed=self.holding.events,
                on_progress=self._on_progress,
            )

    def _consider(self, intake: Intake, scored: Scored) -> Filed:
        with self._timing("cases"):
            return self.cases.take(
                scored,
                intake.reviews,
                erased=self.erasures.ledger,
                position_of=intake.position_of,
                on_progress=self._on_progress,
            )

    def _commit_events(
        self,
        advances: Sequence[Advance],
        scored: Scored,
        rejections: Sequence[Rejection],
        settled: Collection[str],
    ) -> list[Parcel]:
        with self._timing("store"):
            outputs = label_records(scored.labels, self.topics)
            outputs += [
                (event_id, dead_letter(record, error, self.topics))
                for record, error, event_id in _once_each(rejections)
                if not self._is_stored(event_id, record)
            ]
            return self.store.write(
                scored.changes,
                advances,
                outputs,
                notes=scored.notes,
                erasures=self.erasures.size,
                settled=settled,
                on_progress=self._on_progress,
            )

    def _newly_dead(self, rejections: Sequence[Rejection]) -> list[Record]:
        return [each.record for each in _once_each(rejections) if not self.recovery.reads_again(each.record)]

    @property
    def _on_progress(self) -> Callable[[], None]:
        return self.control.health.note_progress

    def _timing(self, stage: str) -> Any:
        return self.metrics["stage_seconds"].labels(stage).time()


def _once_each(rejections: Sequence[Rejection]) -> list[Rejection]:
    """A record is one dead letter, however many of its items are bad."""
    firsts: dict[int, Rejection] = {}
    for each in rejections:
        firsts.setdefault(id(each.record), each)
    return [*firsts.values()]
