"""One event while a batch is applied to it: which posts to score, and what their scores lead to."""

from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from enum import Enum
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from rumorwatch.core.alerts import NO_SCORE_LOG_ODDS, quoted_ids
from rumorwatch.core.casebook import Casebook
from rumorwatch.core.catalogue import Catalogue, Detector
from rumorwatch.core.cycles import closes_cycle, forget_anchored
from rumorwatch.core.features import Run
from rumorwatch.core.language import language_of
from rumorwatch.core.model import Readings
from rumorwatch.core.policy import ALWAYS, AlertType, advance
from rumorwatch.core.posts import STANCES, Deletion, Entry, Post, Stance
from rumorwatch.core.removal import MAX_RESCORED_POSTS, remove, withdraw
from rumorwatch.core.state import (
    REMOVED,
    AlertStatus,
    EventState,
    Root,
    Tally,
    pack_post,
    unpack_label,
    unpack_post,
    unpack_state,
)
from rumorwatch.core.store import Conflict, Stored

MAX_RUN_POSTS = 4096
# Each change of root rescores the event, so an endless series of them would cost quadratic time.
MAX_ROOTS = 16


class Need(Enum):
    HISTORY = "every stored post of the event"


Steps = Iterator[Run | Need]


class Label(Struct, gc=False):
    id: str
    stance: Stance
    is_root: bool


class AlertDraft(NamedTuple):
    """An alert, less the quoted posts that the batch has not read."""

    type: AlertType
    status: AlertStatus
    threshold: float
    root: Root
    tally: Tally | None  # None: the event has lost its score
    quoted: dict[str, bytes]  # as they stood then: the same batch may go on to edit or delete them
    confirmed: bool
    causes: tuple[Entry | None, ...]  # the first that is in the batch gives the alert its place there


class OpenEvent:
    """The engine takes each step: it has the model read a run for `fold`, or fetches for `take_history`."""

    __slots__ = (
        "_casebook",
        "_catalogue",
        "_entry",
        "_muted",
        "_ruling",
        "_unread",
        "detector",
        "drafts",
        "id",
        "incoming",
        "known",
        "labels",
        "revision",
        "state",
        "unapplied",
        "written",
    )
    detector: Detector

    def __init__(
        self,
        event_id: str,
        entries: Sequence[Entry],
        asked: Sequence[str],
        stored: Stored,
        models: Catalogue,
        casebook: Casebook | None,
    ) -> None:
        """`casebook` is None while there are no verdicts."""
        self.id = event_id
        self.revision, packed_state, packed_posts = stored
        self.state = state = unpack_state(packed_state) if packed_state else EventState()
        # Stored posts by id, as far as they were read or written. None: not in the store.
        self.known = dict(zip(asked, packed_posts, strict=True))
        self.incoming = entries
        self.written: dict[str, bytes] = {}
        self.labels: list[Label] = []
        self.drafts: list[AlertDraft] = []
        self.unapplied: list[tuple[Entry, str]] = []  # with the reason
        self._catalogue = models
        self._casebook = casebook
        self._ruling = casebook.ruling_on(event_id) if casebook else None
        self._entry: Entry | None = None  # the one being taken
        self._muted = False
        self._unread = state.posts + state.removed  # stored posts, until `take_history`

    def steps(self) -> Steps:
        """Each step must be done before the next is taken."""
        state, known = self.state, self.known
        if state.root and self._is_behind():
            yield from self._settle(state.alert.at)
        waiting: dict[str, Post] = {}  # new posts, to be scored together
        for entry in self.incoming:
            self._entry, packed = entry, known[entry.id]
            if isinstance(entry, Post) and not packed and entry.id not in waiting:
                parent_id = entry.parent_id
                if parent_id is None:
                    if self._becomes_root(entry):
                        if waiting or state.posts:
                            yield from self._extend(waiting)
                            yield from self._take_late_root(entry)
                            continue
                        self._set_root(entry)
                        self._start_tally()
                elif self._closes_cycle(entry.id, parent_id, parent_id in waiting):
                    self.unapplied.append((entry, "reply_cycle"))
                    continue
                waiting[entry.id] = entry
            elif packed == REMOVED:
                self.unapplied.append((entry, "deleted" if isinstance(entry, Post) else "duplicate"))
            elif isinstance(entry, Post) and entry.edited_at is None:
                self.unapplied.append((entry, "duplicate"))
            else:
                yield from self._extend(waiting)
                yield from self._edit(entry) if isinstance(entry, Post) else self._delete(entry)
        yield from self._extend(waiting)

    def take_history(self, history: Mapping[str, bytes]) -> None:
        if len(history) != self._unread:
            raise Conflict(f"event {self.id!r} has changed")
        self.known.update(history)
        self.known.update(self.written)
        self._unread = 0

    def fold(self, run: Run, readings: Readings, rows: slice, root_term: float) -> None:
        root, tally, posts = run
        stances, known, written = readings.stances[rows], self.known, self.written
        pulls, memories = readings.pulls[rows], readings.memories[rows]
        if not tally.posts:
            tally.root_term, tally.root_memory = root_term, memories[0]
        for row, post in enumerate(posts):
            post_id, stance = post.id, stances[row]
            if stance is not None:
                if (packed := known.get(post_id)) and (published := unpack_label(packed).stance) is not None:
                    stance = stances[row] = published  # a label stands until its post is edited
                else:
                    self.labels.append(Label(post_id, STANCES[stance], post_id == root.id))
            known[post_id] = written[post_id] = pack_post(post, stance, memories[row], pulls[row])

        hours, weights, values, authors = readings.hours, readings.weights, readings.values, readings.authors
        rest = zip(posts, hours[rows], weights[rows], values[rows], stances, authors[rows], strict=True)
        quiet_range = self.detector.policy.quiet_range
        while post_of_note := tally.add(
            rest, ALWAYS if self._muted else quiet_range(self.state.alert, self._ruling)
        ):
            self._tell(root, tally, post_of_note.created_at, post_of_note)

    def _is_behind(self) -> bool:
        """Whether the event has to catch up with an erasure, or with a change of model."""
        state = self.state
        detector = self._detector()
        scored_by = state.tally.model if state.tally else None
        is_format_1 = state.tally is not None and not state.tally.posts  # it counted no reach or authors
        if is_format_1 or scored_by != (detector.model.version if detector else None):
            state.stale = True
        return state.is_unsettled

    def _take_late_root(self, post: Post) -> Steps:
        state = self.state
        self._set_root(post)
        self._keep(post.id, pack_post(post))
        state.posts += 1
        state.stale = True
        yield from self._settle(post.created_at)
        if state.tally is None:
            self.unapplied.append((post, "language"))

    def _extend(self, waiting: dict[str, Post]) -> Iterable[Run]:
        """Take in new posts. Without a root or a model they are only stored, to be scored when one comes."""
        posts = list(waiting.values())
        waiting.clear()
        self.state.posts += len(posts)
        if self.state.tally is None:
            for post in posts:
                self._keep(post.id, pack_post(post))
            if self.state.root:
                self.unapplied += [(post, "language") for post in posts]
        return self._runs(posts)

    def _edit(self, version: Post) -> Steps:
        state, packed, edited_at = self.state, self.known[version.id], version.edited_at
        assert packed
        assert edited_at is not None
        old, _ = unpack_post(self.id, version.id, packed)
        if old.edited_at is not None and edited_at <= old.edited_at:
            self.unapplied.append((version, "duplicate"))
            return
        language = version.language or old.language
        new = replace(
            old, text=version.text, mentions=version.mentions, language=language, edited_at=edited_at
        )
        is_root = state.root is not None and state.root.id == new.id
        if new.text == old.text or (is_root and not self._may_change_root()):
            label = unpack_label(packed)
            self._keep(new.id, pack_post(new, label.stance, label.memory, label.pull))
            if new.text != old.text and state.alert.revision:
                state.alert = replace(state.alert, outdated=True)
        else:
            withdraw(state, old, packed)
            self._keep(new.id, pack_post(new))
            if is_root:
                self._set_root(new)
            elif version.parent_id != new.parent_id:  # its true parent was not read with the batch
                state.stale = True
            elif not state.stale:
                yield from self._quietly(self._runs([new]))
        yield from self._settle(edited_at)

    def _delete(self, deletion: Deletion) -> Steps:
        packed = self.known[deletion.id]
        self._keep(deletion.id, REMOVED)
        if not packed:
            self.state.removed += 1
            return
        post, _ = unpack_post(self.id, deletion.id, packed)
        remove(self.state, post, packed)
        yield from self._settle(deletion.deleted_at or post.created_at)

    def _settle(self, at: float) -> Steps:
        """Rebuild a stale tally, and tell subscribers where the event now stands if that is news."""
        state, former_root = self.state, self.state.root
        if state.stale:
            at = max(at, (yield from self._rescore()))
        root, tally = state.root, state.tally
        if root and tally:
            low, high, _ = self.detector.policy.quiet_range(state.alert, self._ruling)
            if state.alert.outdated or not low <= tally.log_odds < high:
                self._tell(root, tally, at)
        elif former_root and state.alert.outdated:
            self._tell(former_root, None, at)

    def _rescore(self) -> Generator[Run | Need, None, float]:
        """Score every stored post afresh: the root first, then by time. Returns the time of the last."""
        state, known = self.state, self.known
        # Subscribers have followed such an event up to here: they hear only where it stands at the end.
        followed = state.tally is not None or state.alert.revision > 0
        state.stale = False
        if self._unread:
            yield Need.HISTORY
        stored = [unpack_post(self.id, id_, each) for id_, each in known.items() if each and each != REMOVED]
        stored.sort(key=lambda each: (each[0].created_at, each[0].id))
        forget_anchored(state, (post.id for post, _ in stored))
        if state.root and known.get(state.root.id) == REMOVED:
            state.root = None
            heir = next((post for post, _ in stored if post.parent_id is None), None)
            if heir and self._may_change_root():
                self._set_root(heir)
        self._start_tally()
        if not (state.root and state.tally):
            return 0.0
        for post, stance in stored:
            # Its LSTM memory came from another root or model, and must not reach a reply.
            known[post.id] = pack_post(post, None if stance is None else STANCES.index(stance))
        root_id = state.root.id
        posts = sorted((post for post, _ in stored), key=lambda post: post.id != root_id)
        yield from self._quietly(self._runs(posts)) if followed else self._runs(posts)
        return posts[-1].created_at

    def _tell(self, root: Root, tally: Tally | None, at: float, post: Post | None = None) -> None:
        state, known = self.state, self.known
        if self._casebook and not (self._ruling or state.alert.revision):
            self._ruling = self._casebook.meet_stored_root(self.id, root.id, known.get(root.id))
            if self._ruling == "dismissed":
                return
        detector = self._catalogue.by_language.get(root.language)
        log_odds = tally.log_odds if tally else NO_SCORE_LOG_ODDS
        active = tally is not None and self.detector.policy.stands(state.alert, log_odds, self._ruling)
        ids, posts = (quoted_ids(root, tally), tally.posts) if tally else ([root.id], state.posts)
        kind, state.alert = advance(state.alert, active, log_odds, max(at, root.created_at), ids, posts)
        self.drafts.append(
            AlertDraft(
                kind,
                state.alert,
                detector.policy.threshold if detector else 1.0,
                root,
                tally and tally.snapshot(),
                {id_: packed for id_ in ids if (packed := known.get(id_))},
                active and self._ruling == "confirmed",
                (post, self._entry),
            )
        )

    def _closes_cycle(self, post_id: str, parent_id: str, parent_waits: bool) -> bool:
        state = self.state
        has_parent = parent_waits or bool(self.known[parent_id])
        if has_parent and (not state.dangling or (state.root and parent_id == state.root.id)):
            return False
        return closes_cycle(state, post_id, parent_id, has_parent)

    def _becomes_root(self, parentless: Post) -> bool:
        root = self.state.root
        if root is None:
            return self._may_change_root()
        return parentless.created_at < root.created_at and self.state.roots_seen < MAX_ROOTS

    def _may_change_root(self) -> bool:
        return self.state.roots_seen < MAX_ROOTS or self.state.posts <= MAX_RESCORED_POSTS

    def _set_root(self, post: Post) -> None:
        self.state.root = Root(post.id, post.created_at, post.author_id, language_of(post))
        self.state.roots_seen += 1
        if self._casebook:
            self._ruling = self._casebook.meet_root(self.id, post.text)

    def _detector(self) -> Detector | None:
        """Also makes it the one in use."""
        detector = self._catalogue.by_language.get(self.state.root.language) if self.state.root else None
        if detector:
            self.detector = detector
        return detector

    def _start_tally(self) -> None:
        self.state.tally = None
        if detector := self._detector():
            model = detector.model
            stance_counts = [0] * len(STANCES) if model.stance else []
            self.state.tally = Tally(model.version, model.bias, stance_counts=stance_counts)

    def _keep(self, post_id: str, packed: bytes) -> None:
        self.known[post_id] = self.written[post_id] = packed

    def _quietly(self, runs: Iterable[Run]) -> Iterator[Run]:
        self._muted = True
        yield from runs
        self._muted = False

    def _runs(self, posts: Sequence[Post]) -> Iterable[Run]:
        root, tally = self.state.root, self.state.tally
        if not (posts and root and tally):
            return ()
        if len(posts) <= MAX_RUN_POSTS:
            return (Run(root, tally, posts),)
        return [
            Run(root, tally, posts[at : at + MAX_RUN_POSTS]) for at in range(0, len(posts), MAX_RUN_POSTS)
        ]
