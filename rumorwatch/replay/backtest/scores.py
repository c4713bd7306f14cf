"""Where an event stands, as a line of `--scores` and as the library gives it."""

import msgspec

from rumorwatch.core.cases.alerts import rounded_confidence
from rumorwatch.core.session import Result


class Score(msgspec.Struct, frozen=True, gc=False):
    """The confidences and the model are None for an event with no root, or no model for its language."""

    event_id: str
    confidence: float | None
    peak_confidence: float | None
    posts: int
    model: str | None


def score_of(result: Result) -> Score:
    event_id, state, final = result
    now, peak = map(rounded_confidence, (final.now, final.peak)) if final else (None, None)
    return Score(event_id, now, peak, state.posts, state.score.model if state.score else None)
