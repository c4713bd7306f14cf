"""Linear classifiers over n-grams. Each gives one column of the encoder's table."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from rumorwatch.core.records.columns import Floats


@dataclass(slots=True)
class Samples:
    matrix: Any  # a TF-IDF row for each sample, or that times `basis`
    positive: NDArray[np.bool_]
    folds: NDArray[np.int64]
    weights: Floats
    basis: sparse.csr_matrix | None = None

    def without(self, fold: int | None) -> "Samples":
        rows = np.flatnonzero(self.folds != fold)
        return Samples(
            self.matrix[rows], self.positive[rows], self.folds[rows], self.weights[rows], self.basis
        )

    def within(self, basis: sparse.csr_matrix) -> "Samples":
        """`basis` has a vector for each n-gram."""
        matrix = self.matrix @ basis
        return replace(
            self, matrix=matrix if basis.shape[0] == basis.shape[1] else matrix.toarray(), basis=basis
        )


@dataclass(slots=True)
class Probe:
    samples: Samples
    strength: float  # the inverse of the L2 penalty
    contrast: bool = False  # first scale each n-gram by its naive Bayes log-ratio

    def fit(self, without_fold: int | None, seed: int) -> Floats:
        """A weight for each n-gram."""
        samples = self.samples.without(without_fold)
        if self.contrast:
            samples = samples.within(sparse.diags(_log_ratios(samples), format="csr"))
        weights = np.zeros(samples.matrix.shape[1])
        if samples.positive.any() and not samples.positive.all():
            classifier = LogisticRegression(C=self.strength, max_iter=50)
            if sparse.issparse(samples.matrix):
                classifier.set_params(solver="liblinear", dual=True, tol=0.1, max_iter=100, random_state=seed)
            with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
                weights = classifier.fit(samples.matrix, samples.positive, samples.weights).coef_[0]
        return weights if samples.basis is None else samples.basis @ weights


def _log_ratios(samples: Samples) -> Floats:
    present = samples.matrix.sign().T
    inside, outside = (
        present @ (samples.weights * side) + 1 for side in (samples.positive, ~samples.positive)
    )
    ratios: Floats = np.log(inside / inside.sum()) - np.log(outside / outside.sum())
    return ratios


def balancing_weights(labels: NDArray[np.bool_]) -> Floats:
    """Weights that average 1 and make both labels count alike."""
    weights: Floats = 1 / np.bincount(labels)[labels.astype(int)]
    weights /= weights.mean()
    return weights
