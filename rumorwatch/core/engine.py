"""The one engine: from a batch of posts and the stored events to new states, stance labels and alerts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from msgspec.structs import asdict

from rumorwatch.core.alerts import Alert, alert_id_of, explain, unexplained
from rumorwatch.core.catalogue import Catalogue
from rumorwatch.core.errors import BadPost
from rumorwatch.core.event import MAX_RUN_POSTS, Label, Need, OpenEvent
from rumorwatch.core.features import Run
from rumorwatch.core.model import Model
from rumorwatch.core.posts import Entry, Post, rfc3339
from rumorwatch.core.state import EventState, pack_state
from rumorwatch.core.store import Change, Conflict, EventReader


@dataclass(slots=True)
class Outcome:
    """Each entry of the batch is in exactly one of `applied`, `duplicates`, `skipped` and `refused`."""

    changes: list[Change] = field(default_factory=list)
    states: dict[str, EventState] = field(default_factory=dict)  # of the changed events
    alerts: list[Alert] = field(default_factory=list)
    labels: dict[str, list[Label]] = field(default_factory=dict)  # by event
    applied: int = 0
    duplicates: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    refused: list[tuple[Entry, BadPost]] = field(default_factory=list)


def apply_batch(
    entries: Sequence[Entry],
    store: EventReader,
    catalogue: Catalogue,
    unsettled: Collection[str] = (),
    on_progress: Callable[[], None] = lambda: None,
) -> Outcome:
    """Never writes the store: the caller writes `changes`. `unsettled` names events that an erasure left so.

    Raises `Conflict` if an event changes between two reads.
    """
    events = _open_events(entries, unsettled, store, catalogue)
    _score(events, store, on_progress)

    outcome = Outcome(alerts=_complete_alerts([event for event in events if event.drafts], store))
    outcome.applied = len(entries)
    for event in events:
        if event.written or event.drafts or (event.revision and event.id in unsettled):
            outcome.changes.append(Change(event.id, event.revision, pack_state(event.state), event.written))
            outcome.states[event.id] = event.state
        if event.labels:
            outcome.labels[event.id] = event.labels
        for entry, reason in event.unapplied:
            outcome.applied -= 1
            if reason == "duplicate":
                outcome.duplicates += 1
            elif reason == "reply_cycle":
                outcome.refused.append((entry, BadPost("reply_cycle", "the post would be its own ancestor")))
            else:
                outcome.skipped[reason] += 1
    return outcome


def _open_events(
    entries: Sequence[Entry], unsettled: Collection[str], store: EventReader, catalogue: Catalogue
) -> list[OpenEvent]:
    by_event: defaultdict[str, list[Entry]] = defaultdict(list, {event_id: [] for event_id in unsettled})
    for entry in entries:
        by_event[entry.event_id].append(entry)
    asked = {}
    for event_id, own in by_event.items():
        post_ids = {}  # the posts themselves, to find duplicates, and their parents, for the LSTM
        for entry in own:
            post_ids[entry.id] = True
            if isinstance(entry, Post) and entry.parent_id:
                post_ids[entry.parent_id] = True
        asked[event_id] = list(post_ids)
    return [
        OpenEvent(event_id, own, post_ids, stored, catalogue)
        for (event_id, own), post_ids, stored in zip(
            by_event.items(), asked.values(), store.read(asked), strict=True
        )
    ]


def _score(events: list[OpenEvent], store: EventReader, on_progress: Callable[[], None]) -> None:
    """Work in waves of one step for each event. Nearly every event has just one."""
    unfinished = [(event, event.steps()) for event in events]
    while unfinished:
        wave: defaultdict[Model, list[tuple[OpenEvent, Run]]] = defaultdict(list)
        continuing, wanting_history = [], []
        for pair in unfinished:
            event, steps = pair
            if (step := next(steps, None)) is None:
                continue
            continuing.append(pair)
            if step is Need.HISTORY:
                wanting_history.append(event)
            else:
                wave[event.detector.model].append((event, step))
        if wanting_history:
            histories = store.read_all_posts([event.id for event in wanting_history])
            for event, history in zip(wanting_history, histories, strict=True):
                event.take_history(history)
        for model, work in wave.items():
            start = posts = 0
            for stop, (_, run) in enumerate(work, 1):
                posts += len(run.posts)
                if posts >= MAX_RUN_POSTS or stop == len(work):  # bounds the size of the model's arrays
                    _read_and_fold(model, work[start:stop])
                    start, posts = stop, 0
        unfinished = continuing
        on_progress()


def _read_and_fold(model: Model, work: list[tuple[OpenEvent, Run]]) -> None:
    readings = model.read([run for _, run in work], [event.known for event, _ in work])
    row = 0
    for (event, run), root_term in zip(work, readings.root_terms, strict=True):
        event.fold(run, readings, row, root_term)
        row += len(run.posts)


def _complete_alerts(events: list[OpenEvent], store: EventReader) -> list[Alert]:
    if not events:
        return []
    unread = {
        event.id: list({id_ for each in event.drafts for id_ in each.status.quoted if id_ not in each.quoted})
        for event in events
    }
    alerts = []
    for event, stored in zip(events, store.read(unread), strict=True):
        if stored.revision != event.revision:
            raise Conflict(f"event {event.id!r} has changed")
        found = stored.found(unread[event.id])
        for kind, status, threshold, root, tally, posts, quoted in event.drafts:
            why = (
                explain(event.id, root, tally, found | quoted)
                if tally
                else unexplained(event.id, root, posts)
            )
            alerts.append(
                Alert(
                    **asdict(why),
                    alert_id=alert_id_of(event.id),
                    revision=status.revision,
                    type=kind,
                    threshold=threshold,
                    at=rfc3339(status.at),
                )
            )
    return alerts
