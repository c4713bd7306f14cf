"""The errors that rumorwatch reports to people."""

from typing import Literal

BadPostReason = Literal["empty", "too_large", "invalid_json", "invalid_field", "reply_cycle"]


class UserError(Exception):
    """Something the user can put right. The message is one line: the cause, then the remedy."""


class Ambiguous(UserError):
    """Input that can be read in two ways. A guess would be wrong for a whole file, so reading stops."""


class BadPost(ValueError):
    """A record that is not a usable post."""

    def __init__(self, reason: BadPostReason, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason
