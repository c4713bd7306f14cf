"""What the screen and the reader together make of a root's text."""

import hashlib
import math
from collections import OrderedDict
from typing import NamedTuple

import numpy as np

from rumorwatch.core.records.columns import Flags, Floats
from rumorwatch.core.records.posts import MAX_TEXT_CHARS
from rumorwatch.core.scoring.card import CloseReading
from rumorwatch.core.scoring.encoder import TextEncoder
from rumorwatch.core.scoring.features import Frame
from rumorwatch.core.scoring.reader import Reader
from rumorwatch.core.scoring.wording import root_wording
from rumorwatch.core.text.normalising import normalised
from rumorwatch.core.text.passages import passages

# In bytes of UTF-8, which tell the number of tokens about as well in every script.
_PASSAGE_BYTES = 260
_LONG_BYTES = 420  # a longer root is read in passages
_DILUTED_BYTES = 600  # and one this long is screened in passages too
_BEST_PASSAGES = 2  # by the screen; the first and the last are read too
_NO_CLAIM, _FULL_CLAIM = 0.1, 0.6  # the reader's chances of a claim, between which replies come to count
_MERE_TALK = 2.0  # what a root that claims nothing loses, in log-odds
_REMEMBERED_ROOTS = 50_000


class Claim(NamedTuple):
    log_odds: float
    strength: float  # how far the root makes a claim, from 0 to 1


_WORDLESS = Claim(-1.0, 1.0)  # a picture or a link may claim anything, so its replies decide


class CloseReader:
    def __init__(self, plan: CloseReading, encoder: TextEncoder, reader: Reader) -> None:
        self.plan, self._encoder, self._reader = plan, encoder, reader
        self._claims: OrderedDict[bytes, Claim] = OrderedDict()

    def screen(self, frame: Frame, root_terms: Floats) -> Flags:
        """For each run, whether it begins with a root that is worth reading. The screen is its term."""
        passed = np.zeros(len(frame.runs), bool)
        new = np.flatnonzero(frame.is_new)
        for run, row, term in zip(
            new.tolist(), frame.starts[new].tolist(), root_terms[new].tolist(), strict=True
        ):
            cut, text = (
                self.plan.screen_cuts.get(frame.runs[run].root.language, -math.inf),
                frame.posts.text[row],
            )
            if term >= cut:
                passed[run] = True
            elif len(text) > _DILUTED_BYTES // 4 and len(own := _passages_of(text, _DILUTED_BYTES)) > 1:
                passed[run] = self._screens(own).max() >= cut
        return passed

    def read(self, text: str) -> Claim:
        key = hashlib.blake2b(text.encode(errors="replace"), digest_size=16).digest()
        claim = self._claims[key] = self._claims.pop(key) if key in self._claims else self._read(text)
        if len(self._claims) > _REMEMBERED_ROOTS:
            self._claims.popitem(last=False)
        return claim

    def _read(self, text: str) -> Claim:
        """The claim of the passage that is most like a rumour."""
        plan = self.plan
        wordings = [
            each for each in map(root_wording, _passages_of(text, _LONG_BYTES)) if any(map(str.isalpha, each))
        ]
        if not wordings:
            return _WORDLESS
        screens, claims = self._screens(wordings), []
        for at in {0, len(wordings) - 1, *np.argsort(-screens, kind="stable")[:_BEST_PASSAGES].tolist()}:
            log_odds, chance = self._reader.read(wordings[at])
            log_odds = plan.reader_weight * log_odds + plan.screen_weight * float(screens[at]) + plan.offset
            strength = min(max((chance - _NO_CLAIM) / (_FULL_CLAIM - _NO_CLAIM), 0), 1)
            claims.append(Claim(log_odds - _MERE_TALK * (1 - strength), strength))
        # The columns before the screen's are what `train --from` has taught it.
        taught = float(self._encoder.encode([text])[0, : plan.screen_column].sum(dtype=np.float64))
        best = max(claims)
        return Claim(best.log_odds + taught, best.strength)

    def _screens(self, texts: list[str]) -> Floats:
        return (
            self._encoder.encode(texts)[:, self.plan.screen_column].astype(np.float64) + self.plan.screen_bias
        )


def _passages_of(text: str, whole_bytes: int) -> list[str]:
    if _size_of(text) <= whole_bytes:
        return [text]
    seen = normalised(text[:MAX_TEXT_CHARS])  # invisible characters must not change where it is cut
    size = _size_of(seen)
    return passages(seen, _PASSAGE_BYTES * len(seen) // size) if size > whole_bytes else [seen]


def _size_of(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))
