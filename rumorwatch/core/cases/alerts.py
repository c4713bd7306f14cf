"""The records that subscribers read, and how an event's score state becomes an explanation."""

import hashlib
from collections.abc import Mapping
from typing import Literal

import msgspec
from msgspec.structs import asdict

from rumorwatch.core.cases.policy import AlertType, to_confidence
from rumorwatch.core.records.posts import STANCES, Stance, rfc3339
from rumorwatch.core.state.event_state import AlertStatus, Root
from rumorwatch.core.state.score_state import ScoreState, log_odds_of
from rumorwatch.core.state.stored_posts import unpack_post

SCHEMA = 1
QUOTED_CHARS = 2000  # of one post; keeps an alert well under Kafka's default record limit
_DIGITS = 6
NO_SCORE_LOG_ODDS = -20.0  # JSON has no infinity; this rounds to a confidence of 0


class QuotedPost(msgspec.Struct):
    id: str
    text: str
    created_at: str
    author_id: str | None
    stance: Stance | None
    share: float  # what it adds to the log-odds; negative speaks against a rumour
    attention: float  # its part of the softmax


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


class Original(msgspec.Struct):
    """The confirmed event that a root is a copy of."""

    event_id: str
    similarity: float


class Alert(Explanation, kw_only=True):
    """One record of an event's alert. Drop a repeated (`alert_id`, `revision`); the highest one stands."""

    schema: int = SCHEMA
    alert_id: str
    revision: int
    type: AlertType
    threshold: float
    at: str
    growth: int = 0  # posts in the hour before `at`
    reason: Literal["score", "confirmed", "copy"] = "score"
    copy_of: Original | None = None
    claim_id: str = ""
    claim_events: int = 1  # that have alerted so far, this one included
    related: list[str] = []  # the first of the others


def alert_id_of(event_id: str) -> str:
    return hashlib.blake2b(event_id.encode(), digest_size=12).hexdigest()


def alert_of(
    why: Explanation, kind: AlertType, status: AlertStatus, threshold: float, growth: int, confirmed: bool
) -> Alert:
    """It has yet to be given its claim."""
    return Alert(
        **asdict(why),
        alert_id=alert_id_of(why.event_id),
        revision=status.revision,
        type=kind,
        threshold=threshold,
        at=rfc3339(status.at),
        growth=growth,
        reason="confirmed" if confirmed else "score",
    )


def rounded_confidence(log_odds: float) -> float:
    return round(to_confidence(log_odds), _DIGITS)


def quoted_ids(root: Root, score: ScoreState) -> list[str]:
    """The posts that `explain` needs."""
    return [root.id, *score.strongest]


def unexplained(event_id: str, root: Root, posts: int) -> Explanation:
    """For an event that has lost its score, as when its root is deleted. It quotes nothing."""
    return Explanation(
        event_id=event_id,
        confidence=0.0,
        model="",
        language=root.language,
        posts=posts,
        root=QuotedPost(root.id, "", rfc3339(root.created_at), None, None, 0.0, 0.0),
        evidence=[],
        log_odds=NO_SCORE_LOG_ODDS,
        bias=NO_SCORE_LOG_ODDS,
        other_share=0.0,
        stance_counts={},
        timeline=[],
    )


def explain(event_id: str, root: Root, score: ScoreState, packed_posts: Mapping[str, bytes]) -> Explanation:
    sums, influences = score.sums, score.influences

    def quote(post_id: str, weight: float, share: float) -> QuotedPost:
        post, stance = unpack_post(event_id, post_id, packed_posts[post_id])
        return QuotedPost(
            post.id,
            post.text[:QUOTED_CHARS],
            rfc3339(post.created_at),
            post.author_id,
            stance,
            round(share, _DIGITS),
            round(weight / sums.weight, _DIGITS),
        )

    quoted_root = quote(root.id, sums.root_weight, sums.root_term + sums.root_push / sums.weight)
    replies = [quote(post.post_id, post.weight, post.push / sums.weight) for post in influences]
    quoted_push = sums.root_push + sum(post.push for post in influences)
    timeline = [
        TimelinePoint(hour, posts, rounded_confidence(odds)) for hour, posts, odds in score.timeline()
    ]
    return Explanation(
        event_id=event_id,
        confidence=rounded_confidence(log_odds_of(sums)),
        model=score.model,
        language=root.language,
        posts=timeline[-1].posts,
        root=quoted_root,
        evidence=sorted([quoted_root, *replies], key=lambda post: -abs(post.share)),
        log_odds=round(log_odds_of(sums), _DIGITS),
        bias=round(sums.bias, _DIGITS),
        other_share=round((sums.push - quoted_push) / sums.weight, _DIGITS) + 0.0,
        stance_counts=dict(zip(STANCES, score.stance_counts, strict=False)),
        timeline=timeline,
        reach=sums.reach,
        authors=score.distinct_authors,
    )
