"""Puts events into claims, and takes them out."""

from collections.abc import Sequence
from itertools import count, product
from typing import NamedTuple

from msgspec.structs import replace

from rumorwatch.core.cases.alerts import Original, alert_id_of
from rumorwatch.core.cases.claims import MOST_VERDICTS, Case, Quote, Wording, decision
from rumorwatch.core.cases.files import CaseFiles, pack, unpack_ids
from rumorwatch.core.cases.indexes import Indexes
from rumorwatch.core.matching.imprints import Imprint, compare, imprints_of
from rumorwatch.core.records.posts import Post
from rumorwatch.core.records.verdicts import Verdict
from rumorwatch.core.state.store import Conflict, Life

DISMISSAL_COVERS_S = 30 * 86_400  # new events, from the verdict to their root
LOOK_BACK = "look-back"  # the key of a note: the confirmed claims whose older copies have yet to be sought
_STARTS = "claim-starts"  # the key of a note: how many batches have started a claim
LISTED_EVENTS = 20
_MOST_WORDINGS, _MOST_JUDGED_WORDINGS = 8, 32
_NOTHING_NEW = 0.8  # a root this like one of its claim's adds no wording


class Match(NamedTuple):
    rank: int  # a confirmed claim comes first, so that no other verdict hides a copy of it
    similarity: float
    claim_id: str
    event_id: str


_CONFIRMED = 2
_RANKS = {"confirmed": _CONFIRMED, "dismissed": 1}


class Grouping:
    """For one batch."""

    def __init__(self, files: CaseFiles, indexes: Indexes) -> None:
        self._files, self._indexes = files, indexes
        self._imprints: dict[str, Imprint | None] = {}  # by text
        self._started: list[Imprint] = []  # of the claims that this batch has started

    def imprint_of(self, text: str) -> Imprint | None:
        if text not in self._imprints:
            self.prepare([text])
        return self._imprints[text]

    def prepare(self, texts: Sequence[str]) -> None:
        """Makes these texts' imprints together, which is quicker."""
        if new := [text for text in dict.fromkeys(texts) if text not in self._imprints]:
            self._imprints.update(zip(new, imprints_of(new), strict=True))

    def take_imprint(self, case: Case, root: Post) -> Imprint | None:
        """A verdict on the event will be on this text, whatever the root is edited into."""
        case.filed_root, imprint = Quote.of(root), self.imprint_of(root.text)
        self._files.put_imprint(root.event_id, imprint)
        return imprint

    def group(self, case: Case, root: Post) -> None:
        """Puts the event in the claim that its root asserts, or in a new one."""
        imprint, own_id, match = self.take_imprint(case, root), self._unused_id(root.event_id), None
        if imprint and not self._files.claim(own_id).verdicts:  # else a verdict has named its claim already
            match = self._best_match(imprint, self._indexes.claims.candidates(imprint), root.created_at)
        self._join(root.event_id, case, imprint, match.claim_id if match else own_id, match)
        self._started += [imprint] if imprint and not match else []

    def join_if_copy(self, case: Case, root: Post) -> bool:
        """Whether the root asserts a confirmed claim, which the event has then joined."""
        if not (imprint := self.imprint_of(root.text)):
            return False
        match = self._best_match(imprint, self._indexes.confirmed.candidates(imprint), 0.0)
        if not (match and match.rank == _CONFIRMED):
            return False
        self.leave(root.event_id, case)
        self._join(root.event_id, case, self.take_imprint(case, root), match.claim_id, match)
        return True

    def split(self, event_id: str, case: Case) -> None:
        imprint = self._files.imprint(event_id)
        self.leave(event_id, case, with_wording=True)
        self._join(event_id, case, imprint, self._unused_id(event_id), None)

    def leave(self, event_id: str, case: Case, with_wording: bool = False) -> None:
        """Its wording stays behind, unless the event never belonged there."""
        if not (claim_id := case.claim_id):
            return
        claim = self._files.claim(claim_id)
        self._files.remove_member(claim_id, event_id)
        claim.events = max(claim.events - case.is_counted, 0)
        claim.listed = [other for other in claim.listed if other != event_id]
        if with_wording:
            claim.wordings = [each for each in claim.wordings if each.event_id != event_id]
            claim.confirmations = [each for each in claim.confirmations if each.event_id != event_id]
            self.reindex(claim_id)
        case.claim_id, case.copy_of, case.is_counted, case.has_drifted, case.posts = (
            None,
            None,
            False,
            False,
            0,
        )

    def merge(self, claim_id: str, into: str) -> None:
        """The claim's events take the other's verdict. Only its confirmations go with them."""
        source, target = self._files.claim(claim_id), self._files.claim(into)
        members = self._files.members(claim_id)
        self._files.with_cases(members)
        for event_id in members:
            case = self._files.case(event_id)
            case.claim_id, case.is_counted, case.posts = into, False, 0
            self._files.add_member(into, event_id)
        target.wordings = [*target.wordings, *source.wordings][:_MOST_JUDGED_WORDINGS]
        if (verdict := source.verdict) and verdict.verdict == "confirmed":
            target.confirmations = [*target.confirmations, *(source.confirmations or [verdict])][
                -MOST_VERDICTS:
            ]
        source.wordings, source.merged_into = [], into
        self.reindex(claim_id)
        self.note_verdict(into)

    def count_alerted(self, event_id: str, case: Case) -> None:
        if case.claim_id and not case.is_counted:
            claim = self._files.claim(case.claim_id)
            case.is_counted, claim.events = True, claim.events + 1
            claim.listed += [event_id] * (len(claim.listed) <= LISTED_EVENTS)

    def share_verdict(self, event_id: str, case: Case, verdict: Verdict) -> bool:
        """An event's confirmation is its claim's too, for as long as it stands. Whether the claim changed."""
        if not case.claim_id:
            return False
        claim = self._files.claim(case.claim_id)
        others = [each for each in claim.confirmations if each.event_id != event_id]
        if verdict.verdict == "confirmed":
            claim.confirmations = [*others, verdict][-MOST_VERDICTS:]
            # Copies of this very root must be found, whatever else the claim holds.
            self._add_wording(case.claim_id, event_id, self._files.imprint(event_id), _MOST_JUDGED_WORDINGS)
        elif others != claim.confirmations:
            claim.confirmations, claim.withdrawn = others, replace(verdict, verdict="undone")
        else:
            return False
        self.note_verdict(case.claim_id)
        return True

    def note_verdict(self, claim_id: str) -> None:
        """After a claim's verdict has changed."""
        self._files.renew_members(claim_id)
        self.reindex(claim_id)
        if decision(self._files.claim(claim_id).verdict) == "confirmed":
            notes = self._files.notes
            notes.put(LOOK_BACK, pack([*unpack_ids(notes.get(LOOK_BACK)), claim_id]), Life.LASTING)

    def fence_new_claims(self) -> None:
        """Raises `Conflict` if another worker has meanwhile started a claim that this batch starts too.

        Call it last. A counter then guards the short time until the commit.
        """
        if not self._started:
            return
        notes = self._files.notes
        notes.put(_STARTS, b"%d" % (int(notes.get(_STARTS) or 0) + 1), Life.LASTING)
        for claim in self._indexes.unseen_claims().values():
            for wording, imprint in product(claim.wordings, self._started):
                if compare(imprint, wording.imprint)[0] == "same":
                    raise Conflict("another worker has started the same claim")

    def reindex(self, claim_id: str) -> None:
        self._files.reindexed.add(claim_id)
        self._indexes.put(claim_id, self._files.claim(claim_id))

    def _join(
        self, event_id: str, case: Case, imprint: Imprint | None, claim_id: str, match: Match | None
    ) -> None:
        case.claim_id, case.is_counted, case.has_drifted = claim_id, False, False
        self._files.add_member(claim_id, event_id)
        if match and match.rank == _CONFIRMED:
            case.copy_of = Original(match.event_id, round(match.similarity, 2))
        elif not (match and match.rank):  # a verdict must not spread to wordings that nobody has seen
            self._add_wording(claim_id, event_id, imprint, _MOST_WORDINGS)
        if case.verdicts:
            self.share_verdict(event_id, case, case.verdicts[-1])

    def _add_wording(self, claim_id: str, event_id: str, imprint: Imprint | None, most: int) -> None:
        wordings = self._files.claim(claim_id).wordings
        if imprint and len(wordings) < most:
            comparisons = (compare(imprint, each.imprint) for each in wordings)
            if not any(relation == "same" and alike >= _NOTHING_NEW for relation, alike in comparisons):
                wordings.append(Wording(event_id, imprint))
                self._files.case(event_id).wordings_in.append(claim_id)
                self.reindex(claim_id)

    def _best_match(self, imprint: Imprint, claim_ids: Sequence[str], posted_at: float) -> Match | None:
        self._files.fetch_claims(claim_ids)
        matches = []
        for claim_id in claim_ids:
            claim = self._files.claim(claim_id)
            verdict = claim.verdict
            if not claim.wordings:  # it has expired
                self._indexes.put(claim_id, claim)
            elif not (
                verdict and verdict.verdict == "dismissed" and posted_at > verdict.at + DISMISSAL_COVERS_S
            ):
                for wording in claim.wordings:
                    relation, similarity = compare(imprint, wording.imprint)
                    if relation == "same":
                        rank = _RANKS.get(decision(verdict) or "", 0)
                        matches.append(Match(rank, similarity, claim_id, wording.event_id))
        return max(matches, default=None)

    def _unused_id(self, event_id: str) -> str:
        """The first claim that an event starts has the id of its alert."""
        ids = (alert_id_of(f"{event_id}\0{number}" if number else event_id) for number in count())
        return next(claim_id for claim_id in ids if not self._files.claim(claim_id).joined)
