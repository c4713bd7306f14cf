"""One event as the report shows it, from what the replay stored."""

from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rumorwatch.core.cases.alerts import Alert, Explanation, rounded_confidence
from rumorwatch.core.cases.explanation import explain
from rumorwatch.core.records.posts import STANCES, Post, Stance
from rumorwatch.core.session import Session
from rumorwatch.core.state.score_state import log_odds_of
from rumorwatch.core.state.stored_posts import REMOVED, unpack_label, unpack_post, unpack_pull

SHOWN_REPLIES = 24
_POINTS, _ROOT_CHARS, _REPLY_CHARS = 40, 600, 200


class History(NamedTuple):
    """After each post, the root first and then by time."""

    posts: list[tuple[Post, Stance | None]]
    seconds: NDArray[np.float64]
    log_odds: NDArray[np.float64]
    why: Explanation  # at the end


def history_of(session: Session, event_id: str) -> History | None:
    """From what each post added to the two sums, so no model runs again."""
    state = session.states.get(event_id)
    if not (state and (root := state.root) and (score := state.score)):
        return None
    stored = {
        id_: packed
        for id_, packed in session.store.read_all_posts([event_id])[0].items()
        if packed != REMOVED
    }
    posts = [unpack_post(event_id, id_, packed) for id_, packed in stored.items()]
    posts.sort(key=lambda each: (each[0].id != root.id, each[0].created_at))
    _, weights, values = np.array([unpack_pull(unpack_label(stored[post.id]).pull) for post, _ in posts]).T
    return History(
        posts,
        np.maximum(np.array([post.created_at for post, _ in posts]) - root.created_at, 0),
        log_odds_of(score.sums._replace(weight=weights.cumsum(), push=(weights * values).cumsum())),
        explain(
            event_id,
            root,
            score,
            session.catalogue.by_version[score.model],
            lambda id_: unpack_post(event_id, id_, stored[id_]),
        ),
    )


def describe(session: Session, event_id: str, raised: Alert | None, is_rumour: bool | None) -> dict[str, Any]:
    """An event whose root was deleted is shown as its first alert had it."""
    history = history_of(session, event_id)
    why = history.why if history else raised
    assert why
    start = datetime.fromisoformat(why.root.created_at).timestamp()
    return {
        "id": event_id,
        "claim": raised.claim_id if raised else None,
        "text": why.root.text[:_ROOT_CHARS],
        "start": start,
        "wait": datetime.fromisoformat(raised.at).timestamp() - start if raised else None,
        "threshold": session.catalogue.by_language[why.language].threshold,
        "peak": rounded_confidence(history.log_odds.max()) if history else why.confidence,
        "final": why.confidence if history else None,
        "standing": session.case(event_id).status.is_active,
        "reason": raised.reason if raised else None,
        "posts": why.posts,
        "authors": why.authors,
        "reach": why.reach,
        "label": is_rumour,
        "stances": why.stance_counts,
        "evidence": [
            (round(each.share, 2), each.id == why.root.id, each.stance, each.text[:_REPLY_CHARS])
            for each in why.evidence
        ],
        "timeline": _timeline(history) if history else [],
        "replies": _replies(history) if history else [],
    }


def _timeline(history: History) -> list[tuple[int, float]]:
    """Denser at the start, where the score moves most, and never without its peak."""
    places = np.geomspace(1, len(history.seconds), _POINTS).round().astype(int) - 1
    kept = sorted({*places.tolist(), int(history.log_odds.argmax())})
    return [(round(history.seconds[at]), round(rounded_confidence(history.log_odds[at]), 4)) for at in kept]


def _replies(history: History) -> list[tuple[int, Stance | None, str]]:
    """The first of each stance and then the first of any, leaving out bare reposts."""
    replies = [(at, stance) for at, (post, stance) in enumerate(history.posts) if at and post.text.strip()]
    each_stance = [[at for at, own in replies if own == stance][: SHOWN_REPLIES // 6] for stance in STANCES]
    chosen = list(dict.fromkeys([*(at for own in each_stance for at in own), *(at for at, _ in replies)]))
    return [
        (round(history.seconds[at]), history.posts[at][1], history.posts[at][0].text[:_REPLY_CHARS])
        for at in sorted(chosen[:SHOWN_REPLIES])
    ]
