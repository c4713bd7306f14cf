"""The two ways to put a model to the test: as it stands, or trained afresh on each part of a split."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from rumorwatch.core.scoring.catalogue import Catalogue
from rumorwatch.replay.archive import Archive, Event
from rumorwatch.replay.claims import claim_names
from rumorwatch.replay.measuring.scoring import Result, score_events
from rumorwatch.replay.progress import with_progress
from rumorwatch.replay.seen import fingerprint, seen_claims
from rumorwatch.replay.splits import Part, draw, part_by, split_events
from rumorwatch.replay.training.corpus import FOLDS, build_corpus
from rumorwatch.replay.training.recipe import Recipe
from rumorwatch.replay.training.trainer import train_model
from rumorwatch.settings.models import SPLITS

_LEAST_UNSEEN_SHARE = 0.02  # fewer are stragglers, not a sample of the archive


@dataclass(slots=True)
class Trial:
    description: str
    parts: list[Part]  # for the baselines to train and test on
    runs: list[list[Result]]  # for each seed, the results of the parts' test events, end to end
    seen_in_training: int = 0  # of those events


def try_finished(events: list[Event], split: str | None, catalogue: Catalogue, seen: set[str]) -> Trial:
    """Tests on events that the model never saw. Only if there are too few does it test on the others."""
    split = split or _default_split(events)
    # Only a split by claim keeps copies from the model, so only there does a copy count as seen.
    was_seen = seen_claims(events, seen) if split == "claim" else [fingerprint(e) in seen for e in events]
    if split != "claim":
        description, parts = SPLITS[split], split_events(events, split)
    elif 1 - _LEAST_UNSEEN_SHARE >= sum(was_seen) / len(events) >= 0.5:
        description, parts = "the claims", [part_by(events, [not each for each in was_seen])]
    else:
        description, parts = "all claims", _claim_folds(events)

    seen_ids = {event.id for event, each in zip(events, was_seen, strict=True) if each}
    tested = [event for part in parts for event in part.test]
    overlap = sum(event.id in seen_ids for event in tested)
    if overlap <= (1 - _LEAST_UNSEEN_SHARE) * len(tested):
        parts = [Part(train, [event for event in test if event.id not in seen_ids]) for train, test in parts]
        description, overlap = f"{description}, less any that training saw", 0
    parts = [part for part in parts if part.test]
    return Trial(
        description, parts, [score_events([e for part in parts for e in part.test], catalogue)], overlap
    )


def try_afresh(
    archive: Archive,
    ordinary: set[str],
    split: str | None,
    recipes: Sequence[Recipe],
    threshold: float | None,
) -> Trial:
    """A model for each recipe and each part. Its threshold too comes from the training side alone.

    The events whose ids are in `ordinary` are tested as non-rumours, and trained on as background.
    """
    split = split or _default_split(archive.events)
    parts = split_events(archive.events, split)
    runs: list[list[Result]] = [[] for _ in recipes]
    for train, test in with_progress(parts, "Training for each part of the split"):
        train = [replace(event, split=None) for event in train]
        labelled = replace(archive, events=[event for event in train if event.id not in ordinary])
        background = [replace(event, is_rumour=None) for event in train if event.id in ordinary]
        corpus = build_corpus([labelled, Archive(archive.name, background)], 0, 0)
        for recipe, run in zip(recipes, runs, strict=True):
            run += score_events(test, Catalogue([train_model(corpus, recipe, measure=False)], threshold))
    return Trial(SPLITS[split], parts, runs)


def _default_split(events: list[Event]) -> str:
    return "published" if any(event.split == "test" for event in events) else "claim"


def _claim_folds(events: list[Event]) -> list[Part]:
    """So that a baseline can be tested on every event."""
    folds = [int(draw(name) * FOLDS) for name in claim_names(events)]
    return [part_by(events, [fold == tested for fold in folds]) for tested in sorted(set(folds))]
