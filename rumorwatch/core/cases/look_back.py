"""Searches the stored events for copies of claims that were confirmed after those events came."""

from collections.abc import Sequence
from itertools import compress

from rumorwatch.core.cases.claims import decision
from rumorwatch.core.cases.desk import Desk
from rumorwatch.core.cases.files import CaseFiles
from rumorwatch.core.cases.judging import standing_in
from rumorwatch.core.cases.lookup import stored_roots
from rumorwatch.core.cases.telling import Teller
from rumorwatch.core.matching.index import ClaimIndex


class LookBack:
    """One search, which may take many pages. A claim whose confirmation is undone meanwhile gains no copy."""

    def __init__(self, files: CaseFiles, claim_ids: Sequence[str]) -> None:
        self._sought, self._at = ClaimIndex(), 0.0
        files.fetch_claims(claim_ids)
        for claim_id in claim_ids:
            claim = files.claim(claim_id)
            if claim.verdict and claim.verdict.verdict == "confirmed":
                self._sought.put(claim_id, [wording.imprint for wording in claim.wordings])
                self._at = max(self._at, claim.verdict.at)

    def __bool__(self) -> bool:
        """Whether there is anything to look for."""
        return bool(self._sought)

    def alert_on_copies(self, desk: Desk, event_ids: Sequence[str]) -> None:
        roots = stored_roots(desk.events, event_ids)
        suspects = list(compress(roots, self._sought.screen(list(roots.values())))) if roots else []
        for lead in desk.stored_leads(suspects, self._at):
            teller, now = Teller(desk, lead), standing_in(lead)
            # What a reviewer has judged, or has put in a claim, stays where it is.
            is_free = decision(teller.verdict) in (None, "undone") and not teller.case.regrouped_at
            if now and now.root and is_free:
                root = teller.post(now.root.id)[0]
                if desk.grouping.join_if_copy(teller.case, root):
                    teller.note_root(now.root, root.text)
                    teller.settle(now)
