"""What the parts of the cases stage share while they work on one batch, and their reads of stored events."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rumorwatch.core.cases.alerts import Alert
from rumorwatch.core.cases.files import CaseFiles
from rumorwatch.core.cases.grouping import Grouping
from rumorwatch.core.engine.erasure import Ledger
from rumorwatch.core.engine.leads import Growth, Lead, Standing
from rumorwatch.core.matching.known import KnownClaimMatch
from rumorwatch.core.scoring.catalogue import Catalogue
from rumorwatch.core.state.event_state import EventState, unpack_state
from rumorwatch.core.state.store import Conflict, EventReader


class Position(NamedTuple):
    """Where a Kafka record stands. By this a case knows the records that it has already spoken for."""

    partition: str
    offset: int
    produced_at: float  # epoch seconds
    read_at: float


@dataclass
class Desk:
    catalogue: Catalogue
    events: EventReader  # as they were before the batch
    files: CaseFiles
    grouping: Grouping
    erased: Ledger
    position_of: Callable[[int], Position] | None = None  # by an arrival's place in the batch
    origin_by_id: dict[int, int] = field(default_factory=dict)
    # Of the batch's new roots, by text.
    known_claims: dict[str, KnownClaimMatch] = field(default_factory=dict)
    possible_copies: set[str] = field(default_factory=set)
    alerts: list[Alert] = field(default_factory=list)

    def stored_leads(self, event_ids: Sequence[str], at: float) -> list[Lead]:
        """For events that no post has brought up: where each stands in the store."""
        self.files.with_cases(event_ids)
        leads = []
        for event_id, stored in zip(event_ids, self.events.read(dict.fromkeys(event_ids, ())), strict=True):
            state = unpack_state(stored.state) if stored else EventState()
            # A stale score may quote erased posts. The event gets a lead of its own once it is scored again.
            steps = [] if state.stale else [Standing(state.root, state.score, state.posts, at)]
            leads.append(Lead(event_id, stored.revision if stored else 0, [*steps], {}))
        self.read_quotable(leads)
        return leads

    def read_quotable(self, leads: Sequence[Lead]) -> None:
        """Gives each lead every post that a record may quote, or that the last one did."""
        unread: dict[str, set[str]] = {}
        for lead in leads:
            post_ids = {quote.post_id for quote in self.files.case(lead.event_id).quotes}
            for step in lead.steps:
                root, score = (
                    (step.run.root, step.run.score) if isinstance(step, Growth) else (step.root, step.score)
                )
                post_ids.update([root.id] if root else [], score.quotable if score else ())
            if lead.revision and (missing := {id_ for id_ in post_ids if id_ not in lead.posts}):
                unread[lead.event_id] = missing
        read = dict(zip(unread, self.events.read(unread), strict=True))
        for lead in leads:
            if lead.event_id in read:
                if not (stored := read[lead.event_id]) or stored.revision != lead.revision:
                    raise Conflict(f"event {lead.event_id!r} has changed")
                lead.posts = {**stored.posts, **lead.posts}
