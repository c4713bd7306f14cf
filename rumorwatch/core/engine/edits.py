"""The detours that change what an event has scored already: edits, deletions, late roots and new models."""

from collections.abc import Generator, Iterator

from msgspec.structs import replace

from rumorwatch.core.engine.cycles import forget_anchored
from rumorwatch.core.engine.open_event import Need, OpenEvent, Step
from rumorwatch.core.engine.removal import MAX_RESCORED_POSTS, remove, withdraw
from rumorwatch.core.records.posts import STANCES, Deletion, Post
from rumorwatch.core.state.event_state import EventState
from rumorwatch.core.state.stored_posts import REMOVED, pack_post, unpack_label, unpack_post

# Each change of root rescores the event, so an endless series of them would cost quadratic time.
MAX_ROOTS = 16


def catch_up(event: OpenEvent) -> None:
    """Finds a stored event's model, and sets a detour if that has changed or if posts have been erased."""
    state = event.state
    if root := state.root:
        event.detector = detector = event.context.catalogue.by_language.get(root.language)
        score, version = state.score, detector.model.version if detector else None
        if (score.is_partial or score.model != version) if score else version:
            state.stale = True
        if state.stale or state.alert.outdated:
            event.detour = _settle(event, state.alert.at)


def take_late_root(event: OpenEvent, post: Post) -> Iterator[Step]:
    state = event.state
    becomes_root = state.root is not None or _may_change_root(state)
    event.keep(post.id, pack_post(post))
    state.posts += 1
    if becomes_root:
        event.set_root(post)
        state.stale = True
        yield from _settle(event, post.created_at)
        if state.score is None:
            event.context.unapplied.append((post, "language"))


def edit(event: OpenEvent, version: Post) -> Iterator[Step]:
    state, packed, edited_at = event.state, event.known[version.id], version.edited_at
    assert edited_at is not None
    old, _ = unpack_post(event.id, version.id, packed)
    if old.edited_at is not None and edited_at <= old.edited_at:
        event.context.unapplied.append((version, "duplicate"))
        return
    language = version.language or old.language
    new = replace(old, text=version.text, mentions=version.mentions, language=language, edited_at=edited_at)
    is_root = state.root is not None and state.root.id == new.id
    if new.text == old.text or (is_root and not _may_change_root(state)):
        label = unpack_label(packed)
        event.keep(new.id, pack_post(new, label.stance, label.memory, label.pull))
        if new.text != old.text and state.alert.revision:
            state.alert = replace(state.alert, outdated=True)
    else:
        withdraw(state, old, packed)
        event.keep(new.id, pack_post(new))
        if is_root:
            event.set_root(new)
        elif version.parent_id != new.parent_id:  # its true parent was not read with the batch
            state.stale = True
        elif not state.stale:
            yield from _quietly(event, [new])
    yield from _settle(event, edited_at)


def delete(event: OpenEvent, deletion: Deletion) -> Iterator[Step]:
    packed = event.known.get(deletion.id)
    event.keep(deletion.id, REMOVED)
    if not packed:
        event.state.removed += 1
        return
    post, _ = unpack_post(event.id, deletion.id, packed)
    remove(event.state, post, packed)
    yield from _settle(event, deletion.deleted_at or post.created_at)


def _settle(event: OpenEvent, at: float) -> Iterator[Step]:
    """Rebuild a stale score state, and tell subscribers where the event now stands if that is news."""
    state, former_root = event.state, event.state.root
    if state.stale:
        at = max(at, (yield from _rescore(event)))
    if state.root and state.score:
        low, high, _ = event.quiet_range()
        if state.alert.outdated or not low <= state.score.log_odds < high:
            event.tell(state.root, at)
    elif former_root and state.alert.outdated:
        event.tell(former_root, at)


def _rescore(event: OpenEvent) -> Generator[Step, None, float]:
    """Score every stored post afresh: the root first, then by time. Returns the time of the last."""
    state, known = event.state, event.known
    # Subscribers have followed such an event up to here: they hear only where it stands at the end.
    followed = state.score is not None or state.alert.revision > 0
    state.stale = False
    if event.unread:
        yield Need.HISTORY
    stored = [unpack_post(event.id, id_, packed) for id_, packed in known.items() if packed != REMOVED]
    stored.sort(key=lambda each: (each[0].created_at, each[0].id))
    forget_anchored(state, (post.id for post, _ in stored))
    if state.root and known.get(state.root.id) == REMOVED:
        state.root = event.detector = None
        heir = next((post for post, _ in stored if post.parent_id is None), None)
        if heir and _may_change_root(state):
            event.set_root(heir)
    event.start_score_state()
    if not (state.root and state.score):
        return 0.0
    for post, stance in stored:
        # Its LSTM memory came from another root or model, and must not reach a reply.
        known[post.id] = pack_post(post, None if stance is None else STANCES.index(stance))
    root_id = state.root.id
    posts = sorted((post for post, _ in stored), key=lambda post: post.id != root_id)
    yield from _quietly(event, posts) if followed else event.runs(posts)
    return posts[-1].created_at


def _quietly(event: OpenEvent, posts: list[Post]) -> Iterator[Step]:
    event.muted = True
    yield from event.runs(posts)
    event.muted = False


def _may_change_root(state: EventState) -> bool:
    return state.roots_seen < MAX_ROOTS or state.posts <= MAX_RESCORED_POSTS
