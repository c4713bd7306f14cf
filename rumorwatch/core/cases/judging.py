"""Carries out what reviewers decide, and tells subscribers of every event that it touches."""

from collections.abc import Sequence

from rumorwatch.core.cases.claims import add_verdict, decision
from rumorwatch.core.cases.desk import Desk
from rumorwatch.core.cases.telling import Teller
from rumorwatch.core.engine.leads import Lead, Standing
from rumorwatch.core.records.verdicts import Merge, Review, Split, Verdict


def review(desk: Desk, decided: Review) -> None:
    if isinstance(decided, Merge):
        _merge(desk, decided)
    elif isinstance(decided, Split):
        _split(desk, decided)
    elif decided.claim_id:
        _judge_claim(desk, desk.files.current_id(decided.claim_id), decided)
    elif decided.event_id and not desk.erased.has("event", decided.event_id):
        _judge_event(desk, decided.event_id, decided)


def tell(desk: Desk, leads: Sequence[Lead]) -> None:
    """Of leads from `stored_leads`."""
    for lead in leads:
        if now := standing_in(lead):
            Teller(desk, lead).settle(now)


def standing_in(lead: Lead) -> Standing | None:
    return next((step for step in lead.steps if isinstance(step, Standing)), None)


def _judge_event(desk: Desk, event_id: str, verdict: Verdict) -> None:
    case = desk.files.case(event_id)
    if not add_verdict(case.verdicts, verdict):
        return
    [lead] = desk.stored_leads([event_id], verdict.at)
    teller, now = Teller(desk, lead), standing_in(lead)
    case.posts_when_dismissed = max(now.posts if now else 0, case.status.posts)
    if now and now.root:
        root = teller.post(now.root.id)[0]
        teller.note_root(now.root, root.text)
        if not desk.files.claim(case.claim_id).joined:  # it never alerted, so the verdict is on this text
            if verdict.verdict == "confirmed":
                desk.grouping.group(case, root)
            else:
                desk.grouping.take_imprint(case, root)
    has_spread = desk.grouping.share_verdict(event_id, case, verdict)
    tell(desk, [lead])
    if has_spread and case.claim_id:
        tell(desk, desk.stored_leads(desk.files.members(case.claim_id), verdict.at))


def _judge_claim(desk: Desk, claim_id: str, verdict: Verdict) -> None:
    if add_verdict(desk.files.claim(claim_id).verdicts, verdict):
        desk.grouping.note_verdict(claim_id)
        _tell_members(desk, claim_id, verdict.at)


def _tell_members(desk: Desk, claim_id: str, at: float) -> None:
    claim, leads = desk.files.claim(claim_id), desk.stored_leads(desk.files.members(claim_id), at)
    if decision(claim.verdict) == "dismissed":
        claim.posts = 0
        for lead in leads:
            case, now = desk.files.case(lead.event_id), standing_in(lead)
            if case.has_drifted and claim.members > 1:  # it no longer says what the others do
                desk.grouping.leave(lead.event_id, case)
            else:
                case.posts = max(now.posts if now else 0, case.status.posts)
                claim.posts += case.posts
        claim.size_when_dismissed = claim.members, claim.posts
    tell(desk, leads)


def _split(desk: Desk, split: Split) -> None:
    case = desk.files.case(split.event_id)
    if desk.files.claim(case.claim_id).members > 1 and split.at > case.regrouped_at:
        case.regrouped_at = split.at
        desk.grouping.split(split.event_id, case)
        tell(desk, desk.stored_leads([split.event_id], split.at))


def _merge(desk: Desk, merge: Merge) -> None:
    files, into = desk.files, desk.files.current_id(merge.into)
    source = files.claim(merge.claim_id)
    if source.joined and files.claim(into).joined and not source.merged_into and into != merge.claim_id:
        for event_id in files.with_cases(files.members(merge.claim_id)):
            files.case(event_id).regrouped_at = merge.at
        desk.grouping.merge(merge.claim_id, into)
        _tell_members(desk, into, merge.at)
