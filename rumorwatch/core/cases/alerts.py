"""The records that subscribers read."""

import hashlib
from typing import Literal

import msgspec

from rumorwatch.core.cases.assessment import Basis
from rumorwatch.core.cases.policy import AlertType
from rumorwatch.core.matching.known import KnownClaimMatch
from rumorwatch.core.records.posts import Stance
from rumorwatch.core.records.verdicts import Decision
from rumorwatch.core.scoring.odds import to_confidence

SCHEMA = 1
DIGITS = 6

Reason = Literal["score", "confirmed", "copy", "known_claim"]


class QuotedPost(msgspec.Struct):
    id: str
    text: str
    created_at: str
    author_id: str | None
    stance: Stance | None
    share: float  # what it adds to the log-odds; negative speaks against a rumour
    attention: float  # its part of the softmax
    url: str | None = None


class TimelinePoint(msgspec.Struct):
    hour: int  # since the root
    posts: int
    confidence: float


class Explanation(msgspec.Struct, kw_only=True):
    """Why an event has its confidence: `log_odds` is `bias`, the shares in `evidence` and `other_share`."""

    event_id: str
    confidence: float
    model: str
    language: str
    posts: int
    root: QuotedPost
    evidence: list[QuotedPost]
    log_odds: float
    bias: float
    other_share: float
    stance_counts: dict[Stance, int]
    timeline: list[TimelinePoint]
    reach: int = 0  # the posts, and the followers of the author of each
    authors: int = 0
    basis: Basis | None = None
    url: str | None = None


class Original(msgspec.Struct, frozen=True):
    """The confirmed event that a root is a copy of."""

    event_id: str
    similarity: float


class Ruling(msgspec.Struct, frozen=True):
    """The verdict that covers an event: its own, or that of its claim."""

    verdict: Decision
    on: Literal["event", "claim"]
    at: str
    reviewer: str | None
    note: str | None
    reopened: bool = False  # a worker undid a dismissal, and no reviewer


class Alert(Explanation, kw_only=True):
    """One record of an event's alert. Drop a repeated (`alert_id`, `revision`); the highest one stands."""

    schema: int = SCHEMA
    alert_id: str
    revision: int
    type: AlertType
    threshold: float
    at: str
    growth: int = 0  # posts in the hour before `at`
    reason: Reason = "score"
    copy_of: Original | None = None
    known_claim: KnownClaimMatch | None = None
    verdict: Ruling | None = None
    claim_id: str = ""
    claim_events: int = 1  # that have alerted so far, this one included
    related: list[str] = []  # the first of the others


def alert_id_of(event_id: str) -> str:
    return hashlib.blake2b(event_id.encode(), digest_size=12).hexdigest()


def rounded_confidence(log_odds: float) -> float:
    return round(to_confidence(log_odds), DIGITS)
