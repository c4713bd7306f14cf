"""One event while a batch is applied to it: its state, the posts at hand, and the alerts that it owes."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

import msgspec

from rumorwatch.core.cases.alerts import NO_SCORE_LOG_ODDS, quoted_ids
from rumorwatch.core.cases.matching import Casebook
from rumorwatch.core.cases.policy import ALWAYS, AlertType, advance
from rumorwatch.core.records.posts import Entry, Post
from rumorwatch.core.records.verdicts import Decision
from rumorwatch.core.scoring.catalogue import Catalogue, Detector
from rumorwatch.core.scoring.features import Run
from rumorwatch.core.state.event_state import AlertStatus, EventState, Root
from rumorwatch.core.state.score_state import ScoreState
from rumorwatch.core.state.store import Conflict
from rumorwatch.core.state.stored_posts import pack_post
from rumorwatch.core.text.language import language_of

MAX_RUN_POSTS = 4096


class Need(Enum):
    HISTORY = "every stored post of the event"


Step = Run | Need


class AlertDraft(NamedTuple):
    """An alert, less the quoted posts that the batch has not read."""

    type: AlertType
    status: AlertStatus
    threshold: float
    root: Root
    score: ScoreState | None  # None: the event has lost its score
    quoted: dict[str, bytes]  # as they stood then: the same batch may go on to edit or delete them
    confirmed: bool
    causes: tuple[Entry | None, ...]  # the first that is in the batch gives the alert its place there


@dataclass(slots=True)
class Context:
    """What the events of a batch share."""

    catalogue: Catalogue
    casebook: Casebook | None  # None while there are no verdicts
    languages: Mapping[str, str] = field(default_factory=dict)  # of new events' roots, by text
    unapplied: list[tuple[Entry, str]] = field(default_factory=list)  # with the reason


class OpenEvent(msgspec.Struct, eq=False):
    id: str
    context: Context
    incoming: Iterator[Entry]
    revision: int
    state: EventState
    # Stored posts by id, as far as they were read or written. One that waits for its score is empty.
    known: dict[str, bytes]
    written: dict[str, bytes]
    unread: int = 0  # stored posts, until `take_history`
    drafts: tuple[AlertDraft, ...] = ()
    detector: Detector | None = None  # for the root's language
    ruling: Decision | None = None
    detour: Iterator[Step] | None = None  # to be done before the next entry is taken
    detour_for: Entry | None = None
    muted: bool = False

    def keep(self, post_id: str, packed: bytes) -> None:
        self.known[post_id] = self.written[post_id] = packed

    def keep_unscored(self, posts: Sequence[Post]) -> None:
        """Without a root or a model, posts are only stored, to be scored when one comes."""
        for post in posts:
            self.keep(post.id, pack_post(post))
        if self.state.root:
            self.context.unapplied += [(post, "language") for post in posts]

    def take_history(self, history: Mapping[str, bytes]) -> None:
        if len(history) != self.unread:
            raise Conflict(f"event {self.id!r} has changed")
        self.known.update(history)
        self.known.update(self.written)
        self.unread = 0

    def set_root(self, post: Post) -> None:
        state, context, language = self.state, self.context, language_of(post, self.context.languages)
        state.root = Root(post.id, post.created_at, post.author_id, language)
        state.roots_seen += 1
        self.detector = context.catalogue.by_language.get(language)
        if context.casebook:
            self.ruling = context.casebook.meet_root(self.id, post.text)

    def start_score_state(self) -> None:
        self.state.score = self.detector.model.new_score_state() if self.detector else None

    def runs(self, posts: Sequence[Post]) -> Iterator[Run]:
        if (root := self.state.root) and (score := self.state.score):
            for at in range(0, len(posts), MAX_RUN_POSTS):
                yield Run(root, score, posts[at : at + MAX_RUN_POSTS], self.known)

    def quiet_range(self) -> tuple[float, float, float]:
        if self.muted or not self.detector:
            return ALWAYS
        return self.detector.policy.quiet_range(self.state.alert, self.ruling)

    def tell(self, root: Root, at: float, post: Post | None = None) -> None:
        """Draft the alert that says where the event stands. `root` is the last that it had."""
        state, known, casebook = self.state, self.known, self.context.casebook
        if casebook and not (self.ruling or state.alert.revision):
            self.ruling = casebook.meet_stored_root(self.id, root.id, known.get(root.id))
            if self.ruling == "dismissed":
                return
        detector, score = self.context.catalogue.by_language.get(root.language), copy(state.score)
        log_odds = score.log_odds if score else NO_SCORE_LOG_ODDS
        active = bool(score and detector and detector.policy.stands(state.alert, log_odds, self.ruling))
        ids, posts = (quoted_ids(root, score), score.sums.posts) if score else ([root.id], state.posts)
        kind, state.alert = advance(state.alert, active, log_odds, max(at, root.created_at), ids, posts)
        draft = AlertDraft(
            kind,
            state.alert,
            detector.policy.threshold if detector else 1.0,
            root,
            score,
            {id_: packed for id_ in ids if (packed := known.get(id_))},
            active and self.ruling == "confirmed",
            (post, self.detour_for),
        )
        self.drafts += (draft,)
