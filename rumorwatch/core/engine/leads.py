"""What the score stage hands to the cases stage: how each event of a batch has moved."""

from collections.abc import Mapping, Sequence

import msgspec
import numpy as np

from rumorwatch.core.records.posts import Entry, Post
from rumorwatch.core.scoring.accumulating import Scores, Trajectory, accumulate
from rumorwatch.core.scoring.catalogue import Detector
from rumorwatch.core.scoring.features import Run
from rumorwatch.core.state.event_state import Root
from rumorwatch.core.state.score_state import ScoreState


class Scoring(msgspec.Struct, eq=False):
    """One pass of a model over posts of many events. Each array has a row for each post."""

    detector: Detector
    event_ids: Sequence[str]
    scores: Scores
    trajectory: Trajectory


class Growth(msgspec.Struct, gc=False):
    """Posts that were added to an event's score, one after another."""

    run: Run
    scoring: Scoring
    start: int  # the row of the first post
    new_root: Post | None  # if the root is new, or has a new text
    cause: Entry | None  # what had the posts scored, if they are not new
    is_rescoring: bool  # it begins to score stored posts, so it is history to whoever has followed the event
    old_posts: int  # at the start of the run: they are no news, and are there only to restore the score state

    @property
    def trajectory(self) -> Trajectory:
        return self.scoring.trajectory[self.start : self.start + len(self.run.posts)]

    def score_after(self, posts: int) -> ScoreState:
        """Enough of the score state to explain it, as it was after so many of the posts."""
        starts = np.array([self.start])
        return accumulate([self.run.score], starts, starts + posts, self.scoring.scores)[0][0]


class Standing(msgspec.Struct, gc=False):
    """Where an event stands after anything but new posts, such as an edit or a deletion."""

    root: Root | None
    score: ScoreState | None
    posts: int
    at: float
    new_root: Post | None = None
    cause: Entry | None = None


Step = Growth | Standing


class Lead(msgspec.Struct, gc=False):
    event_id: str
    revision: int  # of the stored event before the batch; 0 if there was none
    steps: list[Step]
    posts: Mapping[str, bytes]  # stored posts by id, as far as the batch has read or written them
    # What a post was before each edit or deletion in the batch, and how many steps had been taken by then.
    versions: Mapping[str, list[tuple[int, bytes]]] = {}

    def post_at(self, step: int, post_id: str) -> bytes | None:
        """As it stood after that step. None if the batch did not read it."""
        for steps_before, packed in self.versions.get(post_id, ()):
            if step < steps_before:
                return packed
        return self.posts.get(post_id)
