"""Puts together what the console has filed of an event and what the workers' store holds of it now."""

import time
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from rumorwatch.core.cases.alerts import Alert, Explanation
from rumorwatch.core.cases.lookup import explain_stored
from rumorwatch.core.errors import UserError
from rumorwatch.core.state.store import EventReader
from rumorwatch.worker.console.desk.database import Database
from rumorwatch.worker.console.desk.filing import Filed
from rumorwatch.worker.console.desk.marks import erased_among, marks_of
from rumorwatch.worker.console.desk.queue import root_of
from rumorwatch.worker.console.models import Models
from rumorwatch.worker.console.services import Services
from rumorwatch.worker.console.view.curves import curves_of, posts_in_order
from rumorwatch.worker.console.view.events import (
    SHOWN_CHARS,
    EventView,
    PostView,
    Timeline,
    epoch_of,
    view_event,
    view_quoted,
    view_stored,
)
from rumorwatch.worker.console.view.threads import ThreadPage, reading_order

_REST = 20  # a huge thread that still grows is read again after this many times as long as its reading took
_KEPT_POSTS = 200_000
_SCORED_POSTS = 2000  # the timeline has a step for each of these, and then one for each hour
_QUOTED_ONLY = "These are only the posts that its last alert quoted."


class _Outline(NamedTuple):
    """It holds no text, which is read afresh for each page."""

    revision: int
    fresh_until: float
    order: list[tuple[str, int]]
    earliest: list[str]  # the ids of the root and its first replies


class Lookup:
    def __init__(self, database: Database, services: Services, models: Models) -> None:
        self._database, self._services, self._models = database, services, models
        self._outlines: dict[str, _Outline] = {}

    def event(self, filed: Filed) -> EventView:
        """From the records alone, if Redis is away or the event has expired."""
        first, latest = filed.first, filed.latest
        now, timeline, posts = None, _recorded_timeline(filed), _quoted_posts(filed)
        # The thread, which the page shows too, says what is wrong.
        with suppress(UserError), self._services.events() as events:
            if outline := self._outline(events, filed):
                if scored := self._score_now(events, latest, outline):
                    now, timeline = scored
                accounts = filter(None, (first, latest, now))
                quoted = {post.id for each in accounts for post in (each.root, *each.evidence)}
                posts |= self._stored_posts(events, latest.event_id, quoted)
        return view_event(first, latest, now or latest, posts, timeline, latest.threshold)

    def _score_now(
        self, events: EventReader, latest: Alert, outline: _Outline
    ) -> tuple[Explanation, Timeline] | None:
        """None unless the console has the model that the workers used."""
        [stored] = events.read({latest.event_id: outline.earliest})
        with self._models.catalogue() as catalogue:
            _, now = explain_stored(events, catalogue, latest.event_id) or (None, None)
            if not (stored and now and now.model in catalogue.by_version):
                return None
            curves = curves_of([posts_in_order(latest.event_id, now.root.id, stored.posts)], catalogue)
        timeline = curves[latest.event_id].timeline() if curves else []
        hours = [each for each in now.timeline if each.posts > len(outline.earliest)]
        return now, timeline + [(3600.0 * (each.hour + 1), each.confidence) for each in hours]

    def thread(self, filed: Filed, offset: int, limit: int) -> ThreadPage:
        try:
            with self._services.events() as events:
                if outline := self._outline(events, filed):
                    depths = dict(outline.order[offset : offset + limit])
                    stored = self._stored_posts(events, filed.latest.event_id, depths)
                    return ThreadPage(
                        len(outline.order), offset, _placed(_quoted_posts(filed) | stored, depths)
                    )
            cause = "Workers no longer hold this thread, since it has expired."
        except UserError as error:
            cause = f"The whole thread cannot be read: {error}."
        quoted, root_id = _quoted_posts(filed), filed.latest.root.id
        depths = {post_id: int(post_id != root_id) for post_id in (root_id, *quoted)}
        posts = _placed(quoted, depths)
        return ThreadPage(len(posts), offset, posts[offset : offset + limit], f"{cause} {_QUOTED_ONLY}")

    def _outline(self, events: EventReader, filed: Filed) -> _Outline | None:
        event_id = filed.latest.event_id
        [stored] = events.read({event_id: ()})
        if not stored:
            return None
        kept, started = self._outlines.get(event_id), time.monotonic()
        if kept and (kept.revision == stored.revision or started < kept.fresh_until):
            return kept
        root_id = filed.latest.root.id
        posts = posts_in_order(event_id, root_id, events.read_all_posts([event_id])[0])
        order, took_s = reading_order(root_id, posts), time.monotonic() - started
        fresh_until = started + _REST * took_s if len(posts) > _SCORED_POSTS else 0
        outline = _Outline(stored.revision, fresh_until, order, [post.id for post in posts[:_SCORED_POSTS]])
        others = self._outlines  # replaced and never changed, since several threads read it
        has_room = sum(len(each.order) for each in others.values()) < _KEPT_POSTS
        self._outlines = (others if has_room else {}) | {event_id: outline}
        return outline

    def _stored_posts(
        self, events: EventReader, event_id: str, post_ids: Iterable[str]
    ) -> dict[str, PostView]:
        """Less those that have been erased, since a sweep of Redis may still be under way."""
        [stored] = events.read({event_id: list(post_ids)})
        posts = [
            view_stored(event_id, id_, packed) for id_, packed in (stored.posts if stored else {}).items()
        ]
        marks = {post.id: set(marks_of(event_id, post.id, post.author_id)) for post in posts}
        with self._database.reading() as connection:
            erased = erased_among(connection, set().union(*marks.values()))
        return {
            post.id: PostView(post.id, absent="removed") if marks[post.id] & erased else post
            for post in posts
        }


def _placed(posts: dict[str, PostView], depths: dict[str, int]) -> list[PostView]:
    placed = [posts.get(post_id) or PostView(post_id, absent="unavailable") for post_id in depths]
    for post in placed:
        post.depth = depths[post.id]
    return placed


def _quoted_posts(filed: Filed) -> dict[str, PostView]:
    quoted = sorted(filed.latest.evidence, key=lambda post: epoch_of(post.created_at))
    posts = {post.id: view_quoted(post) for post in quoted}
    posts |= {post_id: PostView(post_id, absent="removed") for post_id in filed.erased}
    return posts | {filed.latest.root.id: root_of(filed, SHOWN_CHARS)}


def _recorded_timeline(filed: Filed) -> Timeline:
    """Each record's confidence, and that at the end of each hour before the last record."""
    start = epoch_of(filed.latest.root.created_at)
    points = [(max(at - start, 0), confidence) for at, confidence in filed.points if confidence]
    hours = [(3600.0 * (each.hour + 1), each.confidence) for each in filed.latest.timeline]
    return sorted(
        [*(hour for hour in hours if points and hour[0] < points[-1][0]), *points], key=lambda point: point[0]
    )
