"""What the cases stage stores of an event and of a claim, and which verdict covers each.

They are MessagePack arrays, so the order of fields is part of the format. They hold no text of any post.
"""

import zlib
from bisect import insort
from operator import attrgetter

import msgspec
from msgspec.structs import replace

from rumorwatch.core.cases.alerts import Original
from rumorwatch.core.cases.policy import AlertStatus
from rumorwatch.core.engine.erasure import Ledger, erasure_of
from rumorwatch.core.matching.imprints import Imprint
from rumorwatch.core.matching.known import KnownClaimMatch
from rumorwatch.core.records.posts import Post
from rumorwatch.core.records.verdicts import Decision, Verdict
from rumorwatch.core.state.event_state import Root

MOST_VERDICTS = 50  # in one history, which keeps the latest

_by_time = attrgetter("at")


class Quote(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """Enough of a quoted post to notice that it has been edited or erased."""

    post_id: str
    text: int  # a checksum
    author: str | None  # the erasure that would name them
    created_at: float = 0.0  # a deleted account loses only its earlier posts

    @classmethod
    def of(cls, post: Post) -> "Quote":
        return cls(
            post.id,
            checksum(post.text),
            post.author_id and erasure_of("author", post.author_id),
            post.created_at,
        )

    def is_erased(self, event_id: str, erased: Ledger) -> bool:
        return erased.covers(Post(self.post_id, event_id, 0.0, "")) or erased.holds(
            self.author or "", self.created_at
        )


class Grounds(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """What a record says beside the score. When it changes, another record is due."""

    claim_id: str | None = None
    verdict: tuple[Decision, float] | None = None  # and its time
    known_claim_id: str | None = None

    @classmethod
    def of(cls, claim_id: str | None, verdict: Verdict | None, known: KnownClaimMatch | None) -> "Grounds":
        return cls(claim_id, (verdict.verdict, verdict.at) if verdict else None, known.id if known else None)


class Case(msgspec.Struct, array_like=True, gc=False):
    """Where one event stands. It has one once it has alerted, been judged or been kept quiet by a verdict."""

    root: Root | None = None  # without its author. None: only a verdict has named the event
    root_text: int = 0  # a checksum
    status: AlertStatus = AlertStatus()
    grounds: Grounds = Grounds()  # of the last record
    quotes: list[Quote] = []  # in the last record, the root first. None are left once the root is gone
    claim_id: str | None = None
    filed_root: Quote | None = None  # the root that its imprint was made of
    wordings_in: list[str] = []  # the claims that hold an imprint of its root
    is_counted: bool = False  # among the events of its claim that have alerted
    has_drifted: bool = False  # its root has been edited into something other than what alerted
    copy_of: Original | None = None
    known_claim: KnownClaimMatch | None = None
    verdicts: list[Verdict] = []  # on the event itself, oldest first
    posts: int = 0  # kept up only while it is dismissed
    posts_when_dismissed: int = 0
    regrouped_at: float = 0.0  # when a reviewer last chose its claim
    # For each Kafka partition, the offset of the last record that changed the case, and when that was read.
    read_up_to: dict[str, tuple[int, float]] = {}


class Wording(msgspec.Struct, array_like=True, gc=False):
    event_id: str  # empty once the event is erased
    imprint: Imprint


class Claim(msgspec.Struct, array_like=True, gc=False):
    members: int = 0  # its events, whether they have alerted or been kept quiet
    joined: int = 0  # how many ever have, which is where the next goes in its pages of members
    events: int = 0  # that have alerted
    listed: list[str] = []  # the first of those
    wordings: list[Wording] = []
    verdicts: list[Verdict] = []  # on the claim itself, oldest first
    confirmations: list[Verdict] = []  # of its events, each of which confirms it too
    withdrawn: Verdict | None = None  # the last of those to be taken back
    posts: int = 0  # of all its members, kept up only while it is dismissed
    size_when_dismissed: tuple[int, int] = (0, 0)  # its members and posts
    merged_into: str | None = None

    @property
    def verdict(self) -> Verdict | None:
        return max([*self.verdicts[-1:], *self.confirmations], key=_by_time, default=self.withdrawn)


def checksum(text: str) -> int:
    return zlib.crc32(text.encode())


def decision(verdict: Verdict | None) -> Decision | None:
    return verdict.verdict if verdict else None


def verdict_on(case: Case, claim: Claim) -> Verdict | None:
    """The event's own holds, unless it was undone or its claim has been given a later one."""
    if not case.verdicts:
        return claim.verdict
    own, shared = case.verdicts[-1], claim.verdict
    if own.verdict == "undone":
        return shared if shared and (shared.verdict != "undone" or shared.at > own.at) else own
    return shared if claim.verdicts and claim.verdicts[-1].at > own.at else own


def add_verdict(history: list[Verdict], verdict: Verdict) -> bool:
    """Whether it is now the one that stands. A verdict that is read again changes nothing."""
    if verdict in history:
        return False
    insort(history, verdict, key=_by_time)
    del history[:-MOST_VERDICTS]
    return history[-1] is verdict


def reopen(history: list[Verdict], why: str) -> None:
    """Undoes the dismissal that ends the history. Any later verdict still comes after this."""
    add_verdict(history, replace(history[-1], verdict="undone", reviewer=None, note=why, reopened=True))


def seen_verdict(case: Case, claim: Claim) -> Verdict | None:
    """The verdict, if a reviewer saw the event by itself or in its claim. Nobody saw the later copies."""
    verdict = verdict_on(case, claim)
    if not (case.root and verdict) or verdict.verdict == "undone":
        return None
    was_seen = verdict in case.verdicts or (verdict.claim_id and case.status.revision and not case.copy_of)
    return verdict if was_seen else None
