"""The version of the state's format, which Redis holds under the key `format`."""

from rumorwatch.core.errors import UserError
from rumorwatch.core.state.event_state import STATE_FORMAT
from rumorwatch.worker.redis.link import RedisLink

RELEASED_FORMAT = "3"
MIGRATING = "3-to-4"  # the release refuses it, like any format that it does not know


class Unmigrated(UserError):
    """Redis holds the state of the last release, which a worker has yet to migrate."""


def check_format(link: RedisLink) -> bool:
    """Whether Redis holds any state. Raises `UserError` unless that is in today's format."""
    if not (stored := link.client.get(link.prefix + "format")):
        return False
    found = stored[:20].decode(errors="replace")
    if found == str(STATE_FORMAT):
        return True
    if found in (RELEASED_FORMAT, MIGRATING):
        raise Unmigrated(
            f"{link.where} holds the state of rumorwatch 0.4.0; start `rumorwatch run`, which migrates it, "
            "and try again once that is ready"
        )
    if found in ("1", "2"):
        raise UserError(
            f"{link.where} holds state in format {found}, which was never released; use a new --namespace"
        )
    raise UserError(f"{link.where} holds state in format {found}; upgrade rumorwatch to read it")


def is_unmigrated(link: RedisLink) -> bool:
    try:
        check_format(link)
    except Unmigrated:
        return True
    return False


def mark_format(link: RedisLink) -> None:
    """Before the first write. It also makes an older release refuse to start."""
    while not check_format(link):
        link.even_if_full("SET", "format", STATE_FORMAT, "NX")
