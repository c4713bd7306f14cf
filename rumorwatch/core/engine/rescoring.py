"""Scores a large event again for a new model, a page at a time, so that a worker can go on between pages.

The posts are rewritten in place. The event keeps its former score until the last page, and is marked as
mixed meanwhile, so whoever finds it half done begins again. It ends as it would have within one batch.
"""

import heapq
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import groupby, islice
from typing import NamedTuple

from msgspec.structs import replace

from rumorwatch.core.engine.edits import catch_up, dated_posts, silently
from rumorwatch.core.engine.open_event import MAX_RUN_POSTS, Context, OpenEvent
from rumorwatch.core.engine.outcomes import Outcomes
from rumorwatch.core.engine.scheduling import score_events
from rumorwatch.core.records.labels import Labels
from rumorwatch.core.scoring.catalogue import Catalogue
from rumorwatch.core.state.event_state import pack_state, unpack_state
from rumorwatch.core.state.store import Change, Conflict, EventReader
from rumorwatch.core.state.stored_posts import REMOVED, time_of, unpack_post, unscored

MOST_RESCORED_IN_A_BATCH = 10_000  # posts of one event, which take about 0.15 s


class Page(NamedTuple):
    """The caller stores each before it takes the next."""

    changes: Sequence[Change] = ()
    labels: Sequence[Labels] = ()


def needs_pages(event: OpenEvent) -> bool:
    """Of an event that `catch_up` has seen."""
    state = event.state
    return bool(state.stale and state.score and event.detector) and state.posts > MOST_RESCORED_IN_A_BATCH


def rescored_pages(
    event_id: str, store: EventReader, history: Iterable[Mapping[str, bytes]], catalogue: Catalogue
) -> Iterator[Page]:
    """`history` reads the event's posts lazily, in any order. Raises `Conflict` if the event changes."""
    if not (stored := store.read({event_id: ()})[0]):
        return
    state, context = unpack_state(stored.state), Context(catalogue, Outcomes())
    meanwhile = pack_state(replace(state, is_mixed=True))
    event = OpenEvent(event_id, context, iter(()), stored.revision, state, {}, {})
    catch_up(event, False, None)
    if not (state.root and needs_pages(event)):
        return
    sorted_runs = []
    for posts in history:
        sorted_runs.append(dated_posts(state, posts))
        yield Page()

    replies = (each for each, _ in groupby(heapq.merge(*sorted_runs)) if each[1] != state.root.id)
    page, done_up_to = [(0.0, state.root.id)], (-1.0, "")
    event.start_score()
    while page := page + list(islice(replies, MAX_RUN_POSTS - len(page))):
        labels = _score_page(event, [post_id for _, post_id in page], done_up_to, store)
        yield Page([Change(event_id, event.revision, meanwhile, event.written)], labels)
        event.revision, done_up_to, page = event.revision + 1, page[-1], []
    done = replace(state, stale=False, is_mixed=False, untold_at=done_up_to[0])
    yield Page([Change(event_id, event.revision, pack_state(done), {})])


def _score_page(
    event: OpenEvent, post_ids: list[str], done_up_to: tuple[float, str], store: EventReader
) -> list[Labels]:
    own = _read(event, post_ids, store)
    posts = [unpack_post(event.id, post_id, own[post_id])[0] for post_id in post_ids]
    parents = _read(event, {post.parent_id for post in posts if post.parent_id} - own.keys(), store)
    # The LSTM memory of a post that is yet to be scored came from the former model, and must reach no reply.
    event.known = {post_id: unscored(packed) for post_id, packed in own.items()} | {
        post_id: packed
        for post_id, packed in parents.items()
        if packed != REMOVED and (time_of(packed), post_id) <= done_up_to
    }
    event.written, event.detour = {}, silently(event, posts)
    return score_events([event], store, lambda: None)[0]


def _read(event: OpenEvent, post_ids: Collection[str], store: EventReader) -> dict[str, bytes]:
    [stored] = store.read({event.id: post_ids})
    if not stored or stored.revision != event.revision:
        raise Conflict(f"event {event.id!r} has changed")
    return stored.posts
