"""The second look at a post and a known claim: whether the post speaks of it, and what it says of it."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np
from msgspec.structs import replace

from rumorwatch.core.matching.cross_encoder import CrossOdds, cross_odds
from rumorwatch.core.matching.encoder import Floats, fitted
from rumorwatch.core.matching.pairs import Pair, Relation, judged
from rumorwatch.core.matching.reading import Reading, Role, is_english, read
from rumorwatch.core.matching.sketches import sketches_of
from rumorwatch.core.scoring.odds import to_confidence

# All in log odds, and chosen on validation posts so that about one ordinary post in a thousand matches.
_ENGLISH_OFFSET, _OTHER_OFFSET = 1.7, -0.7
_DOUBT_WEIGHT, _PAIR_WEIGHT = 0.5, 0.7
_HOPELESS = -1.5  # lining up the words hardly ever lifts a pair from here to a match
_SURE = 5.5
_NO_NEGATION, _NO_DENIAL = -1.3, -5.0  # the cross-encoder overrules a negation more readily than the tagger
_NO_VARIANT = 4.0  # it has learnt that another name makes another claim, and can tell a synonym from one


@lru_cache(2048)
def reading_of(statement: str, wording: str) -> Reading:
    """Of a claim: its statement is read, and its wording, which adds the title, is sketched."""
    return replace(read(statement), sketch=sketches_of([wording]).apart()[0])


class Look:
    """Each answer is worked out when it is first asked for, as most pairs need only the cheapest."""

    def __init__(self, passage: str, statement: str, wording: str, gate_odds: float, doubt: float) -> None:
        self._passage, self._statement, self._wording = passage, statement, wording
        self._gate, self._doubt = gate_odds, doubt

    @cached_property
    def _cross(self) -> CrossOdds | None:
        is_read = is_english(self._passage) and is_english(self._wording)
        return cross_odds(self._passage, self._wording) if is_read else None

    @cached_property
    def pair(self) -> Pair:
        return Pair(read(self._passage), reading_of(self._statement, self._wording))

    def figures(self) -> Floats:
        return np.append(self.pair.figures(), np.float32(self._gate))

    @cached_property
    def first_odds(self) -> float:
        """The log odds that the post speaks of the claim, by the first transformer to read them."""
        if self._cross:
            return self._cross.about - _DOUBT_WEIGHT * self._doubt + _ENGLISH_OFFSET
        if self.pair.is_translation:
            return self.pair.odds
        return judged(self.figures(), fitted("known_judge"), "known") + _OTHER_OFFSET

    @property
    def is_hopeless(self) -> bool:
        return self.first_odds < _HOPELESS

    @property
    def is_sure(self) -> bool:
        return self._cross is not None and self.first_odds >= _SURE

    @cached_property
    def similarity(self) -> float:
        """From 0 to 1. The judge of two roots has a say too, being warier of a shared topic."""
        is_judged_once = not self._cross and self.pair.is_translation
        return to_confidence(self.first_odds + (0 if is_judged_once else _PAIR_WEIGHT * self.pair.odds))

    def relation(self, passages: Sequence[str]) -> Relation:
        """Given that they are similar enough. `passages` are all of the post's."""
        known = reading_of(self._statement, self._wording)
        # A long debunk gives its verdict at one end.
        ends = (Pair(read(each), known) for each in {passages[0], passages[-1]} - {self._passage})
        if self._denies() or any(each.calls_false() for each in ends):
            return "denies"
        return "variant" if self._is_variant() else "same"

    def _is_variant(self) -> bool:
        pair = self.pair
        if not (pair.alters() or pair.renames()):
            return False
        # It can overlook a date, or one changed word in a copy.
        is_blind = pair.swaps(Role.TIME) > 0 or min(pair.shares_in_common()) >= 0.6
        return is_blind or not (self._cross and self._cross.about >= _NO_VARIANT)

    def _denies(self) -> bool:
        least = _NO_DENIAL if self.pair.calls_false() else _NO_NEGATION
        return self.pair.denies() and not (self._cross and self._cross.denial < least)
