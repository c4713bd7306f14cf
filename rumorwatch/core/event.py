"""One event while a batch is applied to it: which posts to score, and what their scores lead to."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rumorwatch.core.catalogue import Catalogue, Detector
from rumorwatch.core.features import Run
from rumorwatch.core.language import language_of
from rumorwatch.core.model import Readings
from rumorwatch.core.policy import AlertType
from rumorwatch.core.posts import STANCES, Post, Stance
from rumorwatch.core.state import (
    AlertStatus,
    EventState,
    Root,
    Tally,
    pack_post,
    unpack_label,
    unpack_post,
    unpack_state,
)
from rumorwatch.core.store import Stored

MAX_RUN_POSTS = 4096
# Each new root rescores the event, so parentless posts in reverse order would cost quadratic time.
MAX_ROOTS = 16


class Label(NamedTuple):
    id: str
    stance: Stance
    is_root: bool


class AlertDraft(NamedTuple):
    """An alert, less the texts of the posts that it quotes."""

    type: AlertType
    status: AlertStatus
    threshold: float
    root: Root
    tally: Tally


class OpenEvent:
    """The engine takes each run from `runs`, has the model read it and hands the result to `fold`."""

    __slots__ = (
        "_muted",
        "detector",
        "drafts",
        "id",
        "incoming",
        "known",
        "labels",
        "revision",
        "state",
        "unscored",
        "written",
    )
    detector: Detector

    def __init__(self, event_id: str, posts: Sequence[Post], asked: Sequence[str], stored: Stored) -> None:
        self.id = event_id
        self.revision, packed_state, packed_posts = stored
        self.state = unpack_state(packed_state) if packed_state else EventState()
        # Stored posts by id, as far as they were read or written. None: not in the store.
        self.known = dict(zip(asked, packed_posts, strict=True))
        incoming: dict[str, Post] = {}
        for post in posts:
            if not self.known[post.id]:
                incoming.setdefault(post.id, post)
        self.incoming = list(incoming.values())
        self.written: dict[str, bytes] = {}
        self.labels: list[Label] = []
        self.drafts: list[AlertDraft] = []
        self.unscored = 0  # incoming posts in a language that has no model
        self._muted = 0

    def needs_history(self, catalogue: Catalogue) -> bool:
        """Whether `runs` will score stored posts again. If so, `known` must first be given all of them."""
        if not self.revision:
            return False
        return self._model_changed(catalogue) or any(
            post.parent_id is None and self._becomes_root(post) for post in self.incoming
        )

    def runs(self, catalogue: Catalogue) -> Iterator[Run]:
        """Each run must be folded before the next is taken."""
        state = self.state
        if self._model_changed(catalogue):
            yield from self._rescore(catalogue)
        elif detector := self._detector_in(catalogue):
            self.detector = detector
        start = 0
        for at, post in enumerate(self.incoming):
            if post.parent_id is None and self._becomes_root(post):
                if start < at:
                    yield from self._extend(self.incoming[start:at])
                state.root = Root(post.id, post.created_at, post.author_id, language_of(post))
                state.roots_seen += 1
                if state.posts:
                    self._keep(post.id, pack_post(post))
                    state.posts += 1
                    yield from self._rescore(catalogue)
                    self.unscored += state.tally is None
                    start = at + 1
                else:
                    self._start_tally(catalogue)
                    start = at
        yield from self._extend(self.incoming[start:])

    def fold(self, run: Run, readings: Readings, first_row: int, root_term: float) -> None:
        root, tally, posts = run
        hours, weights, values, stances, memories, _ = readings
        if not tally.bins:
            tally.root_term, tally.root_memory = root_term, memories[first_row]
        known, written, policy = self.known, self.written, self.detector.policy
        low, high = policy.quiet_range(self.state.alert)
        for row, post in enumerate(posts, first_row):
            post_id, stance = post.id, stances[row]
            if stance is not None:
                is_root = post_id == root.id
                packed = known.get(post_id)
                if packed and (published := unpack_label(packed).stance) is not None:
                    stance = published  # a label is final
                else:
                    self.labels.append(Label(post_id, STANCES[stance], is_root))
                tally.stance_counts[stance] += not is_root
            known[post_id] = written[post_id] = pack_post(post, stance, memories[row])

            log_odds = tally.add(post_id, hours[row], weights[row], values[row])
            if self._muted:
                self._muted -= 1
            elif not low <= log_odds < high:
                at = max(post.created_at, root.created_at)
                kind, self.state.alert = policy.advance(self.state.alert, log_odds, at)
                self.drafts.append(
                    AlertDraft(kind, self.state.alert, policy.threshold, root, tally.snapshot())
                )
                low, high = policy.quiet_range(self.state.alert)

    def _becomes_root(self, parentless: Post) -> bool:
        root = self.state.root
        return root is None or (parentless.created_at < root.created_at and self.state.roots_seen < MAX_ROOTS)

    def _model_changed(self, catalogue: Catalogue) -> bool:
        tally, detector = self.state.tally, self._detector_in(catalogue)
        return (tally.model if tally else None) != (detector.model.version if detector else None)

    def _detector_in(self, catalogue: Catalogue) -> Detector | None:
        return catalogue.by_language.get(self.state.root.language) if self.state.root else None

    def _start_tally(self, catalogue: Catalogue) -> None:
        self.state.tally = None
        if detector := self._detector_in(catalogue):
            self.detector, model = detector, detector.model
            stance_counts = [0] * len(STANCES) if model.stance else []
            self.state.tally = Tally(model.version, model.bias, stance_counts=stance_counts)

    def _keep(self, post_id: str, packed: bytes) -> None:
        self.known[post_id] = self.written[post_id] = packed

    def _extend(self, posts: Sequence[Post]) -> Iterator[Run]:
        """Take in new posts. Without a root or a model they are only stored, to be scored when one comes."""
        self.state.posts += len(posts)
        if self.state.tally is None:
            for post in posts:
                self._keep(post.id, pack_post(post))
            self.unscored += len(posts) if self.state.root else 0
        return self._split(posts)

    def _rescore(self, catalogue: Catalogue) -> Iterator[Run]:
        """Score every stored post afresh: the root first, then by time."""
        root, was_scored = self.state.root, self.state.tally is not None
        assert root
        self._start_tally(catalogue)
        if self.state.tally is None:
            return iter(())
        posts = []
        for post_id, packed in self.known.items():
            if packed:
                post, stance = unpack_post(self.id, post_id, packed)
                posts.append(post)
                # Its LSTM memory came from another root or model, and must not reach a reply.
                self.known[post_id] = pack_post(post, None if stance is None else STANCES.index(stance))
        posts.sort(key=lambda post: (post.id != root.id, post.created_at, post.id))
        # Subscribers have followed the event up to here: they hear only where it stands at the end.
        self._muted = len(posts) - 1 if was_scored or self.state.alert.revision else 0
        return self._split(posts)

    def _split(self, posts: Sequence[Post]) -> Iterator[Run]:
        root, tally = self.state.root, self.state.tally
        if root and tally:
            for start in range(0, len(posts), MAX_RUN_POSTS):
                yield Run(root, tally, posts[start : start + MAX_RUN_POSTS])
