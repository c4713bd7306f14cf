"""Takes what has been erased out of cases and claims."""

from msgspec.structs import replace

from rumorwatch.core.cases.claims import Case, Wording
from rumorwatch.core.cases.desk import Desk
from rumorwatch.core.engine.erasure import Ledger
from rumorwatch.core.matching.imprints import bare
from rumorwatch.core.records.verdicts import Verdict


def is_touched(event_id: str, case: Case, erased: Ledger) -> bool:
    quotes = [*case.quotes, *filter(None, [case.filed_root])]
    return erased.has("event", event_id) or any(quote.is_erased(event_id, erased) for quote in quotes)


def forget(desk: Desk, event_id: str) -> None:
    """After the event's last record. Its claim keeps its verdict, and the bare hashes of the root."""
    case, is_whole = desk.files.case(event_id), desk.erased.has("event", event_id)
    if not (is_whole or (case.filed_root and case.filed_root.is_erased(event_id, desk.erased))):
        return
    case.filed_root = None
    if imprint := desk.files.imprint(event_id):
        desk.files.put_imprint(event_id, bare(imprint))
    for claim_id in map(desk.files.current_id, filter(None, [case.claim_id, *case.wordings_in])):
        claim, name = desk.files.claim(claim_id), "" if is_whole else event_id
        claim.wordings = [
            Wording(name, bare(each.imprint)) if each.event_id == event_id else each
            for each in claim.wordings
        ]
        if is_whole:
            claim.confirmations = [_unnamed(each, event_id) for each in claim.confirmations]
            claim.withdrawn = claim.withdrawn and _unnamed(claim.withdrawn, event_id)
            for member in map(desk.files.case, desk.files.with_cases(desk.files.members(claim_id))):
                if member.copy_of and member.copy_of.event_id == event_id:
                    member.copy_of = replace(member.copy_of, event_id="")
        desk.grouping.reindex(claim_id)
    if is_whole:
        desk.grouping.leave(event_id, case)
        desk.files.drop_case(event_id)


def _unnamed(verdict: Verdict, event_id: str) -> Verdict:
    return replace(verdict, event_id=None) if verdict.event_id == event_id else verdict
