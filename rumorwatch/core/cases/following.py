"""Follows one event through its steps in a batch, and stops wherever there is something to tell."""

from collections.abc import Iterator

import numpy as np

from rumorwatch.core.cases.assessment import assess
from rumorwatch.core.cases.claims import checksum, decision, reopen
from rumorwatch.core.cases.desk import Desk
from rumorwatch.core.cases.policy import GROWTH
from rumorwatch.core.cases.telling import Teller
from rumorwatch.core.engine.leads import Growth, Lead, Standing
from rumorwatch.core.matching.imprints import compare
from rumorwatch.core.records.posts import Entry, Post
from rumorwatch.core.scoring.odds import to_log_odds
from rumorwatch.core.state.event_state import STAND_IN, Root

_GREW, _EDITED = "Reopened: it has grown tenfold.", "Reopened: its root was edited into something else."


class Follower(Teller):
    def __init__(self, desk: Desk, lead: Lead) -> None:
        super().__init__(desk, lead)
        self._read_up_to = dict(self.case.read_up_to)
        self._place = -1

    def follow(self) -> Iterator[int]:
        """Before it acts on an arrival, it yields that arrival's place in the batch.

        Merged in order, the followers of a batch then act as they would if each arrival came alone.
        """
        is_history = False
        for self.step, step in enumerate(self.lead.steps):  # noqa: B020
            root = step.run.root if isinstance(step, Growth) else step.root
            if (
                root
                and step.new_root
                and (origin := self._fresh_origin(step.new_root, step.cause)) is not None
            ):
                yield self._reach(origin)
                self._meet_root(root, step.new_root)
            if isinstance(step, Standing):
                is_history = False
                if (origin := self._fresh_origin(step.cause)) is not None:
                    yield self._reach(origin)
                    self._act(step, origin)
            elif not (is_history := is_history or (step.is_rescoring and self.case.status.revision > 0)):
                yield from self._grow(step)

    def _grow(self, step: Growth) -> Iterator[int]:
        root, posts, trajectory, detector = (
            step.run.root,
            step.run.posts,
            step.trajectory,
            step.scoring.detector,
        )
        log_odds = assess(detector, self.post(root.id)[0].text, trajectory)
        row = step.old_posts
        while row < len(posts) and self._fresh_origin(posts[row], step.cause) is None:
            row += 1
        while row < len(posts):
            # Any post may reopen a dismissed case, and so may another event's, which this one hears of here.
            if not (decision(self.verdict) == "dismissed" or self.has_new_grounds):
                is_news = self.is_news(detector.threshold, log_odds[row:], trajectory[row:])
                if root.id == STAND_IN:
                    is_news = (is_news | self.has_untold_stand_in(root)) & (
                        log_odds[row:] >= to_log_odds(detector.threshold)
                    )
                news = np.flatnonzero(is_news)
                if not len(news):
                    return
                row += int(news[0])
            post, row = posts[row], row + 1
            if (origin := self._fresh_origin(post, step.cause)) is not None:
                yield self._reach(origin)
                self._grow_dismissed(int(trajectory.posts[row - 1]), origin)
                if decision(self.verdict) != "dismissed" or self.has_new_grounds:
                    score = step.score_after(row)
                    self._act(Standing(root, score, score.sums.posts, post.created_at, cause=post), origin)

    def _act(self, now: Standing, origin: int) -> None:
        revision, claim_id = self.case.status.revision, self.case.claim_id
        self.settle(now)
        if self.case.claim_id != claim_id and self._grow_dismissed(now.posts, origin):
            self.settle(now)
        if self.case.status.revision != revision:
            self._mark(origin)

    def _grow_dismissed(self, posts: int, origin: int) -> bool:
        """Keeps count of a dismissed event's posts. Whether that has reopened it."""
        case, verdict = self.case, self.verdict
        if not (verdict and verdict.verdict == "dismissed"):
            return False
        self._mark(origin)
        if verdict.event_id:
            has_grown, history = posts >= GROWTH * max(case.posts_when_dismissed, 1), case.verdicts
        else:
            claim = self.desk.files.claim(case.claim_id)
            claim.posts, case.posts = claim.posts + posts - case.posts, posts
            members, all_posts = (GROWTH * max(each, 1) for each in claim.size_when_dismissed)
            has_grown, history = claim.members >= members or claim.posts >= all_posts, claim.verdicts
        if has_grown:
            reopen(history, _GREW)
        return has_grown

    def _meet_root(self, root: Root, post: Post) -> None:
        desk, case, text = self.desk, self.case, post.text
        if root.id == STAND_IN:  # a new flare-up, which is news even if an earlier one was told
            case.quotes = [quote for quote in case.quotes if quote.post_id != STAND_IN]
            return
        if case.root_text and checksum(text) != case.root_text:
            self._notice_edit(text)
        case.known_claim = desk.known_claims.get(text)
        if decision(self.verdict) in (None, "undone") and text in desk.possible_copies:
            desk.grouping.join_if_copy(case, post)
        if case.root or case.claim_id or case.verdicts or case.known_claim:
            self.note_root(root, text)

    def _notice_edit(self, text: str) -> None:
        """No verdict on another's text, and no dismissal, covers a root that has become something else."""
        desk, case, verdict = self.desk, self.case, self.verdict
        judged, new = desk.files.imprint(self.event_id), desk.grouping.imprint_of(text)
        case.has_drifted = not (judged and new and compare(new, judged)[0] == "same")
        if not (case.has_drifted and verdict):
            return
        if verdict.verdict == "dismissed" and verdict.event_id:
            reopen(case.verdicts, _EDITED)
        if verdict.verdict == "dismissed" or (case.copy_of and verdict.event_id != self.event_id):
            desk.grouping.leave(self.event_id, case)

    def _fresh_origin(self, *causes: Entry | None) -> int | None:
        """The place of the first cause that is an arrival, or else -1. None if the case has dealt with it."""
        origins = self.desk.origin_by_id
        origin = next((origins[id(each)] for each in causes if id(each) in origins), -1)
        if origin >= 0 and self._read_up_to and self.desk.position_of:
            position = self.desk.position_of(origin)
            offset, read_at = self._read_up_to.get(position.partition, (-1, 0.0))
            # A record that was produced later is in a topic that has been made anew.
            if position.offset <= offset and position.produced_at <= read_at:
                return None
        return origin

    def _reach(self, origin: int) -> int:
        self._place = max(self._place, origin)
        return self._place

    def _mark(self, origin: int) -> None:
        if origin >= 0 and self.desk.position_of:
            partition, offset, produced_at, read_at = self.desk.position_of(origin)
            self.case.read_up_to[partition] = offset, max(produced_at, read_at)
