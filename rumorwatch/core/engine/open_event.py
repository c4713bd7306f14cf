"""One event while a batch is applied to it: its state, the posts at hand, and the steps that it has taken."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum

import msgspec

from rumorwatch.core.engine.leads import Standing, Step
from rumorwatch.core.engine.outcomes import APPLIED, Outcomes
from rumorwatch.core.records.posts import Entry, Post
from rumorwatch.core.scoring.catalogue import Catalogue, Detector
from rumorwatch.core.scoring.features import Run
from rumorwatch.core.state.event_state import EventState, Root
from rumorwatch.core.state.store import Conflict
from rumorwatch.core.text.language import language_of

MAX_RUN_POSTS = 4096


class Need(Enum):
    HISTORY = "every stored post of the event"


Work = Run | Need  # what an event asks the scheduler for


@dataclass(slots=True)
class Context:
    """What the events of a batch share."""

    catalogue: Catalogue
    outcomes: Outcomes
    languages: Mapping[int, str] = field(default_factory=dict)  # of new events' roots, by their `id`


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
    steps: list[Step] = []
    versions: dict[str, list[tuple[int, bytes]]] = {}  # as in a lead
    detector: Detector | None = None  # for the root's language
    detour: Iterator[Work] | None = None  # to be done before the next entry is taken
    detour_for: Entry | None = None
    new_root: Post | None = None  # until a step has reported it
    is_rescoring: bool = False  # likewise
    old_posts: int = 0  # at the start of its next run, as in a `Growth`
    has_expired: bool = False  # it once had a root, which has expired
    is_silent: bool = False  # its runs make no steps, since only where it stands at the end is news

    def keep(self, post_id: str, packed: bytes) -> None:
        self.known[post_id] = self.written[post_id] = packed

    def supersede(self, post_id: str, packed: bytes) -> None:
        """Like `keep`, but earlier steps can still quote what the post was."""
        if old := self.known.get(post_id):
            self.versions.setdefault(post_id, []).append((len(self.steps), old))
        self.keep(post_id, packed)

    def count(self, entries: Sequence[Entry], outcome: str) -> None:
        self.context.outcomes.count(entries, outcome)

    def count_new(self, posts: Sequence[Post]) -> None:
        self.context.outcomes.count(posts, "language" if self.state.root and not self.detector else APPLIED)

    def take_history(self, history: Mapping[str, bytes]) -> None:
        if len(history) != self.unread:
            raise Conflict(f"event {self.id!r} has changed")
        self.known.update(history)
        self.known.update(self.written)
        self.unread = 0

    def set_root(self, post: Post) -> None:
        state, detectors = self.state, self.context.catalogue.by_language
        language = self.context.languages.get(id(post)) or language_of(post, served=detectors)
        state.root, self.new_root = Root(post.id, post.created_at, post.author_id, language), post
        state.roots_seen += 1
        self.detector = detectors.get(language)

    def start_score(self) -> None:
        self.state.score = self.detector.model.new_score_state() if self.detector else None

    def runs(self, posts: Sequence[Post]) -> Iterator[Run]:
        """Each must be scored before the next is taken."""
        for at in range(0, len(posts), MAX_RUN_POSTS):
            if (root := self.state.root) and (score := self.state.score):
                yield Run(root, score, posts[at : at + MAX_RUN_POSTS], self.known)

    def report_standing(self, at: float, cause: Entry | None) -> None:
        state = self.state
        self.steps.append(Standing(state.root, state.score, state.posts, at, self.new_root, cause))
        self.new_root = None
