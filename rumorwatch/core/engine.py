"""The one engine: from a batch of posts and the stored events to new states, stance labels and alerts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import cast

from msgspec.structs import asdict

from rumorwatch.core.alerts import Alert, alert_id_of, explain, unexplained
from rumorwatch.core.casebook import Casebook
from rumorwatch.core.catalogue import Catalogue
from rumorwatch.core.erasure import Ledger
from rumorwatch.core.errors import BadPost
from rumorwatch.core.event import MAX_RUN_POSTS, Label, Need, OpenEvent
from rumorwatch.core.features import Run
from rumorwatch.core.model import Model
from rumorwatch.core.notes import Notes
from rumorwatch.core.posts import Entry, Loose, Post, rfc3339
from rumorwatch.core.state import EventState, pack_state
from rumorwatch.core.store import Change, Conflict, EventReader, Note
from rumorwatch.core.threads import ThreadFinder
from rumorwatch.core.verdicts import Verdict


@dataclass(slots=True)
class Outcome:
    """Each entry of the batch is in exactly one of `applied`, `duplicates`, `skipped` and `refused`."""

    changes: list[Change] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    states: dict[str, EventState] = field(default_factory=dict)  # of the changed events
    alerts: list[Alert] = field(default_factory=list)
    labels: dict[str, list[Label]] = field(default_factory=dict)  # by event
    applied: int = 0
    duplicates: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    refused: list[tuple[Entry, BadPost]] = field(default_factory=list)


def apply_batch(
    arrivals: Sequence[Entry | Loose],
    store: EventReader,
    catalogue: Catalogue,
    *,
    verdicts: Sequence[Verdict] = (),
    erased: Ledger | None = None,
    unsettled: Collection[str] = (),
    on_progress: Callable[[], None] = lambda: None,
) -> Outcome:
    """Takes the verdicts first. `unsettled` names events that an erasure left so.

    It never writes the store: the caller writes `changes` and `notes`. Raises `Conflict` if an event changes
    between two reads.
    """
    outcome, notes = Outcome(), Notes(store)
    casebook = Casebook(store, notes)
    for verdict in verdicts:
        if not (erased and verdict.event_id and erased.has("event", verdict.event_id)):
            casebook.take_verdict(verdict)
    entries = _entries_to_apply(arrivals, store, notes, erased, outcome)
    events = _open_events(entries, unsettled, store, catalogue, casebook if casebook.has_verdicts else None)
    _score(events, store, on_progress)
    if alerting := [event for event in events if event.drafts]:
        outcome.alerts = _complete_alerts(alerting, entries, store)
        casebook.file(outcome.alerts)
    casebook.finish()
    outcome.notes = notes.changes()

    for event in events:
        if event.written or event.drafts or (event.revision and event.id in unsettled):
            outcome.changes.append(Change(event.id, event.revision, pack_state(event.state), event.written))
            outcome.states[event.id] = event.state
        if event.labels:
            outcome.labels[event.id] = event.labels
        for entry, reason in event.unapplied:
            if reason == "duplicate":
                outcome.duplicates += 1
            elif reason == "reply_cycle":
                outcome.refused.append((entry, BadPost("reply_cycle", "the post would be its own ancestor")))
            else:
                outcome.skipped[reason] += 1
    # A post that has moved to its thread was counted when it came, even if that thread now skips it.
    outcome.applied = len(arrivals) - outcome.duplicates - len(outcome.refused)
    for reason, count in list(outcome.skipped.items()):
        outcome.skipped[reason] = count = min(count, max(outcome.applied, 0))
        outcome.applied = max(outcome.applied - count, 0)
    return outcome


def _entries_to_apply(
    arrivals: Sequence[Entry | Loose],
    store: EventReader,
    notes: Notes,
    erased: Ledger | None,
    outcome: Outcome,
) -> Sequence[Entry]:
    entries = cast(Sequence[Entry], arrivals)
    if Loose in map(type, arrivals):
        finder = ThreadFinder(store, notes)
        entries = finder.place(arrivals)
        outcome.changes += finder.emptied
        outcome.skipped += Counter(unknown_post=finder.strays)
    if erased:
        kept = [entry for entry in entries if not erased.covers(entry)]
        outcome.skipped += Counter(erased=len(entries) - len(kept))
        return kept
    return entries


def _open_events(
    entries: Sequence[Entry],
    unsettled: Collection[str],
    store: EventReader,
    catalogue: Catalogue,
    casebook: Casebook | None,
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
    if casebook:
        casebook.prepare(by_event, [e.text for e in entries if isinstance(e, Post) and e.parent_id is None])
    return [
        OpenEvent(event_id, own, post_ids, stored, catalogue, casebook)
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
        event.fold(run, readings, slice(row, row := row + len(run.posts)), root_term)


def _complete_alerts(events: list[OpenEvent], entries: Sequence[Entry], store: EventReader) -> list[Alert]:
    """In the order of the entries that caused them, so that claims form alike in batches of any size."""
    unread = {
        event.id: list({id_ for each in event.drafts for id_ in each.status.quoted if id_ not in each.quoted})
        for event in events
    }
    places = dict(zip(map(id, entries), range(len(entries)), strict=True))
    placed = []
    for event, stored in zip(events, store.read(unread), strict=True):
        if stored.revision != event.revision:
            raise Conflict(f"event {event.id!r} has changed")
        found, place = stored.found(unread[event.id]), -1
        for kind, status, threshold, root, tally, quoted, confirmed, causes in event.drafts:
            if tally:
                why = explain(event.id, root, tally, found | quoted)
            else:
                why = unexplained(event.id, root, status.posts)
            alert = Alert(
                **asdict(why),
                alert_id=alert_id_of(event.id),
                revision=status.revision,
                type=kind,
                threshold=threshold,
                at=rfc3339(status.at),
                growth=tally.posts_in_hour_before((status.at - root.created_at) / 3600) if tally else 0,
                reason="confirmed" if confirmed else "score",
            )
            place = max(place, next((places[id(each)] for each in causes if id(each) in places), -1))
            placed.append((place, alert))
    return [alert for _, alert in sorted(placed, key=itemgetter(0))]
