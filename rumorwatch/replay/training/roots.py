"""Roots as the screen and the reader learn from them: by their wording, their source and their kind."""

from collections import Counter
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from rumorwatch.core.errors import UserError
from rumorwatch.core.records.columns import Floats
from rumorwatch.core.scoring.wording import root_wording
from rumorwatch.core.text.language import language_of
from rumorwatch.replay.archive import Archive, Event, is_background
from rumorwatch.replay.claims import claim_names
from rumorwatch.replay.seen import fingerprint
from rumorwatch.replay.splits import draw

_VALIDATION_SHARE, _VALIDATION_SEED = 0.2, 1  # not the seed of the test splits
_LEAST_ROOTS = 5


class Kind(IntEnum):
    """In the order of the reader's outputs."""

    ORDINARY = 0  # from an archive with no labels
    REPORT = 1  # labelled as no rumour
    RUMOUR = 2


class RootText(NamedTuple):
    event: Event
    wording: str
    language: str
    source: str
    kind: Kind
    validates: bool  # it is kept out of training, to weigh the parts and choose the threshold


def root_texts(archives: Sequence[Archive]) -> list[RootText]:
    """Of every distinct root that has words and a rumour label or is background, but for test events.

    Where an archive does not say which events are for validation, a share of its claims is.
    """
    tested = {event.id for archive in archives for event in archive.events if event.split == "test"}
    roots: list[RootText] = []
    seen: set[tuple[str, Kind]] = set()
    for archive in archives:
        background = is_background(archive)
        events = [
            event
            for event in archive.events
            if (background or event.is_rumour is not None) and event.id not in tested
            if event.posts[0].parent_id is None
        ]
        if any(event.split for event in archive.events) or not events:
            validating = [event.split == "validation" for event in events]
        else:
            claims = list(map(fingerprint, events)) if background else claim_names(events)
            validating = [draw(claim, _VALIDATION_SEED) < _VALIDATION_SHARE for claim in claims]
        for event, validates in zip(events, validating, strict=True):
            kind = Kind.ORDINARY if background else Kind.RUMOUR if event.is_rumour else Kind.REPORT
            if (wording := root_wording(event.posts[0].text)) and (wording, kind) not in seen:
                seen.add((wording, kind))
                language, source = language_of(event.posts[0]), event.source or archive.name
                roots.append(RootText(event, wording, language, source, kind, validates))
    return roots


def language_codes(option: str | None) -> list[str] | None:
    return option.lower().replace(",", " ").split() if option else None


def require_both_sides(roots: Sequence[RootText]) -> None:
    counts = Counter((root.validates, root.kind == Kind.RUMOUR) for root in roots)
    kinds = Counter(root.kind for root in roots)
    if len(counts) < 4 or min(counts.values()) < _LEAST_ROOTS or not kinds[Kind.ORDINARY]:
        raise UserError(
            f"close reading needs ordinary traffic, and {_LEAST_ROOTS} roots of each label "
            f"to train on and as many to validate on; there are {kinds[Kind.RUMOUR]:,} rumours and "
            f"{kinds[Kind.ORDINARY]:,} ordinary roots in all, so add labelled archives or one with no labels"
        )


def are_rumours(roots: Sequence[RootText]) -> NDArray[np.bool_]:
    return np.array([root.kind == Kind.RUMOUR for root in roots], bool)


def source_weights(roots: Sequence[RootText]) -> Floats:
    """Rumours count as much as the rest, and a source as the square root of its size. The mean is 1."""
    sizes = Counter((root.source, root.language, root.kind) for root in roots)
    weights: Floats = np.array([sizes[root.source, root.language, root.kind] for root in roots]) ** -0.5
    sides = are_rumours(roots).astype(int)
    weights /= np.bincount(sides, weights)[sides]
    weights /= weights.mean()
    return weights


def fit_ngrams(
    matrix: sparse.csr_matrix, positive: NDArray[np.bool_], weights: Floats, strength: float = 1
) -> Floats:
    """A weight for each n-gram and then the bias, of a logistic regression."""
    classifier = LogisticRegression(
        C=strength, solver="liblinear", dual=True, tol=0.1, max_iter=200, random_state=0
    )
    classifier.fit(matrix, positive, weights)
    return np.append(classifier.coef_[0], classifier.intercept_)
