"""Takes an event's entries in order. New posts are gathered into a run; anything else is a detour."""

from collections.abc import Iterator
from itertools import chain

from rumorwatch.core.engine.cycles import closes_cycle
from rumorwatch.core.engine.edits import (
    delete,
    edit,
    stand_in_for_root,
    take_late_root,
    would_be_root,
)
from rumorwatch.core.engine.leads import Standing
from rumorwatch.core.engine.open_event import MAX_RUN_POSTS, Need, OpenEvent, Work
from rumorwatch.core.engine.outcomes import DUPLICATE
from rumorwatch.core.errors import BadPost
from rumorwatch.core.records.posts import Entry, Post
from rumorwatch.core.scoring.features import Run
from rumorwatch.core.state.stored_posts import REMOVED, pack_post, unpack_post

FLARE_UP_REPLIES = 3  # to an expired root, before its event is scored again


def next_work(event: OpenEvent) -> Work | None:
    """It must be done before the next is taken. There is no next unless the event then has a detour."""
    state = event.state
    while True:
        if event.detour:
            if work := next(event.detour, None):
                return work
            event.detour = event.detour_for = None
        if posts := _new_posts(event):
            state.posts += len(posts)
            event.count_new(posts)
            if not (state.root and state.score):
                _keep_unscored(event, posts)
            elif len(posts) >= MAX_RUN_POSTS or (event.unread and state.score.is_shrunk):
                event.detour = chain(_in_runs(event, posts), event.detour or ())
            else:
                if state.score.is_shrunk:
                    posts = _behind_root(event, posts)
                return Run(state.root, state.score, posts, event.known)
        if not event.detour:
            return None


def _in_runs(event: OpenEvent, posts: list[Post]) -> Iterator[Work]:
    if event.state.score and event.state.score.is_shrunk:
        if event.unread:
            yield Need.HISTORY
        posts = _behind_root(event, posts)
    yield from event.runs(posts)


def _behind_root(event: OpenEvent, replies: list[Post]) -> list[Post]:
    """A root that was stored alone is scored again with its first replies."""
    root = event.state.root
    assert root
    event.start_score()
    event.old_posts = 1
    return [unpack_post(event.id, root.id, event.known[root.id])[0], *replies]


def _new_posts(event: OpenEvent) -> list[Post]:
    """Up to the first entry that calls for a detour."""
    state, known = event.state, event.known
    posts: list[Post] = []
    for entry in event.incoming:
        if type(entry) is not Post or entry.id in known:
            if _is_old_news(event, entry):
                continue
            event.detour = edit(event, entry) if isinstance(entry, Post) else delete(event, entry)
        elif (parent_id := entry.parent_id) is not None:
            has_parent = parent_id in known
            if (state.dangling or not has_parent) and closes_cycle(state, entry.id, parent_id, has_parent):
                event.context.outcomes.refuse(
                    entry, BadPost("reply_cycle", "the post would be its own ancestor")
                )
                continue
        elif not (state.root or state.posts or posts):
            event.set_root(entry)
            event.start_score()
        elif would_be_root(state, entry):
            event.detour = take_late_root(event, entry)
        if event.detour:
            event.detour_for = entry
            break
        known[entry.id] = b""
        posts.append(entry)  # type: ignore[arg-type]  # a deletion is always a detour
        if event.has_expired and not state.roots_seen and state.posts + len(posts) == FLARE_UP_REPLIES:
            event.detour, event.detour_for = stand_in_for_root(event, posts[-1]), entry
            break
    return posts


def _keep_unscored(event: OpenEvent, posts: list[Post]) -> None:
    """Without a root or a model, posts are only stored, to be scored when one comes."""
    for post in posts:
        event.keep(post.id, pack_post(post))
    if root := event.new_root:  # it may still repeat a claim that is known in another language
        event.steps.append(Standing(event.state.root, None, 1, root.created_at, root, root))
        event.new_root = None


def _is_old_news(event: OpenEvent, entry: Entry) -> bool:
    """Of a deletion, or of a post that the event has had."""
    if event.known.get(entry.id) == REMOVED:
        event.count([entry], "deleted" if isinstance(entry, Post) else DUPLICATE)
    elif isinstance(entry, Post) and entry.edited_at is None:
        event.count([entry], DUPLICATE)
    else:
        return False
    return True
