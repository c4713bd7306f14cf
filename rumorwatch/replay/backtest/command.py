"""`rumorwatch replay` without Kafka: runs the engine in process, writes files and prints a summary."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import msgspec

from rumorwatch.core.cases.alerts import Alert
from rumorwatch.core.errors import UserError
from rumorwatch.core.records.tables import DEFAULT_ENCODING
from rumorwatch.core.scoring.catalogue import open_catalogue
from rumorwatch.core.session import BATCH_POSTS, Session
from rumorwatch.replay.backtest.recording import Recording
from rumorwatch.replay.backtest.scores import Score, score_of
from rumorwatch.replay.backtest.summary import Summary
from rumorwatch.replay.backtest.verdicts import never_met, read_verdicts
from rumorwatch.replay.disk_store import DiskStore
from rumorwatch.replay.progress import with_progress
from rumorwatch.replay.report.collector import Collector
from rumorwatch.replay.report.page import write_page
from rumorwatch.replay.seen import seen_by
from rumorwatch.settings.replay import ReplaySettings
from rumorwatch.worker.known_claims.files import read_known_claims
from rumorwatch.worker.known_claims.keeping import put_claims

WriteLines = Callable[[Iterable[object]], None]


def backtest(args: ReplaySettings) -> None:
    run_backtest(args).print(args.report)


def _ignore(*_: object) -> None:
    pass


def run_backtest(
    args: ReplaySettings,
    take_alerts: Callable[[list[Alert]], None] = _ignore,
    take_score: Callable[[Score], None] = _ignore,
    take_label: Callable[[str, bool], None] = _ignore,
) -> Summary:
    """Writes the files that the settings name, and hands the library what it keeps."""
    inputs = [path for path in (args.path, args.labels, args.verdicts, args.known_claims) if path]
    _check_outputs(inputs, [path for path in (args.alerts, args.scores, args.stances, args.report) if path])
    catalogue = open_catalogue(args.model, args.threshold)
    verdicts = read_verdicts(args.verdicts) if args.verdicts else []
    known = (
        read_known_claims(args.known_claims, args.encoding, is_side_file=True) if args.known_claims else []
    )
    try:
        recording = Recording(_for_the_archive(args), seen_by(args.model))
        session = Session(catalogue, DiskStore() if recording.is_large else None)
        put_claims(known, session.case_store, session.case_store.write)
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
                take_alerts(outcome.alerts)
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
                scores([score := score_of(result)])
                take_score(score)
                summary.count_state(result.state)
                if report:
                    report.take_result(result)
        for event_id, is_rumour in recording.labels:
            take_label(event_id, is_rumour)
            summary.count_label(is_rumour, has_alerted=session.case(event_id).status.revision > 0)
            if report:
                report.take_label(event_id, is_rumour)
        if report and args.report:
            write_page(args.report, report.finish(summary.totals()))
    except sqlite3.OperationalError as error:
        raise UserError(
            f"cannot keep the replay's state on disk ({error}); set TMPDIR to a larger disk"
        ) from None
    summary.unmet = list(dict.fromkeys(never_met(session, verdicts)))
    return summary


def _for_the_archive(args: ReplaySettings) -> ReplaySettings:
    """Beside a table of known claims, which --encoding is then for, an archive in JSON is UTF-8."""
    if args.known_claims and _is_json(args.path) and not _is_json(args.known_claims):
        return replace(args, encoding=DEFAULT_ENCODING)
    return args


def _is_json(path: Path) -> bool:
    return any("json" in suffix.lower() for suffix in path.suffixes)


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
