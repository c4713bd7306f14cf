"""The score stage: from a batch of entries and the stored events to new states, stance labels and leads."""

from collections import defaultdict
from collections.abc import Callable, Collection, Container, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

from msgspec.structs import replace

from rumorwatch.core.engine.admission import FLARE_UP_REPLIES
from rumorwatch.core.engine.edits import catch_up
from rumorwatch.core.engine.erasure import Ledger
from rumorwatch.core.engine.leads import Lead, Scoring, Standing
from rumorwatch.core.engine.open_event import Context, OpenEvent
from rumorwatch.core.engine.outcomes import Outcomes
from rumorwatch.core.engine.rescoring import needs_pages
from rumorwatch.core.engine.scheduling import score_events
from rumorwatch.core.engine.threads import RECEIVING_STEP, ThreadFinder
from rumorwatch.core.records.labels import Labels
from rumorwatch.core.records.posts import Deletion, Entry, Loose, Post
from rumorwatch.core.scoring.catalogue import Catalogue
from rumorwatch.core.state.event_state import EventState, pack_state, unpack_state
from rumorwatch.core.state.store import Change, EventReader, Note
from rumorwatch.core.state.stored_posts import REMOVED
from rumorwatch.core.text.language import languages_of


@dataclass
class Scored:
    """What the score stage made of a batch."""

    changes: list[Change] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    states: dict[str, EventState] = field(default_factory=dict)  # of the changed events
    labels: list[Labels] = field(default_factory=list)
    leads: list[Lead] = field(default_factory=list)
    scorings: list[Scoring] = field(default_factory=list)  # which the leads' steps point into
    outcomes: Outcomes = field(default_factory=Outcomes)
    entries: Sequence[Entry] = ()  # as they were given to their events
    origins: Sequence[int] = ()  # for each of those, the place in the batch of the arrival that brought it

    @cached_property
    def origin_by_id(self) -> dict[int, int]:
        """By the `id` of an entry. A post that was read from the store has none."""
        return dict(zip(map(id, reversed(self.entries)), reversed(self.origins), strict=True))


class Postponed(Exception):
    """Some events must be scored again in pages before they take anything. Redo the batch without them."""

    def __init__(self, origins: Mapping[str, Collection[int]]) -> None:
        self.origins = origins  # by event: the places of its arrivals in the batch


def score_batch(
    arrivals: Sequence[Entry | Loose],
    store: EventReader,
    catalogue: Catalogue,
    *,
    erased: Ledger | None = None,
    unsettled: Collection[str] = (),
    postponed: Container[str] | None = None,
    on_progress: Callable[[], None] = lambda: None,
) -> Scored:
    """`unsettled` names events that an erasure has touched. Each gets a lead, even if it is not stored.

    Given the events that are `postponed` so far, it raises `Postponed` on meeting those or any that
    `needs_pages`. Otherwise it scores any event again at once, whatever its size.

    It never writes the store: the caller writes `changes` and `notes`. Raises `Conflict` if an event changes
    between two reads.
    """
    finder = ThreadFinder(store)
    scored = _find_threads(arrivals, finder)
    entries = _without_erased(scored.entries, erased, scored.outcomes) if erased else scored.entries
    events = _open_events(entries, unsettled, store, Context(catalogue, scored.outcomes))
    if postponed is not None:
        _postpone([each.id for each in events if each.id in postponed or needs_pages(each)], scored)
    scored.labels, scored.scorings = score_events(events, store, on_progress)

    changed = [each for each in events if each.written or (each.revision and each.steps)]
    steps = dict.fromkeys(finder.receivers, RECEIVING_STEP)
    scored.changes += [
        Change(
            each.id,
            each.revision,
            _packed(each.state),
            each.written,
            steps.get(each.id, 0),
            has_new_root=(root := each.state.root) is not None and root.id in each.written,
            is_whole=not each.unread and len(each.written) == len(each.known),
        )
        for each in changed
    ]
    scored.states = {each.id: each.state for each in changed}
    scored.leads = [
        Lead(each.id, each.revision, each.steps, each.known, each.versions) for each in events if each.steps
    ]
    scored.leads += _leads_of_strays(finder.strays, events)
    return scored


def _postpone(event_ids: Sequence[str], scored: Scored) -> None:
    if origins := {event_id: set[int]() for event_id in event_ids}:
        for entry, origin in zip(scored.entries, scored.origins, strict=True):
            if entry.event_id in origins:
                origins[entry.event_id].add(origin)
        raise Postponed(origins)


def _packed(state: EventState) -> bytes:
    """Most events stay a lone post, so they store nothing that only a reply would need."""
    if state.posts == 1 and state.score:
        return pack_state(replace(state, score=state.score.shrunk()))
    return pack_state(state)


def _leads_of_strays(strays: Mapping[str, Deletion], events: Sequence[OpenEvent]) -> list[Lead]:
    """An unknown post may be the root of an event that has expired, and whose alert still stands."""
    opened = {each.id for each in events} if strays else ()
    return [
        Lead(id_, 0, [Standing(None, None, 0, each.deleted_at or 0.0, cause=each)], {id_: REMOVED})
        for id_, each in strays.items()
        if id_ not in opened
    ]


def _find_threads(arrivals: Sequence[Entry | Loose], finder: ThreadFinder) -> Scored:
    if Loose not in map(type, arrivals):
        return Scored(entries=cast(Sequence[Entry], arrivals), origins=range(len(arrivals)))
    entries = finder.place(arrivals)
    scored = Scored(finder.emptied, finder.notes(), entries=entries, origins=finder.origins)
    scored.outcomes.counts, scored.outcomes.derived = finder.counts, finder.derived
    return scored


def _without_erased(entries: Sequence[Entry], erased: Ledger, outcomes: Outcomes) -> list[Entry]:
    kept = []
    for entry in entries:
        if erased.covers(entry):
            outcomes.count([entry], "erased")
        else:
            kept.append(entry)
    return kept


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
    events, roots, orphaned = [], [], []
    for (event_id, own), stored in zip(by_event.items(), store.read(asked), strict=True):
        if stored is None:
            posts: dict[str, bytes] = {}  # all that it comes to know, it has written
            event = OpenEvent(event_id, context, iter(own), 0, state := EventState(), posts, posts)
            if own and type(first := own[0]) is Post and first.parent_id is None:
                roots.append(first)
        else:
            state = unpack_state(stored.state)
            total = state.posts + state.removed
            unread = total if len(stored.posts) < total else 0
            event = OpenEvent(event_id, context, iter(own), stored.revision, state, stored.posts, {}, unread)
        if stored or event_id in unsettled:
            catch_up(event, event_id in unsettled, own[0] if own else None)
        if not state.roots_seen and state.posts < FLARE_UP_REPLIES <= state.posts + len(own):
            orphaned.append(event)
        events.append(event)
    for event, had_root in zip(orphaned, store.had_roots([each.id for each in orphaned]), strict=True):
        event.has_expired = had_root
    languages = languages_of(roots, served=context.catalogue.by_language)
    context.languages = dict(zip(map(id, roots), languages, strict=True))
    return events
