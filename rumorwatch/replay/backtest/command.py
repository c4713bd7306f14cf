"""`rumorwatch replay` without Kafka: runs the engine in process, writes files and prints a summary."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path

import msgspec

from rumorwatch.core.cases.alerts import rounded_confidence
from rumorwatch.core.errors import BadPost, UserError
from rumorwatch.core.records.verdicts import Review, decode_verdict
from rumorwatch.core.scoring.catalogue import open_catalogue
from rumorwatch.core.session import BATCH_POSTS, Result, Session
from rumorwatch.core.state.event_state import EventState
from rumorwatch.replay.backtest.recording import Recording
from rumorwatch.replay.backtest.summary import Summary
from rumorwatch.replay.disk_store import DiskStore
from rumorwatch.replay.progress import with_progress
from rumorwatch.replay.report.collector import Collector
from rumorwatch.replay.report.page import write_page
from rumorwatch.replay.seen import seen_by
from rumorwatch.settings.replay import ReplaySettings

WriteLines = Callable[[Iterable[object]], None]


def backtest(args: ReplaySettings) -> None:
    inputs = [path for path in (args.path, args.labels, args.verdicts) if path]
    _check_outputs(inputs, [path for path in (args.alerts, args.scores, args.stances, args.report) if path])
    catalogue = open_catalogue(args.model, args.threshold)
    verdicts = _read_verdicts(args.verdicts) if args.verdicts else []
    try:
        recording = Recording(args, seen_by(args.model))
        session = Session(catalogue, DiskStore() if recording.is_large else None)
        stream = recording.stream_with(verdicts) if verdicts else recording.stream()
        summary, report = Summary(recording), Collector(session) if args.report else None
        started = time.perf_counter()
        with ExitStack() as files:
            alerts, scores, stances = (
                _line_writer(path, files) for path in (args.alerts, args.scores, args.stances)
            )
            for outcome in with_progress(
                session.feed(stream), "Replaying", -(-recording.entries // BATCH_POSTS)
            ):
                alerts(outcome.alerts)
                stances(
                    {"id": post_id, "event_id": event_id, "stance": stance}
                    for labels in outcome.labels
                    for event_id, post_id, stance in labels.rows()
                )
                summary.count_outcome(outcome)
                if report:
                    report.take_alerts(outcome.alerts)
            summary.seconds = time.perf_counter() - started
            for result in session.results():
                scores([_score_line(result)])
                summary.count_state(result.state)
                if report:
                    report.take_state(result.event_id, result.state)
        for event_id, is_rumour in recording.labels:
            summary.count_label(is_rumour, has_alerted=session.case(event_id).status.revision > 0)
            if report:
                report.take_label(event_id, session.states.get(event_id, EventState()), is_rumour)
        if report:
            write_page(args.report, report.finish(summary))
    except sqlite3.OperationalError as error:
        raise UserError(
            f"cannot keep the replay's state on disk ({error}); set TMPDIR to a larger disk"
        ) from None
    summary.print(args.report)


def _read_verdicts(path: Path) -> list[Review]:
    verdicts = []
    for number, line in enumerate(path.read_text("utf-8-sig", errors="replace").split("\n"), 1):
        try:
            verdicts += [decode_verdict(line.encode(), None)] if line.strip() else []
        except BadPost as error:
            raise UserError(
                f"{path}, line {number}: {error}; write a JSON verdict with `at` on each line"
            ) from None
    return verdicts


def _check_outputs(inputs: Sequence[Path], outputs: Sequence[Path]) -> None:
    written = {path.resolve() for path in outputs}
    if len(written) < len(outputs) or written & {path.resolve() for path in inputs}:
        raise UserError("what is read, --alerts, --scores, --stances and --report must be different files")
    for path in outputs:
        if path.is_dir() or not path.resolve().parent.is_dir():
            raise UserError(f"cannot write {path}; give the name of a file in a folder that exists")


def _line_writer(path: Path | None, files: ExitStack) -> WriteLines:
    """With no path, the records are not even made."""
    file = files.enter_context(path.open("wb")) if path else None
    encoder = msgspec.json.Encoder()

    def write(records: Iterable[object]) -> None:
        if file:
            file.write(encoder.encode_lines(records))

    return write


def _score_line(result: Result) -> dict[str, object]:
    event_id, state, final = result
    score = state.score
    return {
        "event_id": event_id,
        "confidence": rounded_confidence(final.now) if final else None,
        "peak_confidence": rounded_confidence(final.peak) if final else None,
        "posts": state.posts,
        "model": score.model if score else None,
    }
