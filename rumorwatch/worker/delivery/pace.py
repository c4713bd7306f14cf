"""How hard a receiver may be pressed."""

import random
import time
from collections.abc import Sequence

from rumorwatch.worker.delivery.sink import Unavailable, Undelivered

_OUTAGE_PAUSES_S = 0.5, 30.0  # the first and the last
_REFUSAL_PAUSES_S = 0.1, 1.0  # short, since the next message may be fine
_FREE_REFUSALS = 2


def back_off_s(failures: int, first_s: float, last_s: float) -> float:
    """It doubles with each failure. The jitter keeps retries from coming in waves."""
    return min(first_s * 2.0 ** min(failures - 1, 30), last_s) * random.uniform(1, 1.25)


class Pace:
    """It starts with one message at a time, and again after a round in which none arrived."""

    def __init__(self, most_at_once: int, gap_s: float) -> None:
        self.at_once = 1
        self.not_before = 0.0
        self.problem: str | None = None  # while the receiver is unavailable
        self._most_at_once, self._gap_s = most_at_once, gap_s
        self._outages = self._refusals = 0  # rounds in a row

    def follow(self, outcomes: Sequence[Undelivered | None]) -> None:
        """After a round of attempts, of which None stands for one that arrived."""
        if not outcomes:
            return
        pause_s, self.problem = 0.0, None
        if outages := [each for each in outcomes if isinstance(each, Unavailable)]:
            self.at_once, self._outages, self.problem = 1, self._outages + 1, str(outages[0])
            pause_s = max(back_off_s(self._outages, *_OUTAGE_PAUSES_S), *(each.wait_s for each in outages))
        elif None in outcomes:
            self.at_once, self._outages, self._refusals = min(self.at_once + 1, self._most_at_once), 0, 0
        else:
            self.at_once, self._outages, self._refusals = 1, 0, self._refusals + 1
            if self._refusals > _FREE_REFUSALS:
                pause_s = back_off_s(self._refusals - _FREE_REFUSALS, *_REFUSAL_PAUSES_S)
        self.not_before = time.monotonic() + max(pause_s, self._gap_s)
