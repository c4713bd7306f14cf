"""How an event's score state becomes an explanation."""

from collections.abc import Callable

from rumorwatch.core.cases.alerts import DIGITS, Explanation, QuotedPost, TimelinePoint, rounded_confidence
from rumorwatch.core.cases.assessment import Assessment, assess, basis_of
from rumorwatch.core.records.links import link_of
from rumorwatch.core.records.posts import STANCES, Post, Stance, rfc3339
from rumorwatch.core.scoring.catalogue import Detector
from rumorwatch.core.state.event_state import Root
from rumorwatch.core.state.score_state import ScoreState, Sums, log_odds_of

QUOTED_CHARS = 2000  # of one post; keeps an alert well under Kafka's default record limit
NO_SCORE_LOG_ODDS = -20.0  # JSON has no infinity; this rounds to a confidence of 0

PostReader = Callable[[str], tuple[Post, Stance | None]]  # by id


def explain(
    event_id: str, root: Root, score: ScoreState, detector: Detector | None, read: PostReader
) -> Explanation:
    """Without the detector that made the score state, it explains the score stage's part alone."""

    def final_of(sums: Sums) -> Assessment:
        return assess(detector, root_post.text, sums) if detector else Assessment(log_odds_of(sums))

    sums, influences, (root_post, root_stance) = score.sums, score.influences, read(root.id)
    final = final_of(sums)
    root_share = sums.root_term + sums.root_push / sums.weight + final.root_shift
    quoted_root = _quote(root_post, root_stance, root_share, sums.root_weight / sums.weight)
    replies = [
        _quote(*read(each.post_id), each.push / sums.weight, each.weight / sums.weight) for each in influences
    ]
    quoted_push = sums.root_push + sum(post.push for post in influences)
    timeline = [
        TimelinePoint(hour, then.posts, rounded_confidence(final_of(then).log_odds))
        for hour, then in score.timeline()
    ]
    return Explanation(
        event_id=event_id,
        confidence=rounded_confidence(final.log_odds),
        model=score.model,
        language=root.language,
        posts=timeline[-1].posts,
        root=quoted_root,
        evidence=sorted([quoted_root, *replies], key=lambda post: -abs(post.share)),
        log_odds=_rounded(final.log_odds),
        bias=_rounded(sums.bias),
        other_share=_rounded((sums.push - quoted_push) / sums.weight + final.other_shift) + 0.0,
        stance_counts=dict(zip(STANCES, score.stance_counts, strict=False)),
        timeline=timeline,
        reach=sums.reach,
        authors=score.distinct_authors,
        basis=basis_of(detector, root_post.text, score) if detector else None,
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
    text, at, url = post.text[:QUOTED_CHARS], rfc3339(post.created_at), link_of(post.id, post.url)
    return QuotedPost(post.id, text, at, post.author_id, stance, _rounded(share), _rounded(attention), url)


def _rounded(number: float) -> float:
    return round(float(number), DIGITS)
