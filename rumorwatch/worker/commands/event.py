"""`rumorwatch event`: why an event stands where it does."""

from contextlib import closing
from typing import Literal

import msgspec
from rich.text import Text

from rumorwatch.core.cases.alerts import Explanation, explain, quoted_ids, rounded_confidence
from rumorwatch.core.cases.claims import CASE, CLAIM, ruling, unpack_case, unpack_claim
from rumorwatch.core.errors import UserError
from rumorwatch.core.state.event_state import EventState, unpack_state
from rumorwatch.core.state.store import EventReader
from rumorwatch.settings.cases import EventSettings
from rumorwatch.worker.commands.display import counted, describe_evidence, inert, make_console, percent
from rumorwatch.worker.redis.link import RedisLink, explaining_redis_errors
from rumorwatch.worker.redis.store import RedisStore

Status = Literal["alerted", "retracted", "watching", "no_root", "no_model", "erasing"]

_MEANINGS: dict[Status, str] = {
    "alerted": "its alert stands",
    "retracted": "its alert was retracted",
    "watching": "it has not reached the threshold",
    "no_root": "unscored until its root arrives, or for good if that was deleted",
    "erasing": "posts were erased, and a worker has yet to score what is left",
    "no_model": "unscored, since no model covers its language",
}


_VERDICTS = {
    "confirmed": "It or its claim was confirmed, so its alert stands whatever the score.",
    "dismissed": "It or its claim was dismissed, so it stays quiet.",
    "debunks": "Its root disputes a confirmed claim, so it stays quiet.",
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
    verdict: str | None = None  # "confirmed", "dismissed", or "debunks" a confirmed claim


def print_event(args: EventSettings) -> None:
    with explaining_redis_errors(args.redis), closing(RedisLink(args.redis, args.namespace)) as link:
        report = look_up(RedisStore(link), args.event_id)
    if args.json:
        print(msgspec.json.encode(report).decode())
    else:
        make_console().print(describe_event(report))


def look_up(store: EventReader, event_id: str) -> EventReport:
    case = unpack_case(*store.read_notes([CASE + event_id]))
    verdict = ruling(case, unpack_claim(*store.read_notes([CLAIM + (case.claim_id or "")])))
    post_ids: list[str] = []
    while True:  # a worker may change the evidence between two reads
        [stored] = store.read({event_id: post_ids})
        if not stored:
            raise UserError(
                f"no event {inert(event_id)!r} is stored; check the id and --namespace, or it expired"
            )
        state = unpack_state(stored.state)
        root, score = state.root, state.score
        report = EventReport(
            event_id, _status(state), state.posts, root.language if root else None, state.alert.revision
        )
        report.claim_id, report.verdict = (
            case.claim_id,
            "debunks" if case.met == "debunk" and not case.verdict else verdict,
        )
        if state.stale or not (root and score):
            return report
        if post_ids == (needed := quoted_ids(root, score)):
            report.explanation = explain(event_id, root, score, stored.posts)
            report.peak_confidence = rounded_confidence(score.peak_log_odds)
            return report
        post_ids = needed


def describe_event(report: EventReport) -> Text:
    language = f", language {inert(report.language)}" if report.language else ""
    posts = counted(report.posts, "post")
    text = Text(f"Event {inert(report.event_id)} ({posts}{language}): {_MEANINGS[report.status]}.")
    if report.claim_id:
        text.append(f"\nIt is in claim {report.claim_id}.")
    if report.verdict:
        text.append(f"\n{_VERDICTS[report.verdict]}")
    if why := report.explanation:
        peak = percent(report.peak_confidence or 0)
        text.append(f"\nConfidence {percent(why.confidence)}, at its highest {peak}, by {why.model}.\n")
        text.append(f"Log-odds {why.log_odds:+.2f} = bias {why.bias:+.2f}, ")
        text.append(f"the other posts {why.other_share:+.2f}, and these:\n")
        text.append(describe_evidence(why))
    return text


def _status(state: EventState) -> Status:
    if state.stale:
        return "erasing"
    if state.score is None:
        return "no_model" if state.root else "no_root"
    if state.alert.revision:
        return "alerted" if state.alert.active else "retracted"
    return "watching"
