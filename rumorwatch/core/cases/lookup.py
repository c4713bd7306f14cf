"""Where a stored event stands by both stages, for whoever reads the stores and changes nothing."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rumorwatch.core.cases.alerts import Explanation
from rumorwatch.core.cases.assessment import assess, peak_of
from rumorwatch.core.cases.explanation import explain
from rumorwatch.core.scoring.catalogue import Catalogue, Detector
from rumorwatch.core.state.event_state import EventState, unpack_state
from rumorwatch.core.state.store import EventReader
from rumorwatch.core.state.stored_posts import REMOVED, unpack_post


class Final(NamedTuple):
    """An event's final log-odds."""

    now: float
    peak: float


def stored_states(store: EventReader, event_ids: Sequence[str]) -> dict[str, EventState]:
    """Of those events that the store holds."""
    found = zip(event_ids, store.read(dict.fromkeys(event_ids, ())), strict=True)
    return {event_id: unpack_state(stored.state) for event_id, stored in found if stored}


def root_texts(store: EventReader, states: Mapping[str, EventState]) -> dict[str, str]:
    asked = {event_id: [state.root.id] for event_id, state in states.items() if state.root}
    texts = {}
    for (event_id, [root_id]), stored in zip(asked.items(), store.read(asked), strict=True):
        if stored and (packed := stored.posts.get(root_id, REMOVED)) != REMOVED:
            texts[event_id] = unpack_post(event_id, root_id, packed)[0].text
    return texts


def stored_roots(store: EventReader, event_ids: Sequence[str]) -> dict[str, str]:
    """Their texts. Most roots have the id of their event, and then one read is enough."""
    asked = {event_id: (event_id,) for event_id in event_ids}
    texts, others = {}, {}
    for event_id, stored in zip(asked, store.read(asked), strict=True):
        if stored and (root := (state := unpack_state(stored.state)).root):
            if (packed := stored.posts.get(root.id)) is None:
                others[event_id] = state
            elif packed != REMOVED:
                texts[event_id] = unpack_post(event_id, root.id, packed)[0].text
    return texts | root_texts(store, others)


def detector_that_scored(catalogue: Catalogue, state: EventState) -> Detector | None:
    """Without it, only the score stage's part of the score can be given."""
    return (
        catalogue.detector_of(state.score.model, state.root.language) if state.score and state.root else None
    )


def final_scores(
    store: EventReader, catalogue: Catalogue, states: Mapping[str, EventState]
) -> dict[str, Final]:
    """Of those events that have a score."""
    finals = {}
    for event_id, text in root_texts(store, states).items():
        score, detector = states[event_id].score, detector_that_scored(catalogue, states[event_id])
        if score and detector:
            finals[event_id] = Final(
                float(assess(detector, text, score.sums)), peak_of(detector, text, score)
            )
        elif score:
            finals[event_id] = Final(score.log_odds, score.peak_log_odds)
    return finals


def explain_stored(
    store: EventReader, catalogue: Catalogue, event_id: str
) -> tuple[EventState, Explanation | None] | None:
    """None if the event is not stored. It has no explanation without a score."""
    post_ids: list[str] = []
    while True:  # a worker may change the evidence between two reads
        [stored] = store.read({event_id: post_ids})
        if not stored:
            return None
        state, posts = unpack_state(stored.state), stored.posts
        root, score = state.root, state.score
        if state.stale or not (root and score):
            return state, None
        if post_ids == (needed := [root.id, *score.quotable]):
            break
        post_ids = needed
    detector = detector_that_scored(catalogue, state)
    return state, explain(event_id, root, score, detector, lambda id_: unpack_post(event_id, id_, posts[id_]))
