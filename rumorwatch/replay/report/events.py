"""The events that the report lists, in the form of the console's case view."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import msgspec

from rumorwatch.core.cases.alerts import Alert, Explanation, rounded_confidence
from rumorwatch.core.cases.explanation import unexplained
from rumorwatch.core.cases.lookup import explain_stored
from rumorwatch.core.records.posts import Post
from rumorwatch.core.session import BATCH_POSTS, Session
from rumorwatch.core.state.event_state import STAND_IN
from rumorwatch.worker.console.view.curves import Curve, curves_of, posts_in_order
from rumorwatch.worker.console.view.events import PostView, view_event, view_stored
from rumorwatch.worker.console.view.threads import reading_order

_ROOT_CHARS, _REPLY_CHARS = 2000, 500


class Thread(NamedTuple):
    event_id: str
    stored: Mapping[str, bytes]
    posts: list[Post]  # the root first, if it has one
    curve: Curve | None


class Records(NamedTuple):
    first: Alert
    latest: Alert


def threads_of(session: Session, event_ids: Sequence[str]) -> Iterator[Thread]:
    """It holds about one batch of posts at a time."""
    waiting, posts = list[Thread](), 0
    for number, event_id in enumerate(event_ids, 1):
        [stored], root = session.store.read_all_posts([event_id]), session.states[event_id].root
        waiting.append(
            Thread(event_id, stored, posts_in_order(event_id, root.id if root else "", stored), None)
        )
        if (posts := posts + len(stored)) >= BATCH_POSTS or number == len(event_ids):
            scored = [each.posts for each in waiting if session.states[each.event_id].score]
            curves = curves_of(scored, session.catalogue)
            yield from (each._replace(curve=curves.get(each.event_id)) for each in waiting)
            waiting, posts = [], 0


def describe(
    session: Session,
    thread: Thread,
    records: Records | None,
    is_rumour: bool | None,
    most_replies: int | None,
) -> dict[str, Any]:
    """All text comes from the store as the replay left it, so that nothing deleted is printed."""
    event_id, (first, latest) = thread.event_id, records or (None, None)
    now = _explanation(session, thread) or latest
    assert now

    def view(post_id: str) -> PostView:
        if post_id not in thread.stored:
            return PostView(post_id, absent="unavailable")
        most_chars = _ROOT_CHARS if post_id == now.root.id else _REPLY_CHARS
        return view_stored(event_id, post_id, thread.stored[post_id], most_chars)

    quoted = {post.id: view(post.id) for why in (first, now) if why for post in (why.root, *why.evidence)}
    detector = session.catalogue.by_language.get(now.language)
    timeline = thread.curve.timeline() if thread.curve else []
    event = view_event(first, latest, now, quoted, timeline, detector.threshold if detector else 1.0)
    if thread.curve:
        event.peak = rounded_confidence(thread.curve.log_odds.max())

    replies = [post for post in thread.posts if post.id not in (now.root.id, STAND_IN)]
    kept = _replies_to_keep(replies, most_replies)
    posts = [_lean(replace(view(id_), depth=depth)) for id_, depth in reading_order(now.root.id, kept)]
    left_out = len(replies) - len(kept)
    notice = f"The report leaves out {left_out:,} later replies and bare reposts." if left_out else None
    thread_page = {"total": len(posts), "posts": posts, "notice": notice}
    return {"view": event, "claim": latest and latest.claim_id, "label": is_rumour, "thread": thread_page}


def _explanation(session: Session, thread: Thread) -> Explanation | None:
    state, why = explain_stored(session.store, session.catalogue, thread.event_id) or (None, None)
    if state and state.root and not why:
        return unexplained(thread.event_id, state.root, state.posts, None)
    return why


def _replies_to_keep(replies: list[Post], most: int | None) -> list[Post]:
    """The earliest that have text. One whose parent is left out is shown under the root."""
    if most is None or len(replies) <= most:
        return replies
    kept = sorted(replies, key=lambda post: not post.text.strip())[:most]
    left_out = {post.id for post in replies} - {post.id for post in kept}
    return [
        msgspec.structs.replace(post, parent_id=None) if post.parent_id in left_out else post for post in kept
    ]


def _lean(post: PostView) -> dict[str, Any]:
    """Empty fields would be a third of the page."""
    return {
        name: value for name, value in msgspec.to_builtins(post).items() if value or name in ("text", "depth")
    }
