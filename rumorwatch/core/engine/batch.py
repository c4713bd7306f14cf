"""The one engine: from a batch of posts and the stored events to new states, stance labels and alerts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from operator import itemgetter
from typing import cast

from rumorwatch.core.cases.alerts import Alert, alert_of, explain, unexplained
from rumorwatch.core.cases.matching import Casebook
from rumorwatch.core.engine.edits import catch_up
from rumorwatch.core.engine.erasure import Ledger
from rumorwatch.core.engine.open_event import Context, OpenEvent
from rumorwatch.core.engine.scheduling import score_events
from rumorwatch.core.engine.threads import ThreadFinder
from rumorwatch.core.errors import BadPost
from rumorwatch.core.records.labels import Labels
from rumorwatch.core.records.posts import Entry, Loose, Post, Stance
from rumorwatch.core.records.verdicts import Verdict
from rumorwatch.core.scoring.catalogue import Catalogue
from rumorwatch.core.state.event_state import EventState, pack_state, unpack_state
from rumorwatch.core.state.notes import Notes
from rumorwatch.core.state.store import Change, Conflict, EventReader, Note
from rumorwatch.core.text.language import languages_of


@dataclass
class Outcome:
    """Each entry of the batch is in exactly one of `applied`, `duplicates`, `skipped` and `refused`."""

    changes: list[Change] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    states: dict[str, EventState] = field(default_factory=dict)  # of the changed events
    alerts: list[Alert] = field(default_factory=list)
    labels: list[Labels] = field(default_factory=list)
    applied: int = 0
    duplicates: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    refused: list[tuple[Entry, BadPost]] = field(default_factory=list)

    @cached_property
    def reply_labels(self) -> list[Labels]:
        return [labels.only(labels.is_reply) for labels in self.labels]

    @property
    def reply_stances(self) -> Counter[Stance]:
        return Counter(chain.from_iterable(labels.stances for labels in self.reply_labels))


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
    context = Context(catalogue, casebook if casebook.has_verdicts else None)
    events = _open_events(entries, unsettled, store, context)
    outcome.labels = score_events(events, store, on_progress)
    if alerting := [event for event in events if event.drafts]:
        outcome.alerts = _complete_alerts(alerting, entries, store)
        casebook.file(outcome.alerts)
    casebook.finish()
    outcome.notes = notes.changes()

    changed = [
        each for each in events if each.written or each.drafts or (each.revision and each.id in unsettled)
    ]
    outcome.changes += [
        Change(each.id, each.revision, pack_state(each.state), each.written) for each in changed
    ]
    outcome.states = {each.id: each.state for each in changed}
    _count(outcome, len(arrivals), context.unapplied)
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
    entries: Sequence[Entry], unsettled: Collection[str], store: EventReader, context: Context
) -> list[OpenEvent]:
    by_event: defaultdict[str, list[Entry]] = defaultdict(list, {event_id: [] for event_id in unsettled})
    # The posts themselves, to find duplicates, and their parents, for the LSTM.
    asked: defaultdict[str, set[str]] = defaultdict(set, {event_id: set() for event_id in unsettled})
    for entry in entries:
        by_event[entry.event_id].append(entry)
        post_ids = asked[entry.event_id]
        post_ids.add(entry.id)
        if entry.parent_id:
            post_ids.add(entry.parent_id)
    if casebook := context.casebook:
        casebook.prepare(by_event, [e.text for e in entries if isinstance(e, Post) and e.parent_id is None])
    events, first_entries = [], []
    for (event_id, own), stored in zip(by_event.items(), store.read(asked), strict=True):
        if stored is None:
            posts: dict[str, bytes] = {}  # all that it comes to know, it has written
            event = OpenEvent(event_id, context, iter(own), 0, EventState(), posts, posts)
            first_entries += own[:1]
        else:
            state = unpack_state(stored.state)
            unread = state.posts + state.removed
            event = OpenEvent(event_id, context, iter(own), stored.revision, state, stored.posts, {}, unread)
            catch_up(event)
        if casebook:
            event.ruling = casebook.ruling_on(event_id)
        events.append(event)
    context.languages = languages_of(
        [e for e in first_entries if isinstance(e, Post) and e.parent_id is None]
    )
    return events


def _complete_alerts(events: list[OpenEvent], entries: Sequence[Entry], store: EventReader) -> list[Alert]:
    """In the order of the entries that caused them, so that claims form alike in batches of any size."""
    unread = {
        event.id: post_ids
        for event in events
        if (
            post_ids := {id_ for each in event.drafts for id_ in each.status.quoted if id_ not in each.quoted}
        )
    }
    read = dict(zip(unread, store.read(unread), strict=True))
    places = dict(zip(map(id, entries), range(len(entries)), strict=True))
    placed = []
    for event in events:
        stored, place = read.get(event.id), -1
        if event.id in read and (stored.revision if stored else 0) != event.revision:
            raise Conflict(f"event {event.id!r} has changed")
        for kind, status, threshold, root, score, quoted, confirmed, causes in event.drafts:
            if score:
                why = explain(event.id, root, score, stored.posts | quoted if stored else quoted)
            else:
                why = unexplained(event.id, root, status.posts)
            growth = score.posts_in_hour_before((status.at - root.created_at) / 3600) if score else 0
            place = max(place, next((places[id(each)] for each in causes if id(each) in places), -1))
            placed.append((place, alert_of(why, kind, status, threshold, growth, confirmed)))
    return [alert for _, alert in sorted(placed, key=itemgetter(0))]


def _count(outcome: Outcome, arrivals: int, unapplied: Sequence[tuple[Entry, str]]) -> None:
    for entry, reason in unapplied:
        if reason == "duplicate":
            outcome.duplicates += 1
        elif reason == "reply_cycle":
            outcome.refused.append((entry, BadPost("reply_cycle", "the post would be its own ancestor")))
        else:
            outcome.skipped[reason] += 1
    # A post that has moved to its thread was counted when it came, even if that thread now skips it.
    outcome.applied = arrivals - outcome.duplicates - len(outcome.refused)
    for reason, count in list(outcome.skipped.items()):
        outcome.skipped[reason] = count = min(count, max(outcome.applied, 0))
        outcome.applied = max(outcome.applied - count, 0)
