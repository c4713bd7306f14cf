"""Runs a pasted text through both stages, in memory that is then thrown away."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from rumorwatch.core.cases.lookup import explain_stored
from rumorwatch.core.matching.known import KnownClaims
from rumorwatch.core.records.posts import Post
from rumorwatch.core.scoring.catalogue import Catalogue
from rumorwatch.core.session import Session
from rumorwatch.worker.console.view.curves import curves_of
from rumorwatch.worker.console.view.events import EventView, view_event, view_stored
from rumorwatch.worker.console.view.threads import ThreadPage

_EVENT_ID = "trial"
_REPLY_GAP_S = 60


@dataclass
class Trial:
    """`detail` says why there is no `event`, or what its answer leaves out."""

    event: EventView | None = None
    thread: ThreadPage | None = None
    detail: str | None = None


def try_text(text: str, replies: Sequence[str], catalogue: Catalogue, known: KnownClaims) -> Trial:
    """Each reply comes from another account, a minute after the one before it."""
    now = round(time.time())
    posts = [Post(_EVENT_ID, _EVENT_ID, now, text)]
    for number, reply in enumerate(replies, 1):
        posts.append(
            Post(str(number), _EVENT_ID, now + number * _REPLY_GAP_S, reply, _EVENT_ID, f"reply {number}")
        )
    session = Session(catalogue)
    session.cases.indexes.refresh()  # the first one clears them
    session.cases.indexes.known = known
    alerts = [alert for outcome in session.feed(posts) for alert in outcome.alerts]
    _, why = explain_stored(session.store, catalogue, _EVENT_ID) or (None, None)
    if not (why or alerts):
        root = session.states[_EVENT_ID].root
        return Trial(detail=f"No model covers its language, taken to be {root and root.language!r}.")

    [stored] = session.store.read_all_posts([_EVENT_ID])
    views = {post.id: view_stored(_EVENT_ID, post.id, stored[post.id]) for post in posts}
    for reply_view in list(views.values())[1:]:
        reply_view.depth = 1
    curve = curves_of([posts], catalogue).get(_EVENT_ID)
    first, latest = (alerts[0], alerts[-1]) if alerts else (None, None)
    threshold = catalogue.by_language[why.language].threshold if why else 1.0
    event = view_event(first, latest, why, views, curve.timeline() if curve else [], threshold)
    return Trial(event, ThreadPage(len(views), 0, list(views.values())))
