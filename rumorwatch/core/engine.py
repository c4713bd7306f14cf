"""The one engine: from a batch of posts and the stored events to new states, stance labels and alerts."""

from collections import ChainMap, Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from msgspec.structs import asdict

from rumorwatch.core.alerts import Alert, alert_id_of, explain, quoted_ids
from rumorwatch.core.catalogue import Catalogue
from rumorwatch.core.event import MAX_RUN_POSTS, Label, OpenEvent
from rumorwatch.core.features import Run
from rumorwatch.core.model import Model
from rumorwatch.core.posts import Post, rfc3339
from rumorwatch.core.state import EventState, pack_state
from rumorwatch.core.store import Change, Conflict, EventReader


@dataclass(slots=True)
class Outcome:
    """Each post of the batch is in exactly one of `applied`, `duplicates` and `skipped`."""

    changes: list[Change] = field(default_factory=list)
    states: dict[str, EventState] = field(default_factory=dict)  # of the changed events
    alerts: list[Alert] = field(default_factory=list)
    labels: dict[str, list[Label]] = field(default_factory=dict)  # by event
    applied: int = 0
    duplicates: int = 0
    skipped: Counter[str] = field(default_factory=Counter)


def apply_batch(posts: Sequence[Post], store: EventReader, catalogue: Catalogue) -> Outcome:
    """Reads the store three times at most and never writes it: the caller writes `changes`.

    Raises `Conflict` if an event vanishes between two reads.
    """
    events = _open_events(posts, store, catalogue)
    _score(events, catalogue)

    outcome = Outcome(alerts=_complete_alerts([event for event in events if event.drafts], store))
    for event in events:
        outcome.changes.append(Change(event.id, event.revision, pack_state(event.state), event.written))
        outcome.states[event.id] = event.state
        if event.labels:
            outcome.labels[event.id] = event.labels
    new = sum([len(event.incoming) for event in events])
    if unscored := sum([event.unscored for event in events]):
        outcome.skipped["language"] = unscored
    outcome.applied, outcome.duplicates = new - unscored, len(posts) - new
    return outcome


def _open_events(posts: Sequence[Post], store: EventReader, catalogue: Catalogue) -> list[OpenEvent]:
    """The events that have a new post in the batch."""
    by_event: defaultdict[str, list[Post]] = defaultdict(list)
    for post in posts:
        by_event[post.event_id].append(post)
    asked = {}
    for event_id, own in by_event.items():
        post_ids = {}  # the posts themselves, to find duplicates, and their parents, for the LSTM
        for post in own:
            post_ids[post.id] = post_ids[post.parent_id or post.id] = True
        asked[event_id] = list(post_ids)
    opened = map(OpenEvent, by_event, by_event.values(), asked.values(), store.read(asked))
    events = [event for event in opened if event.incoming]

    if rescored := [event for event in events if event.needs_history(catalogue)]:
        for event, history in zip(rescored, store.read_all_posts([e.id for e in rescored]), strict=True):
            if len(history) != event.state.posts:
                raise Conflict(f"event {event.id!r} has changed")
            event.known.update(history)
    return events


def _score(events: list[OpenEvent], catalogue: Catalogue) -> None:
    """Score in waves of one run for each event. Nearly every event has just one."""
    unfinished: list[tuple[OpenEvent, Iterator[Run]]] = [(event, event.runs(catalogue)) for event in events]
    while unfinished:
        wave: defaultdict[Model, list[tuple[OpenEvent, Run]]] = defaultdict(list)
        continuing = []
        for entry in unfinished:
            event, runs = entry
            if run := next(runs, None):
                wave[event.detector.model].append((event, run))
                continuing.append(entry)
        for model, work in wave.items():
            start = posts = 0
            for stop, (_, run) in enumerate(work, 1):
                posts += len(run.posts)
                if posts >= MAX_RUN_POSTS or stop == len(work):  # bounds the size of the model's arrays
                    _read_and_fold(model, work[start:stop])
                    start, posts = stop, 0
        unfinished = continuing


def _read_and_fold(model: Model, work: list[tuple[OpenEvent, Run]]) -> None:
    readings = model.read([run for _, run in work], [event.known for event, _ in work])
    row = 0
    for (event, run), root_term in zip(work, readings.root_terms, strict=True):
        event.fold(run, readings, row, root_term)
        row += len(run.posts)


def _complete_alerts(events: list[OpenEvent], store: EventReader) -> list[Alert]:
    if not events:
        return []
    quoted = {
        event.id: list({id_: None for draft in event.drafts for id_ in quoted_ids(draft.root, draft.tally)})
        for event in events
    }
    alerts = []
    for event, stored in zip(events, store.read(quoted), strict=True):
        if stored.revision != event.revision:
            raise Conflict(f"event {event.id!r} has changed")
        posts = ChainMap(event.written, stored.found(quoted[event.id]))
        for draft in event.drafts:
            alerts.append(
                Alert(
                    **asdict(explain(event.id, draft.root, draft.tally, posts)),
                    alert_id=alert_id_of(event.id),
                    revision=draft.status.revision,
                    type=draft.type,
                    threshold=draft.threshold,
                    at=rfc3339(draft.status.at),
                )
            )
    return alerts
