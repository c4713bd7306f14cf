"""Decides, from sketches alone, which pairs are worth a transformer's time."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from rumorwatch.core.matching.encoder import TAUGHT_LANGUAGES, Floats, Marks, fitted
from rumorwatch.core.matching.reading import language_in

_LEAST_BULK = 0.4  # two or three telling words
_CLEAR_MARGIN = 3.0  # log odds


class Overlaps(NamedTuple):
    """What pairs of a post's sketch and a claim's have in common. Each field has an entry for each pair."""

    by_terms: Floats
    by_vector: Floats
    post_bulks: Floats
    claim_bulks: Floats

    def figures(self) -> Floats:
        terms, vector, post, claim = self
        return np.stack([*self, terms * post, terms * claim, terms * post * claim, vector * post], axis=-1)

    def odds(self) -> Floats:
        """The log odds that each post speaks of its claim, among some 14,000."""
        gate = fitted("gate")
        odds: Floats = (self.figures() * gate["weights"]).sum(axis=-1) + gate["bias"][0]
        return odds


def closeness(by_terms: Any, by_vector: Any) -> Any:
    """Of two cosines, or two arrays of them."""
    return by_terms + 0.5 * by_vector


@lru_cache(16)
def _least_odds(crowd: int) -> float:
    """To pass the gate. The larger the `crowd` of claims, the closer one of them comes by chance."""
    return float(np.interp(np.log10(crowd), [1, 2, 3.15, 4.15, 5.5], [-8, -5.2, -4.6, -3.0, -1.8]))


def doubt_of(odds: float, crowd: int) -> float:
    """How far a pair is from clearing the gate well. Higher odds prove nothing: near misses have them."""
    return max(min(_least_odds(crowd) + _CLEAR_MARGIN, 0) - odds, 0)


def are_alike(overlaps: Overlaps, crowd: int) -> Marks:
    """By the gate."""
    return _unless_slight(overlaps, overlaps.odds() >= _least_odds(crowd))


def may_be_copies(overlaps: Overlaps, crowd: int, slack: float = 0) -> Marks:
    """More lenient than the gate, above all with translations, which are close by their vectors alone."""
    by_terms, by_vector, bulks, _ = overlaps
    is_close = closeness(by_terms * bulks, by_vector) >= 0.13 + 0.031 * np.log(crowd)
    is_translation = by_vector - by_terms >= 0.2 + 0.04 * np.log(crowd) - slack
    return _unless_slight(overlaps, is_close | is_translation)


def may_be_asserted(overlaps: Overlaps, crowd: int) -> Marks:
    """For known claims. Among few of them, a translation that is far off can be afforded a look."""
    slack = float(np.interp(np.log10(crowd + 1), [1, 3.5], [0.1, 0]))
    return are_alike(overlaps, crowd) | may_be_copies(overlaps, crowd, slack)


def may_be_translation(passage: str, claim_languages: Iterable[str]) -> bool:
    """Only such a pair is read although the gate would stop it."""
    language = language_in(passage)
    return language in TAUGHT_LANGUAGES and any(
        other != language and other in TAUGHT_LANGUAGES for other in claim_languages
    )


def _unless_slight(overlaps: Overlaps, passed: Marks) -> Marks:
    """A post that says very little passes only if it has the claim's very words."""
    kept: Marks = passed & (overlaps.post_bulks >= _LEAST_BULK) | (overlaps.by_terms > 0.9)
    return kept
