"""The errors that rumorwatch reports to people."""


class UserError(Exception):
    """Something the user can put right. The message is one line: the cause, then the remedy."""


class BadPost(ValueError):
    """A record that is not a usable post. `reason` is a short fixed word, fit for a metric label."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason
