"""Scores a batch's events together, in rounds of one piece of work for each. Nearly all need one round."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from rumorwatch.core.engine.admission import next_work
from rumorwatch.core.engine.leads import Growth, Scoring
from rumorwatch.core.engine.open_event import MAX_RUN_POSTS, Need, OpenEvent
from rumorwatch.core.records.columns import rows_as_bytes
from rumorwatch.core.records.labels import Labels
from rumorwatch.core.records.posts import STANCES
from rumorwatch.core.scoring.accumulating import NO_STANCE, accumulate
from rumorwatch.core.scoring.catalogue import Detector
from rumorwatch.core.scoring.features import Run
from rumorwatch.core.scoring.model import Readings
from rumorwatch.core.state.store import EventReader
from rumorwatch.core.state.stored_posts import pack_posts, unpack_label

_STANCE_NAMES = np.array(STANCES, object)


def score_events(
    events: Sequence[OpenEvent], store: EventReader, on_progress: Callable[[], None]
) -> tuple[list[Labels], list[Scoring]]:
    """Returns the new stance labels, each event's in order, and what the events' steps point into."""
    labels: list[Labels] = []
    scorings: list[Scoring] = []
    while events:
        by_detector: defaultdict[Detector, tuple[list[OpenEvent], list[Run]]] = defaultdict(lambda: ([], []))
        wanting_history = []
        for event in events:
            if type(work := next_work(event)) is Run and event.detector:
                owners, runs = by_detector[event.detector]
                owners.append(event)
                runs.append(work)
            elif work is Need.HISTORY:
                wanting_history.append(event)
        if wanting_history:
            histories = store.read_all_posts([event.id for event in wanting_history])
            for event, history in zip(wanting_history, histories, strict=True):
                event.take_history(history)
        for detector, (owners, runs) in by_detector.items():
            for part in _bounded_parts(runs):
                readings = detector.model.read(runs[part])
                if detector.model.stance:
                    labels.append(_new_labels(detector.model.version, owners[part], readings))
                _keep_posts(owners[part], readings)
                scorings += _add_up(detector, owners[part], readings)
        events = [event for event in events if event.detour]
        on_progress()
    return labels, scorings


def _bounded_parts(runs: Sequence[Run]) -> list[slice]:
    """They bound the size of the model's arrays."""
    parts = (np.cumsum([len(run.posts) for run in runs]) - 1) // MAX_RUN_POSTS
    cuts = [0, *(np.flatnonzero(np.diff(parts)) + 1).tolist(), len(runs)]
    return list(map(slice, cuts, cuts[1:]))


def _new_labels(version: str, events: list[OpenEvent], readings: Readings) -> Labels:
    """A post that is scored again keeps the stance that it was given, until it is edited."""
    frame, stances, is_new = readings.frame, readings.scores.stances, [True] * len(readings.memories)
    starts, stops = frame.starts.tolist(), frame.stops.tolist()
    for run in [run for run, event in enumerate(events) if event.detour or event.old_posts]:
        for row in range(starts[run], stops[run]):
            packed = events[run].known[frame.posts.id[row]]
            if packed and (published := unpack_label(packed).stance) is not None:
                stances[row], is_new[row] = published, False
    names = _STANCE_NAMES[stances].tolist()
    labels = Labels(version, frame.posts.event_id, frame.posts.id, names, (~frame.is_root).tolist())
    return labels if all(is_new) else labels.only(is_new)


def _keep_posts(events: list[OpenEvent], readings: Readings) -> None:
    frame, scores, memories, _ = readings
    stances = np.where(scores.stances == NO_STANCE, None, scores.stances).tolist()  # type: ignore[call-overload]
    memories = memories.copy()
    for row in np.flatnonzero(frame.is_root).tolist():
        memories[row] = b""  # the score state has it
    packed_posts = pack_posts(frame.posts, stances, memories, rows_as_bytes(scores.pulls))
    for run, post_id, packed in zip(frame.run_of.tolist(), frame.posts.id, packed_posts, strict=True):
        event = events[run]
        event.known[post_id] = event.written[post_id] = packed


def _add_up(detector: Detector, events: list[OpenEvent], readings: Readings) -> list[Scoring]:
    """Gives each event its new score state and a step. Returns nothing if all were silent, to save memory."""
    frame, scores, _, moved_on = readings
    score_states, trajectory = accumulate(moved_on, frame.starts, frame.stops, scores)
    scoring = Scoring(detector, frame.posts.event_id, scores, trajectory)
    for event, run, score, start in zip(events, frame.runs, score_states, frame.starts.tolist(), strict=True):
        event.state.score = score
        if not event.is_silent:
            event.steps.append(
                Growth(
                    run, scoring, start, event.new_root, event.detour_for, event.is_rescoring, event.old_posts
                )
            )
            event.new_root, event.is_rescoring, event.old_posts = None, False, 0
    return [] if all(event.is_silent for event in events) else [scoring]
