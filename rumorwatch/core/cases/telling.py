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
from rumorwatch.core.scoring.catalogue import Detector
from rumorwatch.core.scoring.odds import to_log_odds
from rumorwatch.core.state.event_state import STAND_IN, Root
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

    def has_untold_stand_in(self, root: Root) -> bool:
        return root.id == STAND_IN and all(quote.post_id != STAND_IN for quote in self.case.quotes)

    def post(self, post_id: str) -> tuple[Post, Stance | None]:
        packed = self.lead.post_at(self.step, post_id)
        assert packed
        return unpack_post(self.event_id, post_id, packed)

    def note_root(self, root: Root, text: str) -> None:
        if root.id != STAND_IN:
            self.case.root, self.case.root_text = replace(root, author_id=None), checksum(text)
        elif not self.case.root:
            self.case.root = replace(root, id=self.event_id)

    def is_news(self, threshold: float, log_odds: Any, sums: Any) -> Any:
        """Of one score and its `Sums`, or of a trajectory."""
        status = self.case.status
        stands = self._stands(earns_alert(status, threshold, log_odds))
        return (stands != status.is_active) | (status.is_active and has_moved(status, log_odds, sums))

    def settle(self, now: Standing) -> None:
        """Sends a record if subscribers do not know where the event stands."""
        if now.root and (now.root.id != STAND_IN or self._is_flaring_up(now, now.root)):
            self._settle_stored(now, now.root)
        elif self.case.root and self.case.root.language:  # else 0.4.0 had let it expire
            self._settle_absent(now, self.case.root)

    def _is_flaring_up(self, now: Standing, root: Root) -> bool:
        """Replies alone can raise an alert again. They cannot take back one that the root had earned."""
        case, detector = self.case, self._detector_of(now, root)
        is_root_gone = case.status.revision and (not case.quotes or self._is_gone(case.quotes[0]))
        if is_root_gone or not (now.score and detector):
            return False
        return bool(assess(detector, "", now.score.sums) >= to_log_odds(detector.threshold))

    def _settle_stored(self, now: Standing, root: Root) -> None:
        case, post = self.case, self.post(root.id)[0]
        status, is_news = self._weigh(now, root, post.text)
        if self._stands(status.is_earned):
            self._file(root, post)
        is_active = self._stands(status.is_earned)  # the claim that it has joined may have been dismissed
        is_news = (is_news or self.has_untold_stand_in(root)) and (is_active or status.is_active)
        if not (is_news or self.has_new_grounds or self._quotes_what_is_gone()):
            return
        if now.score:
            why = explain(self.event_id, root, now.score, self._detector_of(now, root), self.post)
        else:
            why = unexplained(self.event_id, root, now.posts, post)
        quotes = [
            Quote.of(post),
            *(Quote.of(self.post(each.id)[0]) for each in why.evidence if each is not why.root),
        ]
        if root.id == STAND_IN:  # the true root stays first, so that its deletion still retracts the alert
            quotes[:0] = case.quotes[:1] or [Quote.of(replace(post, id=self.event_id))]
        case.quotes = quotes
        self.note_root(root, post.text)
        self._send(why, now, is_active, status)

    def _weigh(self, now: Standing, root: Root, text: str) -> tuple[AlertStatus, bool]:
        """The last status with the event's score as it is now, and whether that is news."""
        status, score = self.case.status, now.score
        if score and (detector := self._detector_of(now, root)):
            threshold, log_odds = detector.threshold, float(assess(detector, text, sums := score.sums))
            is_earned = bool(earns_alert(status, threshold, log_odds))
            is_news = self.is_news(threshold, log_odds, sums)
            return replace(status, is_earned=is_earned, log_odds=log_odds, threshold=threshold), is_news
        if not score:  # with one of a former model, it stands as it last did until its next post
            status = replace(status, is_earned=False, log_odds=NO_SCORE_LOG_ODDS, threshold=1.0)
        return status, self._stands(status.is_earned) != status.is_active

    def _detector_of(self, now: Standing, root: Root) -> Detector | None:
        return self.desk.catalogue.detector_of(now.score.model, root.language) if now.score else None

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
        at = time_of_next(status, at) if now.cause and now.at else max(at, status.at)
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
    return Ruling(verdict.verdict, on, rfc3339(verdict.at), verdict.reviewer, verdict.note, verdict.reopened)
