"""An event's final log-odds after each of its posts, which no store keeps."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rumorwatch.core.cases.alerts import rounded_confidence
from rumorwatch.core.cases.assessment import assess
from rumorwatch.core.engine.batch import score_batch
from rumorwatch.core.engine.leads import Growth
from rumorwatch.core.records.posts import Post
from rumorwatch.core.scoring.catalogue import Catalogue
from rumorwatch.core.state.event_state import STAND_IN
from rumorwatch.core.state.store import MemoryStore
from rumorwatch.core.state.stored_posts import REMOVED, unpack_post
from rumorwatch.worker.console.view.events import Timeline

_POINTS = 60


class Curve(NamedTuple):
    seconds: NDArray[np.float64]  # since the root
    log_odds: NDArray[np.float64]

    def timeline(self) -> Timeline:
        """Denser at the start, where the score moves most, and never without its peak."""
        places = np.geomspace(1, len(self.seconds), _POINTS).round().astype(int) - 1
        kept = sorted({*places.tolist(), int(self.log_odds.argmax())})
        return [(round(self.seconds[at]), rounded_confidence(self.log_odds[at])) for at in kept]


def posts_in_order(event_id: str, root_id: str, stored: Mapping[str, bytes]) -> list[Post]:
    """The root, and then the others by time."""
    posts = [unpack_post(event_id, id_, packed)[0] for id_, packed in stored.items() if packed != REMOVED]
    return sorted(posts, key=lambda post: (post.id not in (root_id, STAND_IN), post.created_at))


def curves_of(threads: Sequence[Sequence[Post]], catalogue: Catalogue) -> dict[str, Curve]:
    """Scores them again, each from `posts_in_order`. An event with no score has no curve."""
    roots = {posts[0].event_id: posts[0] for posts in threads if posts}
    scored = score_batch([post for posts in threads for post in posts], MemoryStore(), catalogue)
    curves = {}
    for lead in scored.leads:
        if steps := [step for step in lead.steps if isinstance(step, Growth)]:
            root = roots[lead.event_id]
            times = np.array([post.created_at for step in steps for post in step.run.posts])
            log_odds = [assess(step.scoring.detector, root.text, step.trajectory) for step in steps]
            curves[lead.event_id] = Curve(np.maximum(times - root.created_at, 0), np.concatenate(log_odds))
    return curves
