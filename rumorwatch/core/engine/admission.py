"""Takes an event's entries in order. New posts are gathered into a run; anything else is a detour."""

from itertools import chain

from rumorwatch.core.engine.cycles import closes_cycle
from rumorwatch.core.engine.edits import MAX_ROOTS, delete, edit, take_late_root
from rumorwatch.core.engine.open_event import MAX_RUN_POSTS, OpenEvent, Step
from rumorwatch.core.records.posts import Entry, Post
from rumorwatch.core.scoring.features import Run
from rumorwatch.core.state.stored_posts import REMOVED


def next_step(event: OpenEvent) -> Step | None:
    """It must be done before the next is taken. There is no next unless the event then has a detour."""
    state = event.state
    while True:
        if event.detour:
            if step := next(event.detour, None):
                return step
            event.detour = None
        if posts := _new_posts(event):
            state.posts += len(posts)
            if not (state.root and state.score):
                event.keep_unscored(posts)
            elif len(posts) <= MAX_RUN_POSTS:
                return Run(state.root, state.score, posts, event.known)
            else:
                event.detour = chain(event.runs(posts), event.detour or ())
        if not event.detour:
            return None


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
                event.context.unapplied.append((entry, "reply_cycle"))
                continue
        elif not (state.root or state.posts or posts):
            event.set_root(entry)
            event.start_score_state()
        elif not state.root or (entry.created_at < state.root.created_at and state.roots_seen < MAX_ROOTS):
            event.detour = take_late_root(event, entry)
        if event.detour:
            event.detour_for = entry
            break
        known[entry.id] = b""
        posts.append(entry)  # type: ignore[arg-type]  # a deletion is always a detour
    return posts


def _is_old_news(event: OpenEvent, entry: Entry) -> bool:
    """Of a deletion, or of a post that the event has had."""
    if event.known.get(entry.id) == REMOVED:
        event.context.unapplied.append((entry, "deleted" if isinstance(entry, Post) else "duplicate"))
    elif isinstance(entry, Post) and entry.edited_at is None:
        event.context.unapplied.append((entry, "duplicate"))
    else:
        return False
    return True
