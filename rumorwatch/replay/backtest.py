"""`rumorwatch replay` without Kafka: runs the engine in process, writes files and prints a summary."""

import time
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import get_args

import msgspec
from rich.console import Console

from rumorwatch.core.alerts import Alert, rounded_confidence
from rumorwatch.core.catalogue import open_catalogue
from rumorwatch.core.errors import UserError
from rumorwatch.core.policy import AlertType
from rumorwatch.core.posts import STANCES, Entry, Post, rfc3339
from rumorwatch.core.state import EventState
from rumorwatch.replay.archive import Archive
from rumorwatch.replay.loading import load_archive
from rumorwatch.replay.progress import with_progress
from rumorwatch.replay.seen import fingerprint, seen_by
from rumorwatch.replay.session import BATCH_POSTS, Session
from rumorwatch.worker.display import counted, describe_alert, inert, make_console

_SHOWN_ALERTS = 3

WriteLines = Callable[[Iterable[object]], None]


class Summary:
    def __init__(self) -> None:
        self.alerts: Counter[str] = Counter()
        self.stances: Counter[str] = Counter()
        self.raised: list[Alert] = []
        self.cycles = 0


def backtest(args: Namespace) -> None:
    _check_outputs(args.path, [path for path in (args.alerts, args.scores, args.stances) if path])
    session = Session(open_catalogue(args.model, args.threshold))
    seen = seen_by(args.model)
    archive = load_archive(args.path)
    posts = archive.stream(args.deadline)
    summary = Summary()
    started = time.perf_counter()
    with ExitStack() as files:
        alerts, scores, stances = (
            _line_writer(path, files) for path in (args.alerts, args.scores, args.stances)
        )
        for outcome in with_progress(session.feed(posts), "Replaying", -(-len(posts) // BATCH_POSTS)):
            alerts(outcome.alerts)
            stances(
                {"id": label.id, "event_id": event_id, "stance": label.stance}
                for event_id, labels in outcome.labels.items()
                for label in labels
            )
            summary.cycles += len(outcome.refused)
            summary.alerts.update(alert.type for alert in outcome.alerts)
            summary.raised += (alert for alert in outcome.alerts if alert.type == "raised")
            summary.stances.update(
                label.stance for labels in outcome.labels.values() for label in labels if not label.is_root
            )
        scores(_score_line(event_id, state) for event_id, state in session.states.items())

    console = make_console()
    _print_scope(console, archive, posts, session.states, time.perf_counter() - started)
    if summary.cycles:
        console.print(f"  {counted(summary.cycles, 'post')} left out for closing a cycle of replies")
    _print_alerts(console, archive, summary, seen)


def _check_outputs(source: Path, outputs: Sequence[Path]) -> None:
    if len({path.resolve() for path in (source, *outputs)}) <= len(outputs):
        raise UserError("the archive, --alerts, --scores and --stances must be different files; rename one")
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


def _score_line(event_id: str, state: EventState) -> dict[str, object]:
    tally = state.tally
    return {
        "event_id": event_id,
        "confidence": rounded_confidence(tally.log_odds) if tally else None,
        "peak_confidence": rounded_confidence(tally.peak_log_odds) if tally else None,
        "posts": state.posts,
        "model": tally.model if tally else None,
    }


def _print_scope(
    console: Console,
    archive: Archive,
    entries: Sequence[Entry],
    states: Mapping[str, EventState],
    seconds: float,
) -> None:
    posts = [entry for entry in entries if isinstance(entry, Post)]
    first, last = (rfc3339(post.created_at)[:10] for post in (posts[0], posts[-1]))
    console.print(
        f"{inert(archive.name)}: {counted(len(posts), 'post')} in {counted(len(states), 'event')}, "
        f"{first} to {last}, replayed in {seconds:.1f} s.",
        style="bold",
    )
    fates = Counter(map(_fate, states.values()))
    for fate, events in fates.most_common():
        console.print(f"  {counted(events, 'event')} {fate}")


def _fate(state: EventState) -> str:
    if state.tally:
        return f"scored by {state.tally.model}"
    if state.root:
        return f"unscored: no model for the language {state.root.language!r}"
    return "unscored: no root"


def _print_alerts(console: Console, archive: Archive, summary: Summary, seen: set[str]) -> None:
    if summary.stances:
        console.print("Replies: " + ", ".join(f"{summary.stances[name]:,} {name}" for name in STANCES))
    console.print("Alerts: " + ", ".join(f"{summary.alerts[kind]:,} {kind}" for kind in get_args(AlertType)))
    alerted = {alert.event_id for alert in summary.raised}
    for is_rumour, noun in ((True, "rumour"), (False, "non-rumour")):
        if ids := {event.id for event in archive.events if event.is_rumour is is_rumour}:
            hits = len(ids & alerted)
            console.print(
                f"  raised on {hits:,} of {counted(len(ids), f'labelled {noun}')} ({hits / len(ids):.1%})"
            )
    if trained_on := sum(fingerprint(event) in seen for event in archive.events):
        console.print(
            f"  The model was trained on {trained_on:,} of these events, so this flatters it. "
            "`rumorwatch evaluate` leaves them out."
        )
    if strongest := sorted(summary.raised, key=lambda alert: -alert.confidence)[:_SHOWN_ALERTS]:
        console.print("\nThe most confident (--alerts FILE writes them all):\n")
        for alert in strongest:
            console.print(describe_alert(alert))
