"""How long Redis keeps things."""

from rumorwatch.core.state.store import Life
from rumorwatch.settings.values import duration_s
from rumorwatch.settings.worker import DEFAULT_STATE_TTL

DEFAULT_TTL_S = duration_s(DEFAULT_STATE_TTL)
_CASE_S = 30 * 86_400
RENEWALS_PER_TTL = 4


def lives_ms(ttl_s: float) -> dict[Life, int]:
    """Given how long a quiet event is kept. 0 is for ever."""
    return {Life.EVENT: round(ttl_s * 1000), Life.CASE: round(max(ttl_s, _CASE_S) * 1000), Life.LASTING: 0}


def post_note_ms(ttl_s: float) -> int:
    """A post's note must outlast its event, whose later posts renew the note only once in each period."""
    return round(ttl_s * 1000 * (1 + 2 / RENEWALS_PER_TTL))
