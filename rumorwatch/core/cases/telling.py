"""Decides whether an event's alert stands, and makes the record that says so."""

from typing import Any, Literal

from msgspec.structs import asdict, replace

from rumorwatch.core.cases.alerts import Alert, Explanation, Reason, Ruling, alert_id_of
from rumorwatch.core.cases.assessment import assess
from rumorwatch.core.cases.claims import Case, Grounds, Quote, checksum, decision
from rumorwatch.core.cases.desk import Desk
from rumorwatch.core.cases.explanation import NO_SCORE_LOG_ODDS, explain, unexplained
from rumorwatch.core.cases.grouping import LISTED_EVENTS
from rumorwatch.core.cases.policy import AlertStatus, earns_alert, has_moved, time_of_next, type_of_next
from rumorwatch.core.engine.leads import Lead, Standing
from rumorwatch.core.records.posts import Post, Stance, rfc3339
from rumorwatch.core.records.verdicts import Verdict
from rumorwatch.core.state.event_state import Root
from rumorwatch.core.state.stored_posts import REMOVED, unpack_post


class Teller:
    """For one event in one batch. `step` is the number of the lead's step that it has come to."""

    def __init__(self, desk: Desk, lead: Lead) -> None:
        self.desk, self.lead, self.event_id = desk, lead, lead.event_id
        self.case: Case = desk.files.case(lead.event_id)
        self.step = 0

    @property
    def verdict(self) -> Verdict | None:
        return self.desk.files.verdict_on(self.case)

    @property
    def has_new_grounds(self) -> bool:
        return bool(self.case.status.revision) and self._grounds() != self.case.grounds

    def post(self, post_id: str) -> tuple[Post, Stance | None]:
        packed = self.lead.post_at(self.step, post_id)
        assert packed
        return unpack_post(self.event_id, post_id, packed)

    def note_root(self, root: Root, text: str) -> None:
        self.case.root, self.case.root_text = replace(root, author_id=None), checksum(text)

    def is_news(self, threshold: float, log_odds: Any, sums: Any) -> Any:
        """Of one score and its `Sums`, or of a trajectory."""
        status = self.case.status
        stands = self._stands(earns_alert(status, threshold, log_odds))
        return (stands != status.is_active) | (status.is_active and has_moved(status, log_odds, sums))

    def settle(self, now: Standing) -> None:
        """Sends a record if subscribers do not know where the event stands."""
        if now.root:
            self._settle_stored(now, now.root)
        elif self.case.root and self.case.root.language:  # else 0.4.0 had let it expire
            self._settle_absent(now, self.case.root)

    def _settle_stored(self, now: Standing, root: Root) -> None:
        case, post, score = self.case, self.post(root.id)[0], now.score
        detector = self.desk.catalogue.detector_of(score.model, root.language) if score else None
        if score and detector:
            sums, threshold = score.sums, detector.threshold
            log_odds = float(assess(detector, post.text, sums))
            is_earned = bool(earns_alert(case.status, threshold, log_odds))
            is_news = self.is_news(threshold, log_odds, sums)
        elif score:  # of a former model, until its next post, so it stands as it last did
            log_odds, threshold, is_earned = score.log_odds, case.status.threshold, case.status.is_earned
            is_news = self._stands(is_earned) != case.status.is_active
        else:
            log_odds, threshold, is_earned = NO_SCORE_LOG_ODDS, 1.0, False
            is_news = self._stands(False) != case.status.is_active
        if self._stands(is_earned):
            self._file(root, post)
        is_active = self._stands(is_earned)  # the claim that it has joined may have been dismissed
        is_news = is_news and (is_active or case.status.is_active)
        if not (is_news or self.has_new_grounds or self._quotes_what_is_gone()):
            return
        if score:
            why = explain(self.event_id, root, score, detector, self.post)
        else:
            why = unexplained(self.event_id, root, now.posts, post)
        self.note_root(root, post.text)
        case.quotes = [Quote.of(self.post(id_)[0]) for id_ in (root.id, *(score.quotable if score else ()))]
        self._send(
            why,
            now,
            is_active,
            replace(case.status, is_earned=is_earned, log_odds=log_odds, threshold=threshold),
        )

    def _settle_absent(self, now: Standing, root: Root) -> None:
        """The root has been removed, or the event has expired."""
        case, status = self.case, self.case.status
        if not (status.revision and (self.has_new_grounds or self._quotes_what_is_gone())):
            return
        if case.quotes and not self._is_gone(case.quotes[0]):
            why = unexplained(self.event_id, root, status.posts, None, status.log_odds, status.model)
            why.reach, case.quotes = status.reach, case.quotes[:1]
            self._send(why, now, self._stands(status.is_earned), status)
        else:
            why, case.quotes, case.known_claim = unexplained(self.event_id, root, now.posts, None), [], None
            self._send(why, now, False, replace(status, is_earned=False, log_odds=NO_SCORE_LOG_ODDS))

    def _stands(self, is_earned: Any) -> Any:
        if (ruled := decision(self.verdict)) == "dismissed":
            return is_earned & False
        return is_earned | (ruled == "confirmed" or self.case.known_claim is not None)

    def _file(self, root: Root, post: Post) -> None:
        """Gives the event a claim, unless it has one for this text."""
        case, grouping = self.case, self.desk.grouping
        if case.has_drifted and not case.status.is_active and decision(self.verdict) != "confirmed":
            grouping.leave(self.event_id, case)
        if not self.desk.files.claim(case.claim_id).joined:
            self.note_root(root, post.text)
            grouping.group(case, post)

    def _quotes_what_is_gone(self) -> bool:
        return any(self._is_gone(quote) or self._is_edited(quote) for quote in self.case.quotes)

    def _is_gone(self, quote: Quote) -> bool:
        is_removed = self.lead.post_at(self.step, quote.post_id) == REMOVED
        return is_removed or quote.is_erased(self.event_id, self.desk.erased)

    def _is_edited(self, quote: Quote) -> bool:
        is_stored = self.lead.post_at(self.step, quote.post_id)
        return bool(is_stored) and checksum(self.post(quote.post_id)[0].text) != quote.text

    def _grounds(self) -> Grounds:
        case = self.case
        return Grounds.of(case.claim_id or case.grounds.claim_id, self.verdict, case.known_claim)

    def _reason(self, is_active: bool) -> Reason:
        verdict, case = self.verdict, self.case
        if is_active and verdict and verdict.verdict == "confirmed":
            return "copy" if case.copy_of and verdict.event_id != self.event_id else "confirmed"
        return "known_claim" if is_active and case.known_claim else "score"

    def _send(self, why: Explanation, now: Standing, is_active: bool, status: AlertStatus) -> None:
        case, verdict, reason = self.case, self.verdict, self._reason(is_active)
        assert case.root
        at = max(now.at, case.root.created_at)
        at = time_of_next(status, at) if now.cause else max(at, status.at)
        self.desk.grouping.count_alerted(self.event_id, case)
        case.grounds = self._grounds()
        case.status = replace(
            status,
            revision=status.revision + 1,
            is_active=is_active,
            at=at,
            posts=why.posts,
            reach=why.reach,
            model=why.model,
        )
        claim = self.desk.files.claim(case.claim_id)
        self.desk.alerts.append(
            Alert(
                **asdict(why),
                alert_id=alert_id_of(self.event_id),
                revision=case.status.revision,
                type=type_of_next(status, is_active),
                threshold=status.threshold,
                at=rfc3339(at),
                growth=now.score.posts_in_hour_before((at - case.root.created_at) / 3600) if now.score else 0,
                reason=reason,
                copy_of=case.copy_of if reason == "copy" else None,
                known_claim=case.known_claim,
                verdict=ruling_of(verdict, self.event_id) if verdict else None,
                claim_id=case.grounds.claim_id or alert_id_of(self.event_id),
                claim_events=max(claim.events, 1),
                related=[other for other in claim.listed if other != self.event_id][:LISTED_EVENTS],
            )
        )


def ruling_of(verdict: Verdict, event_id: str) -> Ruling:
    on: Literal["event", "claim"] = "event" if verdict.event_id == event_id else "claim"
    return Ruling(verdict.verdict, on, rfc3339(verdict.at), verdict.reviewer, verdict.note)
