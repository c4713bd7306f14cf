"""`train --from`: teaches an existing model a team's labels without unlearning what it knows.

The model keeps every weight. Its text vectors gain one column: a logistic regression on the root's n-grams,
fitted to the model's own errors, that is added to the root's term. Unlabelled events hold it in place.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from scipy import optimize, sparse, special

from rumorwatch.core.errors import UserError
from rumorwatch.core.records.columns import Floats
from rumorwatch.core.scoring.catalogue import Catalogue
from rumorwatch.core.scoring.encoder import NgramEncoder, Tensors
from rumorwatch.core.scoring.model import Model
from rumorwatch.core.text.ngrams import hash_ngrams
from rumorwatch.replay.archive import Event
from rumorwatch.replay.claims import claim_names
from rumorwatch.replay.measuring.scoring import Result, score_to_the_end
from rumorwatch.replay.splits import draw
from rumorwatch.replay.training.grafting import with_columns

LEAST_LABELS = 10
_PENALTIES = (10.0, 3.0, 1.0, 0.3, 0.1, 0.03)
_FOLDS, _MOST_ANCHORS, _ANCHOR_WEIGHT = 5, 20_000, 0.25


class Tuned(NamedTuple):
    model: Model
    events: list[Event]  # the labelled ones that it learnt from
    errors_before: tuple[int, int]  # missed rumours, and false alarms
    errors_after: tuple[int, int]  # cross-validated by claim


def tune(base: Model, events: Sequence[Event], name: str, seed: int) -> Tuned | None:
    """None if the events have too few labels in the model's languages."""
    if not isinstance(base.encoder, NgramEncoder):
        raise UserError("a model of the paper profile cannot be tuned; give --from another, or leave it out")
    unlabelled = sorted(
        (each for each in events if each.is_rumour is None), key=lambda each: draw(each.id, seed)
    )
    chosen = [each for each in events if each.is_rumour is not None] + unlabelled[:_MOST_ANCHORS]
    results = [result for result in score_to_the_end(chosen, Catalogue([base], 1.0)) if result.model]
    labelled = [result.event for result in results if result.event.is_rumour is not None]
    if len(labelled) < LEAST_LABELS:
        return None

    tensors = _with_ngrams_of(base, [event.posts[0].text for event in labelled])
    problem = _Problem(NgramEncoder.from_tensors(tensors, base.encoder.vocabulary.link_hosts), results, base)
    folds = np.array([int(draw(claim, seed) * _FOLDS) for claim in claim_names(labelled)])
    trials = {penalty: problem.cross_validate(penalty, folds) for penalty in _PENALTIES}
    penalty = min(trials, key=lambda each: problem.loss_of(trials[each]))
    grown = with_columns(base, tensors, problem.fit(penalty, np.ones(len(labelled), bool)))
    model = grown.with_card(replace(grown.card, name=name, tuned_from=base.version, validation={}))
    return Tuned(model, labelled, problem.errors_of(0), problem.errors_of(trials[penalty]))


class _Problem:
    """The labelled events come first."""

    def __init__(self, encoder: NgramEncoder, results: Sequence[Result], base: Model) -> None:
        rows, weights, offsets = encoder.vocabulary.bags([result.event.posts[0].text for result in results])
        shape = len(results), len(encoder.vocabulary.idf)
        self._roots = sparse.csr_array((weights * (rows > 0), rows, offsets), shape, dtype=float)
        thresholds = np.clip([base.card.threshold_of(result.language) for result in results], 1e-6, 1 - 1e-6)
        # Measured from the threshold, since a verdict says on which side of it an event belongs.
        self._margins = np.array([result.peak_log_odds for result in results]) - special.logit(thresholds)
        self._truth = np.array(
            [result.event.is_rumour for result in results if result.event.is_rumour is not None]
        )

    def fit(self, penalty: float, used: NDArray[np.bool_]) -> Floats:
        count = len(self._truth)
        targets = np.concatenate([self._truth, special.expit(self._margins[count:])])
        weights = np.concatenate([used, np.full(len(targets) - count, _ANCHOR_WEIGHT)])
        present = np.unique(self._roots[np.flatnonzero(used)].indices)
        roots = self._roots[:, present]

        def loss(column: Floats) -> tuple[float, Floats]:
            margins = self._margins + roots @ column
            value = weights @ (np.logaddexp(0, margins) - targets * margins) + penalty / 2 * column @ column
            return value, roots.T @ (weights * (special.expit(margins) - targets)) + penalty * column

        column = np.zeros(self._roots.shape[1])
        if len(present):
            column[present] = optimize.minimize(loss, column[present], jac=True, method="L-BFGS-B").x
        return column

    def cross_validate(self, penalty: float, folds: NDArray[np.int64]) -> Floats:
        """What is added to each labelled event's score by a column that never saw its claim."""
        shifts = np.zeros(len(folds))
        for fold in np.unique(folds):
            held = np.flatnonzero(folds == fold)
            shifts[held] = self._roots[held] @ self.fit(penalty, folds != fold)
        return shifts

    def loss_of(self, shifts: Floats) -> float:
        margins = self._margins[: len(self._truth)] + shifts
        return float((np.logaddexp(0, margins) - self._truth * margins).sum())

    def errors_of(self, shifts: Floats | float) -> tuple[int, int]:
        alerted = self._margins[: len(self._truth)] + shifts >= 0
        return int((self._truth & ~alerted).sum()), int((alerted & ~self._truth).sum())


def _with_ngrams_of(base: Model, texts: Sequence[str]) -> Tensors:
    """The encoder's tensors, with a row for each new n-gram that is a copy of the row for unknown ones."""
    assert isinstance(base.encoder, NgramEncoder)
    known, tensors = base.encoder.vocabulary, base.encoder.tensors()
    new = np.setdiff1d(hash_ngrams(texts, known.link_hosts).buckets, known.buckets)
    rows = np.pad(np.arange(len(known.idf)), (0, len(new)))
    return {
        "buckets": np.concatenate([tensors["buckets"], new]),
        "idf": tensors["idf"][rows],
        "table": tensors["table"][rows],
    }
