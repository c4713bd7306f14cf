"""The second look at a pair of texts: how their words line up, and what that says."""

from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from rumorwatch.core.matching.encoder import Floats, Marks, fitted, unit
from rumorwatch.core.matching.reading import WORD_TYPE, Reading, Role
from rumorwatch.core.matching.sketches import Sketches, bulks_of, cosines_of
from rumorwatch.core.scoring.odds import to_confidence

_KINDRED, _SYNONYM, _SAME_NAME = 0.5, 0.62, 0.93  # cosines of two words' senses
_SPACELESS = ("zh", "ja")

Relation = Literal["same", "variant", "denies", "other"]


class _Side:
    """One text's words, each with its likeness to every word of the other."""

    def __init__(self, words: NDArray[Any], likeness: Floats) -> None:
        self.words, self.likeness = words, likeness
        self.best = likeness.max(axis=1, initial=0)
        self.weights = (words["rarity"].astype(np.float32) - 3).clip(0.1)

    def having(self, role: Role) -> Marks:
        marks: Marks = self.words["roles"] & role.value > 0
        return marks

    def figures(self) -> list[float]:
        total, lost, names = self.weights.sum() + 1e-3, self.weights * (1 - self.best), self.having(Role.NAME)
        found = self.weights * ((self.best - 0.3) / 0.5).clip(0, 1)
        return [
            self.weights @ self.best / total,
            found.sum() / total,
            self.weights @ (self.best == 1) / total,
            (found[~names].sum() + 0.5) / (self.weights[~names].sum() + 1),
            (self.weights - found)[names].sum() / total,
            np.log1p(found.sum()),
            np.log1p(found[~names].sum()),
            np.log1p((self.weights - found).sum()),
            lost.max(initial=0) / 8,
            np.log1p(total),
        ]


class Pair:
    def __init__(self, new: Reading, known: Reading) -> None:
        self._readings = new, known
        words, others = (np.frombuffer(each.words, WORD_TYPE) for each in self._readings)
        likeness = (unit(words["sense"]) @ unit(others["sense"]).T).clip(0, 0.99)
        if new.language in _SPACELESS and known.language in _SPACELESS:
            likeness **= 3  # rare characters are all somewhat alike to the encoder
        likeness[words["term"][:, None] == others["term"]] = 1
        self._new, self._known = _Side(words, likeness), _Side(others, likeness.T)

    @cached_property
    def is_translation(self) -> bool:
        """A short text's language is easily mistaken, so they must also share few words."""
        shared = max(np.mean(side.best == 1) if len(side.best) else 0 for side in (self._new, self._known))
        return self._readings[0].language != self._readings[1].language and bool(shared < 0.6)

    def figures(self) -> Floats:
        new, known = self._readings
        meaning = np.vecdot(*(unit(np.frombuffer(each.meaning, np.int8)) for each in self._readings))
        sides, cosines = (*self._known.figures(), *self._new.figures()), cosines_of(new.sketch, known.sketch)
        bulk = bulks_of(Sketches.of([new.sketch]))[0]
        wording = cosines[0] * bulk, np.log1p(self._in_order()), known.language in _SPACELESS
        return np.array([meaning, *sides, *cosines, *wording], np.float32)

    @cached_property
    def odds(self) -> float:
        """The log odds that they speak of one claim, whatever each says of it."""
        if not (len(self._new.words) and len(self._known.words)):
            return -20.0
        return judged(self.figures(), fitted("judges"), "translated" if self.is_translation else "direct")

    @property
    def similarity(self) -> float:
        return to_confidence(self.odds)

    def loses_substance(self) -> bool:
        """Much of what the known text says, names aside, is not in the new one."""
        return self._known.figures()[3] < (0.3 if self.is_translation else 0.5)

    def denies(self) -> bool:
        """The new text calls the claim false in words that are not the claim's own, or says its opposite."""
        return self.calls_false() or self._negates(self._new) != self._negates(self._known)

    def calls_false(self) -> bool:
        return self._calls_false(self._new, self._known)

    def replaces(self) -> bool:
        """The wording is the same, but a name, a time or a word that matters has another in its place."""
        new, known = self._new, self._known
        gained, lost = new.best < 1, self._unmatched(known) & ~known.having(Role.NUMBER | Role.DENIAL)
        kept, total = known.best == 1, known.weights.sum()
        if known.weights @ kept < 0.45 * total or self._in_order() < 0.35 * kept.sum():
            return False
        starts, ends = (
            lost[:, None] & gained & (known.words[side][:, None] == new.words[side])
            for side in ("before", "after")
        )
        # One word for one is plain to see. A run of words needs the rest to be nearly verbatim.
        replaced, least_kept = (starts & ends).any(axis=1), 0.75
        if not replaced.any() and starts.any() and ends.any():
            replaced, least_kept = (starts | ends).any(axis=1) | lost & known.having(Role.NAME), 0.9
        if known.weights @ (kept | replaced | known.having(Role.NUMBER)) < least_kept * total:
            return False
        is_weighty = known.weights @ replaced >= 0.1 * total
        return bool(is_weighty or (replaced & known.having(Role.NAME | Role.TIME)).any())

    def shares_in_common(self) -> list[float]:
        """How much of the new text is in the known one word for word, and how much of that in the new."""
        return [float(x.weights @ (x.best == 1) / (x.weights.sum() or 1)) for x in (self._new, self._known)]

    def alters(self) -> bool:
        """`replaces`, for a fact-checker's wording, from which any post differs by a word or two."""
        new, known = self.shares_in_common()
        is_copy = new >= 0.55 or known >= 0.85
        return self.replaces() and bool(is_copy or self.swaps(Role.NAME) or self.swaps(Role.TIME))

    def renames(self) -> bool:
        """It says all that the known text does, but of someone or somewhere else altogether."""
        return self.swaps(Role.NAME) == 1 and self._known.figures()[3] >= 0.8

    def is_denied(self) -> bool:
        """The known text is the debunk."""
        return self._calls_false(self._known, self._new) and not self._new.having(Role.DENIAL).any()

    def swaps(self, role: Role) -> float:
        """If each has a name, or a time, that the other lacks: the share of the known's that are lost."""
        gained, lost = (side.having(role) & self._unmatched(side) for side in (self._new, self._known))
        return float(lost.sum() / self._known.having(role).sum()) if gained.any() and lost.any() else 0.0

    def _in_order(self) -> int:
        """How many words are in both texts, and followed by the same word in both."""
        new, known = (
            x.words["term"].astype(np.int64) << 16 | x.words["after"] for x in (self._new, self._known)
        )
        return len(set(new.tolist()) & set(known.tolist()))

    def _unmatched(self, side: _Side) -> Marks:
        """One name is much like another, so it must be matched more closely than other words."""
        of_times, of_names = (0.85, _SYNONYM) if self.is_translation else (_SAME_NAME, _SAME_NAME)
        least = np.select([side.having(Role.TIME), side.having(Role.NAME)], [of_times, of_names], _KINDRED)
        unmatched: Marks = side.best < least
        return unmatched

    @staticmethod
    def _calls_false(side: _Side, other: _Side) -> bool:
        """A word that stands for one of the other's, as "hoax" may for "faked", is part of the claim."""
        stands_for = ((side.likeness >= _KINDRED) & (side.likeness >= other.best)).any(axis=1)
        return bool((side.having(Role.DENIAL) & ~stands_for).any())

    def _negates(self, side: _Side) -> bool:
        negated = side.having(Role.NEGATED)
        negated &= ~np.isin(side.words["term"], side.words["term"][~negated])
        return bool((side.best[negated] >= (0.4 if self.is_translation else _SYNONYM)).any())


def judged(figures: Floats, weights: dict[str, Floats], judge: str) -> float:
    hidden = np.tanh(figures @ weights[f"{judge}.inner"] + weights[f"{judge}.inner_bias"])
    return float((hidden @ weights[f"{judge}.outer"] + weights[f"{judge}.outer_bias"])[0])
