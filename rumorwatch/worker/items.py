"""What one record of the posts topic holds, and which key it should have."""

from collections.abc import Sequence

from rumorwatch.core.errors import Ambiguous, BadPost
from rumorwatch.core.records.accounts import DeletedAccount
from rumorwatch.core.records.posts import Loose
from rumorwatch.worker.formats import Dialect
from rumorwatch.worker.formats.fields import Item


def items_of(value: bytes | None, dialect: Dialect) -> list[Item]:
    """A stream cannot stop to ask, so there an ambiguous record is a bad one."""
    try:
        return dialect.read(value)
    except Ambiguous as error:
        return [BadPost("invalid_field", str(error))]


def key_of(items: Sequence[Item]) -> bytes | None:
    """The Kafka key that best keeps a record with the rest of its event."""
    item = items[0].entry if isinstance(items[0], Loose) else items[0]
    if isinstance(item, str | BadPost):
        return None
    if isinstance(item, DeletedAccount):
        return item.author_id.encode()
    return (item.event_id or item.parent_id or item.id).encode()
