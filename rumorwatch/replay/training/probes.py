"""Linear classifiers over n-grams. Each gives one column of the encoder's table."""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from rumorwatch.core.features import Floats


@dataclass(slots=True)
class Samples:
    matrix: sparse.csr_matrix  # a TF-IDF row for each sample
    positive: NDArray[np.bool_]
    folds: NDArray[np.int64]
    weights: Floats

    def without(self, fold: int | None) -> "Samples":
        rows = np.flatnonzero(self.folds != fold)
        return Samples(self.matrix[rows], self.positive[rows], self.folds[rows], self.weights[rows])


@dataclass(slots=True)
class Probe:
    samples: Samples
    strength: float  # the inverse of the L2 penalty
    contrast: bool = False  # first scale each n-gram by its naive Bayes log-ratio
    basis: sparse.csr_matrix | None = None  # classify in this space, of a vector for each n-gram

    def fit(self, without_fold: int | None, seed: int) -> Floats:
        """A weight for each n-gram."""
        samples = self.samples.without(without_fold)
        matrix, positive = samples.matrix, samples.positive
        if positive.all() or not positive.any():
            return np.zeros(matrix.shape[1])
        basis = sparse.identity(matrix.shape[1]) if self.basis is None else self.basis
        if self.contrast:
            inside, outside = (
                matrix.sign().T @ (samples.weights * side) + 1 for side in (positive, ~positive)
            )
            basis = sparse.diags(np.log(inside / inside.sum()) - np.log(outside / outside.sum()))
        classifier = LogisticRegression(
            C=self.strength, solver="liblinear", dual=True, tol=0.01, random_state=seed
        )
        with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
            classifier.fit(matrix @ basis, positive, samples.weights)
        weights: Floats = basis @ classifier.coef_[0]
        return weights


def balancing_weights(labels: NDArray[np.bool_]) -> Floats:
    """Weights that average 1 and make both labels count alike."""
    weights: Floats = 1 / np.bincount(labels)[labels.astype(int)]
    weights /= weights.mean()
    return weights
