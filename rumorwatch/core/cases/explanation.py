"""How an event's score state becomes an explanation."""

from collections.abc import Callable

from rumorwatch.core.cases.alerts import DIGITS, Explanation, QuotedPost, TimelinePoint, rounded_confidence
from rumorwatch.core.cases.assessment import assess, basis_of, shares_of
from rumorwatch.core.records.links import link_of
from rumorwatch.core.records.posts import STANCES, Post, Stance, rfc3339
from rumorwatch.core.scoring.catalogue import Detector
from rumorwatch.core.state.event_state import STAND_IN, Root
from rumorwatch.core.state.score_state import EVIDENCE_POSTS, ScoreState

QUOTED_CHARS = 2000  # of one post; keeps an alert well under Kafka's default record limit
NO_SCORE_LOG_ODDS = -20.0  # JSON has no infinity; this rounds to a confidence of 0

PostReader = Callable[[str], tuple[Post, Stance | None]]  # by id


def explain(
    event_id: str, root: Root, score: ScoreState, detector: Detector | None, read: PostReader
) -> Explanation:
    """Without the detector that made the score state, it explains the score stage's part alone."""
    sums, (root_post, root_stance) = score.sums, read(root.id)
    log_odds, shares = assess(detector, root_post.text, sums), shares_of(detector, root_post.text, sums)
    quoted_root = _quote(root_post, root_stance, shares.root, sums.root_weight / sums.weight)
    by_share = {
        each: each.push * shares.per_push + each.doubt * shares.per_doubt for each in score.influences
    }
    quoted = sorted(filter(by_share.get, by_share), key=lambda each: -abs(by_share[each]))[:EVIDENCE_POSTS]
    replies = [_quote(*read(each.post_id), by_share[each], each.weight / sums.weight) for each in quoted]
    other_push = sums.push - sums.root_push - sum(each.push for each in quoted)
    other_doubt = sums.doubt - sum(each.doubt for each in quoted)
    timeline = [
        TimelinePoint(hour, then.posts, rounded_confidence(assess(detector, root_post.text, then)))
        for hour, then in score.timeline()
    ]
    return Explanation(
        event_id=event_id,
        confidence=rounded_confidence(log_odds),
        model=score.model,
        language=root.language,
        posts=timeline[-1].posts,
        root=quoted_root,
        evidence=sorted([quoted_root, *replies], key=lambda post: -abs(post.share)),
        log_odds=_rounded(log_odds),
        bias=_rounded(sums.bias),
        other_share=_rounded(other_push * shares.per_push + other_doubt * shares.per_doubt + shares.held)
        + 0.0,
        stance_counts=dict(zip(STANCES, score.stance_counts, strict=False)),
        timeline=timeline,
        reach=sums.reach,
        authors=score.distinct_authors,
        basis=basis_of(detector, root_post.text, sums),
        url=quoted_root.url,
    )


def unexplained(
    event_id: str,
    root: Root,
    posts: int,
    post: Post | None,
    log_odds: float = NO_SCORE_LOG_ODDS,
    model: str = "",
) -> Explanation:
    """For an event with no score state: its root is gone, it has expired, or no model covers its language."""
    quoted = _quote(post or Post(root.id, event_id, root.created_at, ""), None, 0.0, 0.0)
    return Explanation(
        event_id=event_id,
        confidence=rounded_confidence(log_odds),
        model=model,
        language=root.language,
        posts=posts,
        root=quoted,
        evidence=[],
        log_odds=_rounded(log_odds),
        bias=_rounded(log_odds),
        other_share=0.0,
        stance_counts={},
        timeline=[],
        url=quoted.url,
    )


def _quote(post: Post, stance: Stance | None, share: float, attention: float) -> QuotedPost:
    post_id = post.event_id if post.id == STAND_IN else post.id
    text, at, url = post.text[:QUOTED_CHARS], rfc3339(post.created_at), link_of(post_id, post.url)
    return QuotedPost(post_id, text, at, post.author_id, stance, _rounded(share), _rounded(attention), url)


def _rounded(number: float) -> float:
    return round(float(number), DIGITS)
