"""The cases stage: from leads and verdicts to alerts. It reads two stores and writes neither."""

import heapq
from collections.abc import Callable, Sequence
from itertools import compress
from typing import NamedTuple

from rumorwatch.core.cases.alerts import Alert
from rumorwatch.core.cases.assessment import may_alert
from rumorwatch.core.cases.desk import Desk, Position
from rumorwatch.core.cases.files import CaseFiles, pack, unpack_ids
from rumorwatch.core.cases.following import Follower
from rumorwatch.core.cases.forgetting import forget
from rumorwatch.core.cases.grouping import LOOK_BACK, Grouping
from rumorwatch.core.cases.indexes import Indexes
from rumorwatch.core.cases.judging import review
from rumorwatch.core.cases.look_back import LookBack
from rumorwatch.core.engine.batch import Scored
from rumorwatch.core.engine.erasure import Ledger
from rumorwatch.core.engine.leads import Lead, Standing
from rumorwatch.core.records.verdicts import Review
from rumorwatch.core.scoring.catalogue import Catalogue
from rumorwatch.core.state.store import CaseReader, EventReader, Life, Note


class Filed(NamedTuple):
    """The caller stores the notes and the alerts together, and then publishes the alerts."""

    alerts: list[Alert]
    notes: list[Note]


class Cases:
    """Lives as long as a worker. Any method raises `Conflict` if an event changes between two reads."""

    def __init__(self, catalogue: Catalogue, events: EventReader, store: CaseReader) -> None:
        self.catalogue = catalogue
        self.indexes = Indexes(store)
        self._events, self._store = events, store

    def take(
        self,
        scored: Scored,
        reviews: Sequence[Review] = (),
        *,
        erased: Ledger | None = None,
        position_of: Callable[[int], Position] | None = None,
        on_progress: Callable[[], None] = lambda: None,
    ) -> Filed:
        """The reviews first, then the leads. Call it before the score stage's changes are stored.

        With `position_of`, taking the same Kafka records again, in batches of any size, repeats no alert.
        """
        desk = self._desk(erased)
        for each in reviews:
            review(desk, each)
            on_progress()
        if leads := self._worth_following(scored, desk):
            desk.position_of, desk.origin_by_id = position_of, scored.origin_by_id
            desk.read_quotable(leads)
            desk.files.fetch_for_grouping(lead.event_id for lead in leads)
            for _ in heapq.merge(*(Follower(desk, lead).follow() for lead in leads)):
                on_progress()
            for lead in leads if erased else ():
                forget(desk, lead.event_id)
        desk.grouping.fence_new_claims()
        return Filed(desk.alerts, desk.files.changes())

    def awaiting_look_back(self) -> list[str]:
        """The claims that have been confirmed since stored events were last searched for copies."""
        return unpack_ids(*self._store.read_notes([LOOK_BACK]))

    def start_look_back(self, claim_ids: Sequence[str]) -> LookBack:
        return LookBack(CaseFiles(self._store), claim_ids)

    def look_back(self, search: LookBack, event_ids: Sequence[str], erased: Ledger | None = None) -> Filed:
        """Alerts on those of these stored events that are copies of the claims that are sought."""
        desk = self._desk(erased)
        search.alert_on_copies(desk, event_ids)
        return Filed(desk.alerts, desk.files.changes())

    def finish_look_back(self, claim_ids: Sequence[str]) -> Filed:
        """Given what `awaiting_look_back` said when the search began."""
        notes = CaseFiles(self._store).notes
        awaiting = unpack_ids(notes.get(LOOK_BACK))
        if awaiting[: len(claim_ids)] == list(claim_ids):  # else another worker has finished it
            left = awaiting[len(claim_ids) :]
            notes.put(LOOK_BACK, pack(left) if left else b"", Life.LASTING)
        return Filed([], notes.changes())

    def _desk(self, erased: Ledger | None) -> Desk:
        self.indexes.refresh()
        files = CaseFiles(self._store)
        return Desk(self.catalogue, self._events, files, Grouping(files, self.indexes), erased or Ledger())

    def _worth_following(self, scored: Scored, desk: Desk) -> list[Lead]:
        """Nearly every event has no case, passes no screen and matches no claim, and so costs no more."""
        leads = scored.leads
        wanted = desk.files.with_cases([lead.event_id for lead in leads]) | self._matching_roots(leads, desk)
        for scoring in scored.scorings:
            wanted.update(
                compress(scoring.event_ids, may_alert(scoring.detector, scoring.trajectory).tolist())
            )
        for lead in leads:
            for step in lead.steps:
                if type(step) is Standing and step.score and step.root:
                    detector = self.catalogue.detector_of(step.score.model, step.root.language)
                    if detector and may_alert(detector, step.score.sums):
                        wanted.add(lead.event_id)
        return [lead for lead in leads if lead.event_id in wanted]

    def _matching_roots(self, leads: Sequence[Lead], desk: Desk) -> set[str]:
        """The events whose new roots assert a known claim, or may be copies of a confirmed one."""
        known, confirmed = self.indexes.known, self.indexes.confirmed
        if not (known or confirmed):
            return set()
        roots = [step.new_root for lead in leads for step in lead.steps if step.new_root]
        if not (texts := list(dict.fromkeys(root.text for root in roots))):
            return set()
        if known:
            desk.known_claims = {
                text: match for text, match in zip(texts, known.match(texts), strict=True) if match
            }
        if confirmed:
            desk.possible_copies = set(compress(texts, confirmed.screen(texts)))
            desk.grouping.prepare(sorted(desk.possible_copies))
        return {
            root.event_id
            for root in roots
            if root.text in desk.known_claims or root.text in desk.possible_copies
        }
