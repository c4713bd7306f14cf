"""Chooses the events to train on, and deals them into folds that keep claims and stories together."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from msgspec.structs import replace as replace_fields
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold

from rumorwatch.core.errors import UserError
from rumorwatch.core.scoring.card import Source
from rumorwatch.core.text.language import language_of
from rumorwatch.replay.archive import Archive, Event, has_labels, is_background
from rumorwatch.replay.claims import claim_names
from rumorwatch.replay.splits import draw

FOLDS = 5
_MOST_BACKGROUND = 50_000
_LANGUAGE_SHARE = 0.02  # rarer languages are stray posts, or slips of the language detector


@dataclass(slots=True)
class Corpus:
    events: list[Event]
    folds: NDArray[np.int64]
    by_story: bool  # whether the folds part stories, and not just claims
    independent_cases: int  # the stories, or else claims, with a rumour label; 0 if only stance is taught
    positive_label: str
    languages: list[str]
    sources: list[Source]
    background: list[Event]  # ordinary traffic in these languages, from the archives that have no labels


def build_corpus(archives: Sequence[Archive], hold_out: float, seed: int) -> Corpus:
    """An event that any archive marks as test data is left out of all of them."""
    held_out = {event.id for archive in archives for event in archive.events if event.split == "test"}
    merged: dict[str, Event] = {}
    for event in (event for archive in archives for event in archive.events):
        if event.posts[0].parent_id is None and has_labels(event):
            merged[event.id] = _merge(merged[event.id], event) if event.id in merged else event
    events = list(merged.values())
    _require_labels(events)

    claim_of = dict(zip((event.id for event in events), claim_names(events), strict=True))
    held_out |= {event.id for event in events if draw(claim_of[event.id], seed) < hold_out}
    events = [event for event in events if event.id not in held_out]
    _require_labels(events)

    by_story = len({event.story for event in events if event.story}) >= FOLDS
    groups = [f"story {e.story}" if by_story and e.story else f"claim {claim_of[e.id]}" for e in events]
    languages = main_languages([language_of(event.posts[0]) for event in events])
    ordinary = (
        event
        for archive in filter(is_background, archives)
        for event in archive.events
        if event.posts[0].parent_id is None and event.id not in held_out and event.id not in merged
    )
    by_id = {event.id: event for event in ordinary if language_of(event.posts[0]) in languages}
    background = [by_id[each] for each in sorted(by_id, key=draw)[:_MOST_BACKGROUND]]
    used = {event.id for event in (*events, *background)}
    return Corpus(
        events,
        _deal(events, groups),
        by_story,
        len({group for group, event in zip(groups, events, strict=True) if event.is_rumour is not None}),
        "; or ".join(dict.fromkeys(archive.rumour_means for archive in archives if archive.rumour_means)),
        languages,
        [describe_source(archive, used, held_out) for archive in archives],
        background,
    )


def main_languages(codes: Sequence[str]) -> list[str]:
    return sorted(code for code, count in Counter(codes).items() if count >= _LANGUAGE_SHARE * len(codes))


def _merge(first: Event, second: Event) -> Event:
    """One thread from two archives, such as PHEME's rumour label and RumourEval's stances."""
    if first.posts[0].id != second.posts[0].id or {first.is_rumour, second.is_rumour} == {True, False}:
        raise UserError(
            f"two archives disagree on the root or label of event {first.id!r}; correct or drop one"
        )
    follows = {post.id: post.follows for post in second.posts if post.follows}
    root, *own = (
        replace_fields(post, follows=post.follows or follows.get(post.id, ())) for post in first.posts
    )
    replies = {post.id: post for post in [*second.posts[1:], *own]}
    return replace(
        first,
        posts=[root, *sorted(replies.values(), key=lambda post: post.created_at)],
        is_rumour=second.is_rumour if first.is_rumour is None else first.is_rumour,
        stances=second.stances | first.stances,
        crawled=second.crawled | first.crawled,
        retweeters=first.retweeters | second.retweeters,
    )


def _require_labels(events: Sequence[Event]) -> None:
    labels = Counter(event.is_rumour for event in events)
    only_stances = labels[None] == len(events) >= FOLDS
    if min(labels[True], labels[False]) < FOLDS and not only_stances:
        raise UserError(
            f"training needs {FOLDS} rumours and {FOLDS} non-rumours or more, and has {labels[True]} and "
            f'{labels[False]}; add an archive whose events have a "label", such as PHEME or CED'
        )


def _deal(events: Sequence[Event], groups: list[str]) -> NDArray[np.int64]:
    """Every fold must be missable: the others must still hold both labels."""
    folds = np.zeros(len(events), np.int64)
    if (count := min(FOLDS, len(set(groups)))) > 1:
        for fold, (_, members) in enumerate(GroupKFold(count).split(groups, groups=groups)):
            folds[members] = fold
    for name, members in (
        ("rumours", [event.is_rumour is True for event in events]),
        ("non-rumours", [event.is_rumour is False for event in events]),
        ("events", [True] * len(events)),
    ):
        if len(set(folds[members])) == 1:
            raise UserError(
                f"the {name} are all near-copies of one claim, or of one story, so nothing is left to "
                "validate on; add events with other roots"
            )
    return folds


def describe_source(archive: Archive, used: set[str], held_out: set[str]) -> Source:
    events = [event for event in archive.events if event.id in used]
    return Source(
        name=archive.name,
        events=len(events),
        posts=sum(len(event.posts) for event in events),
        rumour_labels=sum(event.is_rumour is not None for event in events),
        stance_labels=sum(len(event.stances) for event in events),
        events_held_out=sum(event.id in held_out for event in archive.events),
    )
