"""One event as the case view shows it. static/case_view.js draws it."""

from collections.abc import Mapping
from dataclasses import dataclass, make_dataclass
from datetime import datetime
from typing import Any, Literal

import msgspec

from rumorwatch.core.cases.alerts import Alert, Explanation, QuotedPost
from rumorwatch.core.cases.explanation import QUOTED_CHARS
from rumorwatch.core.matching.known import KnownClaimMatch
from rumorwatch.core.records.links import link_of, web_address
from rumorwatch.core.records.posts import Post, Stance, rfc3339
from rumorwatch.core.state.stored_posts import REMOVED, unpack_post

SHOWN_CHARS = 10_000

Absence = Literal["removed", "unavailable"]
Timeline = list[tuple[float, float]]


@dataclass(slots=True)
class PostView:
    """`absent` says why there is no text. `cut` says that the post is longer than `text`."""

    id: str
    text: str = ""
    cut: bool = False
    absent: Absence | None = None
    created_at: str | None = None
    author_id: str | None = None
    stance: Stance | None = None
    url: str | None = None
    depth: int = 0


@dataclass(slots=True)
class Share:
    share: float
    post: PostView


@dataclass(slots=True)
class Account:
    """`log_odds` is `bias`, the shares in `evidence` and `other_share`. `at` is its record's time."""

    at: str | None
    confidence: float
    posts: int
    log_odds: float
    bias: float
    other_share: float
    evidence: list[Share]


def _fields_of(record: type[msgspec.Struct]) -> Any:
    """As a dataclass, since FastAPI cannot describe or send msgspec's own types."""
    return make_dataclass(
        record.__name__, [(each.name, each.type) for each in msgspec.structs.fields(record)]
    )


@dataclass
class FactCheck(_fields_of(KnownClaimMatch)):  # type: ignore[misc]
    similarity: float | None = None  # None in a list of known claims, which no post has matched


@dataclass(slots=True)
class CopyOf:
    event_id: str
    similarity: float


@dataclass(slots=True, kw_only=True)
class EventView:
    """`timeline` has pairs of seconds since the root and confidence. `now` is null once there is no score."""

    event_id: str
    root: PostView
    started_at: str
    language: str
    alerted: bool
    standing: bool
    threshold: float
    reason: str | None
    basis: str | None
    known_claim: FactCheck | None
    copy_of: CopyOf | None
    posts: int
    authors: int
    reach: int
    stance_counts: dict[Stance, int]
    peak: float | None
    at_alert: Account | None
    now: Account | None
    timeline: Timeline


def epoch_of(time: str) -> float:
    return datetime.fromisoformat(time).timestamp()


def view_post(post: Post, stance: Stance | None, most_chars: int = SHOWN_CHARS) -> PostView:
    return PostView(
        post.id,
        post.text[:most_chars],
        len(post.text) > most_chars,
        None,
        rfc3339(post.created_at),
        post.author_id,
        stance,
        link_of(post.id, post.url),
    )


def view_stored(event_id: str, post_id: str, packed: bytes, most_chars: int = SHOWN_CHARS) -> PostView:
    if packed == REMOVED:
        return PostView(post_id, absent="removed")
    return view_post(*unpack_post(event_id, post_id, packed), most_chars)


def view_quoted(post: QuotedPost, most_chars: int = QUOTED_CHARS) -> PostView:
    is_cut = len(post.text) > most_chars or len(post.text) == QUOTED_CHARS
    text, url = post.text[:most_chars], web_address(link_of(post.id, post.url))
    return PostView(post.id, text, is_cut, None, post.created_at, post.author_id, post.stance, url)


def view_fact_check(known: object) -> FactCheck:
    """Of anything that has its fields."""
    fact_check = msgspec.convert(known, FactCheck, from_attributes=True)
    fact_check.url = web_address(fact_check.url)
    return fact_check


def view_event(
    first: Alert | None,
    latest: Alert | None,
    now: Explanation | None,
    posts: Mapping[str, PostView],
    timeline: Timeline,
    threshold: float,
) -> EventView:
    """Text comes from `posts` alone, since the records may quote a post that has since been deleted."""
    state = now or latest
    assert state
    cause = first or latest
    known_claim = (latest and latest.known_claim) or (first and first.known_claim)
    copy_of = cause and cause.copy_of
    return EventView(
        event_id=state.event_id,
        root=posts.get(state.root.id) or PostView(state.root.id, absent="unavailable"),
        started_at=state.root.created_at,
        language=state.language,
        alerted=latest is not None,
        standing=latest is not None and latest.type != "retracted",
        threshold=threshold,
        reason=cause.reason if cause else None,
        basis=cause.basis if cause and cause.reason == "score" else None,
        known_claim=view_fact_check(known_claim) if known_claim else None,
        copy_of=CopyOf(copy_of.event_id, copy_of.similarity) if copy_of else None,
        posts=state.posts,
        authors=state.authors,
        reach=state.reach,
        stance_counts=state.stance_counts,
        peak=max((confidence for _, confidence in timeline), default=None),
        at_alert=_account(first, posts) if first else None,
        now=_account(now, posts) if now and now.evidence else None,
        timeline=timeline,
    )


def _account(why: Explanation, posts: Mapping[str, PostView]) -> Account:
    evidence = [
        Share(each.share, posts.get(each.id) or PostView(each.id, absent="unavailable"))
        for each in why.evidence
    ]
    at = why.at if isinstance(why, Alert) else None
    return Account(at, why.confidence, why.posts, why.log_odds, why.bias, why.other_share, evidence)
