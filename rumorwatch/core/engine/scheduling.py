"""Scores a batch's events together, in waves of one step for each. Nearly every event has just one."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np

from rumorwatch.core.engine.admission import next_step
from rumorwatch.core.engine.open_event import MAX_RUN_POSTS, Need, OpenEvent
from rumorwatch.core.records.columns import rows_as_bytes
from rumorwatch.core.records.labels import Labels
from rumorwatch.core.records.posts import STANCES
from rumorwatch.core.scoring.accumulating import NO_STANCE, fold
from rumorwatch.core.scoring.features import Run
from rumorwatch.core.scoring.model import Model, Readings
from rumorwatch.core.state.store import EventReader
from rumorwatch.core.state.stored_posts import pack_posts, unpack_label

_STANCE_NAMES = np.array(STANCES, object)


def score_events(
    events: Sequence[OpenEvent], store: EventReader, on_progress: Callable[[], None]
) -> list[Labels]:
    """Returns the new stance labels, each event's in order."""
    labels: list[Labels] = []
    while events:
        work: defaultdict[Model, tuple[list[OpenEvent], list[Run]]] = defaultdict(lambda: ([], []))
        wanting_history = []
        for event in events:
            if type(step := next_step(event)) is Run and event.detector:
                owners, runs = work[event.detector.model]
                owners.append(event)
                runs.append(step)
            elif step is Need.HISTORY:
                wanting_history.append(event)
        if wanting_history:
            histories = store.read_all_posts([event.id for event in wanting_history])
            for event, history in zip(wanting_history, histories, strict=True):
                event.take_history(history)
        for model, (owners, runs) in work.items():
            for part in _bounded_parts(runs):
                readings = model.read(runs[part])
                if model.stance:
                    labels.append(_new_labels(model.version, owners[part], readings))
                _keep_posts(owners[part], readings)
                _fold_and_tell(owners[part], readings)
        events = [event for event in events if event.detour]
        on_progress()
    return labels


def _bounded_parts(runs: Sequence[Run]) -> list[slice]:
    """They bound the size of the model's arrays."""
    parts = (np.cumsum([len(run.posts) for run in runs]) - 1) // MAX_RUN_POSTS
    cuts = [0, *(np.flatnonzero(np.diff(parts)) + 1).tolist(), len(runs)]
    return list(map(slice, cuts, cuts[1:]))


def _new_labels(version: str, events: list[OpenEvent], readings: Readings) -> Labels:
    """A post that is scored again keeps the stance that it was given, until it is edited."""
    frame, stances, is_new = readings.frame, readings.scores.stances, [True] * len(readings.memories)
    for run in [run for run, event in enumerate(events) if event.detour]:
        for row in range(frame.starts[run], frame.stops[run]):
            packed = events[run].known[frame.posts.id[row]]
            if packed and (published := unpack_label(packed).stance) is not None:
                stances[row], is_new[row] = published, False
    names = _STANCE_NAMES[stances].tolist()
    labels = Labels(version, frame.posts.event_id, frame.posts.id, names, (~frame.is_root).tolist())
    return labels if all(is_new) else labels.only(is_new)


def _keep_posts(events: list[OpenEvent], readings: Readings) -> None:
    frame, scores, memories = readings
    stances = np.where(scores.stances == NO_STANCE, None, scores.stances).tolist()  # type: ignore[call-overload]
    packed_posts = pack_posts(frame.posts, stances, memories, rows_as_bytes(scores.pulls))
    for run, post_id, packed in zip(frame.run_of.tolist(), frame.posts.id, packed_posts, strict=True):
        event = events[run]
        event.known[post_id] = event.written[post_id] = packed


def _fold_and_tell(events: list[OpenEvent], readings: Readings) -> None:
    """An event stops at a post that is news, has its alert drafted, and goes on in the next round."""
    frame, scores, _ = readings
    runs, starts, stops = frame.runs, frame.starts, frame.stops
    while events:
        quiet = np.fromiter(chain.from_iterable(map(OpenEvent.quiet_range, events)), float).reshape(-1, 3)
        reached, is_news = fold([run.score for run in runs], starts, stops, quiet, scores, frame.posts.id)
        for at in np.flatnonzero(is_news).tolist():
            post = runs[at].posts[reached[at] - 1 - stops[at]]
            events[at].tell(runs[at].root, post.created_at, post)
        left = np.flatnonzero(reached < stops).tolist()
        events, runs = [events[at] for at in left], [runs[at] for at in left]
        starts, stops = reached[left], stops[left]
