"""Intervals for the figures, by drawing claims with replacement. Copies of a claim are no separate trials."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from rumorwatch.core.records.columns import Floats
from rumorwatch.replay.claims import claim_names
from rumorwatch.replay.measuring.figures import Figures, mean_over_runs, weighted_figures
from rumorwatch.replay.measuring.scoring import Result

_DRAWS = 1000
_MAX_CELLS = 4_000_000  # of one block of weights

Runs = Sequence[Sequence[Result]]  # the same events, in one order, by the model of each seed


class Bootstrap:
    """Every `sample` of one instance uses the same draws, so that two models can be compared pair by pair."""

    def __init__(self, results: Sequence[Result]) -> None:
        numbers: dict[str, int] = {}
        names = claim_names([result.event for result in results])
        self._claims = np.array([numbers.setdefault(name, len(numbers)) for name in names])

    def sample(self, runs: Runs, base_rate: float | None) -> Figures:
        """Each figure's mean over the runs: first as measured, then in every draw."""
        claims, rng = self._claims.max() + 1, np.random.default_rng(0)
        draws = np.ones((1, claims))
        blocks: defaultdict[str, list[Floats]] = defaultdict(list)
        left = _DRAWS
        while len(draws):
            weights = draws[:, self._claims]
            for name, mean in mean_over_runs(
                [weighted_figures(run, weights, base_rate) for run in runs]
            ).items():
                blocks[name].append(mean)
            count = min(left, max(_MAX_CELLS // len(self._claims), 1))
            draws = rng.multinomial(claims, np.full(claims, 1 / claims), count).astype(float)
            left -= count
        return {name: np.concatenate(own) for name, own in blocks.items() if np.isfinite(own[0][0])}


def measured(samples: Figures) -> dict[str, float]:
    return {name: round(float(of[0]), 4) for name, of in samples.items()}


def intervals(samples: Figures) -> dict[str, list[float]]:
    """The middle 95% of the draws."""
    return {name: np.nanquantile(of[1:], [0.025, 0.975]).round(4).tolist() for name, of in samples.items()}
