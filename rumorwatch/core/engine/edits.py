"""The detours that change what an event has scored already: edits, deletions, late roots and new models."""

from collections.abc import Generator, Iterator, Mapping

from msgspec.structs import replace

from rumorwatch.core.engine.cycles import forget_anchored
from rumorwatch.core.engine.open_event import MAX_RUN_POSTS, Need, OpenEvent, Work
from rumorwatch.core.engine.outcomes import APPLIED, DUPLICATE
from rumorwatch.core.engine.removal import MAX_RESCORED_POSTS, remove, withdraw
from rumorwatch.core.records.posts import Deletion, Entry, Post
from rumorwatch.core.state.event_state import STAND_IN, EventState
from rumorwatch.core.state.stored_posts import (
    REMOVED,
    pack_post,
    time_of,
    unpack_label,
    unpack_post,
    unscored,
)
from rumorwatch.core.text.language import language_of

# Each change of root rescores the event, so an endless series of them would cost quadratic time.
MAX_ROOTS = 16
MAX_POSTS_RESCORED_FOR_EDITS = 250_000  # over an event's life, beyond its first MAX_ROOTS roots


def catch_up(event: OpenEvent, is_unsettled: bool, first_entry: Entry | None) -> None:
    """Finds a stored event's model, and sets a detour if that has changed or if posts have been erased."""
    state = event.state
    if root := state.root:
        event.detector = detector = event.context.catalogue.by_language.get(root.language)
        scored_by = state.score.model if state.score else None
        if state.is_mixed or scored_by != (detector.model.version if detector else None):
            state.stale = True
    if state.stale or is_unsettled or state.untold_at is not None:
        event.detour, state.untold_at = _settle(event, state.untold_at or 0.0, first_entry), None


def would_be_root(state: EventState, post: Post) -> bool:
    """Of a post with no parent. The root is the one that the event is named after, or else the earliest."""
    root = state.root
    if root is None or root.id == STAND_IN or post.id == post.event_id:
        return True
    return root.id != post.event_id and post.created_at < root.created_at and state.roots_seen < MAX_ROOTS


def take_late_root(event: OpenEvent, post: Post) -> Iterator[Work]:
    state = event.state
    becomes_root = state.root is not None or post.id == event.id or _may_change_root(state)
    if state.root and state.root.id == STAND_IN:
        yield from _read_history(event)
        event.supersede(STAND_IN, REMOVED)
        state.posts, state.removed, state.score = state.posts - 1, state.removed + 1, None
    event.keep(post.id, pack_post(post))
    state.posts += 1
    if becomes_root:
        event.set_root(post)
        state.stale = True
        yield from _settle(event, post.created_at, post)
    event.count_new([post])


def stand_in_for_root(event: OpenEvent, cause: Post) -> Iterator[Work]:
    """Lets an old thread that flares up again be scored by its replies, in their language."""
    yield from _read_history(event)
    if event.known.get(event.id) == REMOVED:
        return
    replies = [unpack_post(event.id, *each)[0] for each in sorted(event.known.items()) if each[1] != REMOVED]
    language = language_of(Post(STAND_IN, event.id, 0.0, "\n".join(reply.text for reply in replies)))
    root = Post(STAND_IN, event.id, min(reply.created_at for reply in replies), "", language=language)
    event.keep(STAND_IN, pack_post(root))
    event.set_root(root)
    event.start_score()  # as if it had been followed, since the stand-in by itself is no news
    event.state.posts, event.state.stale = event.state.posts + 1, True
    yield from _settle(event, cause.created_at, cause)


def edit(event: OpenEvent, version: Post) -> Iterator[Work]:
    state, packed, edited_at = event.state, event.known[version.id], version.edited_at
    assert edited_at is not None
    old, _ = unpack_post(event.id, version.id, packed)
    if old.edited_at is not None and edited_at <= old.edited_at:
        event.count([version], DUPLICATE)
        return
    event.count([version], APPLIED)
    language = version.language or old.language
    new = replace(old, text=version.text, mentions=version.mentions, language=language, edited_at=edited_at)
    if new.text == old.text:
        label = unpack_label(packed)
        event.keep(new.id, pack_post(new, label.stance, label.memory, label.pull))
    else:
        event.supersede(new.id, pack_post(new))
        if state.root and state.root.id == new.id:
            yield from _edit_root(event, new)
        else:
            withdraw(state, old, packed)
            if version.parent_id != new.parent_id:  # its true parent was not read with the batch
                state.stale = True
            elif not state.stale:
                yield from silently(event, [new])
    yield from _settle(event, edited_at, version)


def _edit_root(event: OpenEvent, root: Post) -> Iterator[Work]:
    """Once whole rescorings have cost too much, only the root is scored again."""
    state, score, detector, former = event.state, event.state.score, event.detector, event.state.root
    is_affordable = _may_change_root(state) or state.roots_seen * state.posts <= MAX_POSTS_RESCORED_FOR_EDITS
    event.set_root(root)
    if is_affordable:
        state.score, state.stale = None, True
    elif score:
        event.detector, state.root = detector, former  # the replies' scores are those of this model
        event.start_score()
        yield from silently(event, [root])
        state.score = state.score and score.with_root_of(state.score)
    else:
        state.stale = event.detector is not None


def delete(event: OpenEvent, deletion: Deletion) -> Iterator[Work]:
    packed, at = event.known.get(deletion.id), deletion.deleted_at
    event.supersede(deletion.id, REMOVED)
    event.count([deletion], APPLIED)
    if packed:
        post, _ = unpack_post(event.id, deletion.id, packed)
        remove(event.state, post, packed)
        at = at or post.created_at
    else:  # it has yet to come, or it has expired and an alert may still quote it
        event.state.removed += 1
    yield from _settle(event, at or 0.0, deletion)


def _settle(event: OpenEvent, at: float, cause: Entry | None) -> Iterator[Work]:
    """Rebuild a stale score state, and report where the event now stands."""
    if event.state.stale:
        at = max(at, (yield from _rescore(event)))
    event.report_standing(at, cause)


def _rescore(event: OpenEvent) -> Generator[Work, None, float]:
    """Score every stored post afresh: the root first, then by time. Returns the time of the last."""
    state, known = event.state, event.known
    had_score, state.stale, state.is_mixed = state.score is not None, False, False
    yield from _read_history(event)
    post_ids = [post_id for _, post_id in dated_posts(state, known)]
    if state.root and known.get(state.root.id) == REMOVED:
        state.root = event.detector = None
        heir = next((post for post in _posts(event, post_ids) if post.parent_id is None), None)
        if heir and _may_change_root(state):
            event.set_root(heir)
    event.start_score()
    if not (state.root and state.score):
        return 0.0
    for post_id, packed in known.items():
        if event.steps:  # another model may give or take its stance, and those steps quote it as it was
            event.supersede(post_id, packed)
        # Its LSTM memory came from another root or model, and must not reach a reply.
        event.keep(post_id, unscored(packed))
    post_ids.insert(0, post_ids.pop(post_ids.index(state.root.id)))
    event.is_rescoring = not had_score
    for at in range(0, len(post_ids), MAX_RUN_POSTS):  # a huge event is never unpacked all at once
        posts = [*_posts(event, post_ids[at : at + MAX_RUN_POSTS])]
        yield from silently(event, posts) if had_score else event.runs(posts)
    return posts[-1].created_at


def dated_posts(state: EventState, stored: Mapping[str, bytes]) -> list[tuple[float, str]]:
    """Their times and ids, in the order of scoring again. The state stops waiting for them as parents."""
    dated = sorted([(time_of(packed), id_) for id_, packed in stored.items() if packed != REMOVED])
    forget_anchored(state, (post_id for _, post_id in dated))
    return dated


def _posts(event: OpenEvent, post_ids: list[str]) -> Iterator[Post]:
    return (unpack_post(event.id, post_id, event.known[post_id])[0] for post_id in post_ids)


def _read_history(event: OpenEvent) -> Iterator[Work]:
    if event.unread:
        yield Need.HISTORY


def silently(event: OpenEvent, posts: list[Post]) -> Iterator[Work]:
    event.is_silent = True
    yield from event.runs(posts)
    event.is_silent = False


def _may_change_root(state: EventState) -> bool:
    return state.roots_seen < MAX_ROOTS or state.posts <= MAX_RESCORED_POSTS
