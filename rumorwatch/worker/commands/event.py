"""`rumorwatch event`: why an event stands where it does."""

from contextlib import closing
from typing import Literal

import msgspec
from rich.text import Text

from rumorwatch.core.cases.alerts import Explanation, Ruling, rounded_confidence
from rumorwatch.core.cases.claims import Case
from rumorwatch.core.cases.files import CaseFiles
from rumorwatch.core.cases.lookup import detector_that_scored, explain_stored, final_scores
from rumorwatch.core.cases.telling import ruling_of
from rumorwatch.core.errors import UserError
from rumorwatch.core.matching.known import KnownClaimMatch
from rumorwatch.core.scoring.catalogue import Catalogue, open_catalogue
from rumorwatch.core.state.event_state import EventState
from rumorwatch.core.state.store import CaseReader, EventReader
from rumorwatch.settings.cases import EventSettings
from rumorwatch.worker.commands.display import (
    counted,
    describe_evidence,
    describe_known_claim,
    describe_ruling,
    inert,
    make_console,
    percent,
)
from rumorwatch.worker.redis.cases import RedisCases
from rumorwatch.worker.redis.link import RedisLink, explaining_redis_errors
from rumorwatch.worker.redis.store import RedisStore

Status = Literal["alerted", "retracted", "watching", "no_root", "no_model", "erasing", "expired"]

_MEANINGS: dict[Status, str] = {
    "alerted": "its alert stands",
    "retracted": "its alert was retracted",
    "watching": "it has not alerted",
    "no_root": "unscored until its root arrives, or for good if that was deleted",
    "erasing": "posts were erased, and a worker has yet to score what is left",
    "no_model": "unscored, since no model covers its language",
    "expired": "its posts have expired",
}
_VERDICTS = {
    "confirmed": "It or its claim was confirmed, so its score no longer decides.",
    "dismissed": "It or its claim was dismissed, so it stays quiet whatever its score.",
}


class EventReport(msgspec.Struct):
    event_id: str
    status: Status
    posts: int
    language: str | None
    alert_revision: int
    peak_confidence: float | None = None
    explanation: Explanation | None = None
    claim_id: str | None = None
    verdict: str | None = None  # "confirmed" or "dismissed"
    known_claim: KnownClaimMatch | None = None
    history: list[Ruling] = []  # of the verdicts on it and on its claim, oldest first
    missing_model: str | None = None  # the model that scored it, if `--model` is another


def print_event(args: EventSettings) -> None:
    with explaining_redis_errors(args.redis), closing(RedisLink(args.redis, args.namespace)) as link:
        report = look_up(RedisStore(link), RedisCases(link), open_catalogue(args.model), args.event_id)
    if args.json:
        print(msgspec.json.encode(report).decode())
    else:
        make_console().print(describe_event(report))


def look_up(events: EventReader, cases: CaseReader, catalogue: Catalogue, event_id: str) -> EventReport:
    files, found = CaseFiles(cases), explain_stored(events, catalogue, event_id)
    case = files.case(event_id)
    if not (found or case.root):
        raise UserError(
            f"no event {inert(event_id)!r} is stored; check the id and --namespace, or it expired"
        )
    state, why = found or (EventState(posts=case.status.posts, root=case.root), None)
    claim, verdict = files.claim(case.claim_id), files.verdict_on(case)
    history = sorted(
        {*case.verdicts, *claim.verdicts, *claim.confirmations}, key=lambda each: (each.at, each.verdict)
    )
    report = EventReport(
        event_id,
        _status(state, case) if found else "expired",
        state.posts,
        (state.root.language or None) if state.root else None,
        case.status.revision,
        explanation=why,
        claim_id=case.claim_id,
        verdict=verdict.verdict if verdict and verdict.verdict != "undone" else None,
        known_claim=case.known_claim,
        history=[ruling_of(each, event_id) for each in history],
    )
    if why and state.root and state.score:
        final = final_scores(events, catalogue, {event_id: state}).get(event_id)
        report.peak_confidence = rounded_confidence(final.peak if final else why.log_odds)
        if not detector_that_scored(catalogue, state):
            report.missing_model = state.score.model
    return report


def describe_event(report: EventReport) -> Text:
    language = f", language {inert(report.language)}" if report.language else ""
    posts = counted(report.posts, "post")
    text = Text(f"Event {inert(report.event_id)} ({posts}{language}): {_MEANINGS[report.status]}.")
    if report.claim_id:
        text.append(f"\nIt is in claim {report.claim_id}.")
    if report.known_claim:
        text.append(f"\nIts root asserts {describe_known_claim(report.known_claim)}")
    if report.verdict:
        text.append(f"\n{_VERDICTS[report.verdict]}")
    for ruling in report.history:
        text.append(f"\n  {ruling.at}  {describe_ruling(ruling)}")
    if why := report.explanation:
        peak = percent(report.peak_confidence or 0)
        text.append(f"\nConfidence {percent(why.confidence)}, at its highest {peak}, by {why.model}.\n")
        if report.missing_model:
            text.append("That is the first stage's score. For the final one, give the workers' --model.\n")
        text.append(f"Log-odds {why.log_odds:+.2f} = bias {why.bias:+.2f}, ")
        text.append(f"the other posts {why.other_share:+.2f}, and these:\n")
        text.append(describe_evidence(why))
    return text


def _status(state: EventState, case: Case) -> Status:
    if state.stale:
        return "erasing"
    if case.status.is_active:
        return "alerted"
    if state.score is None:
        return "no_model" if state.root else "no_root"
    return "retracted" if case.status.revision else "watching"
