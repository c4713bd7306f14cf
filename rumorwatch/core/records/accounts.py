"""What a platform says of an account as a whole."""

import math

import msgspec


class DeletedAccount(msgspec.Struct, gc=False):
    """Removes every post that an author wrote up to `deleted_at`, or at any time if that is unknown.

    An account that is only deactivated or suspended can come back with its posts, so it gives none.
    """

    author_id: str = msgspec.field(name="deleted_account")
    deleted_at: float | None = None

    @property
    def until(self) -> float:
        return math.inf if self.deleted_at is None else self.deleted_at
