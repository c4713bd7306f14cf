"""rumorwatch's own records for a deleted account, and for a deleted post whose event is not known."""

from collections.abc import Iterable

import msgspec
from msgspec import Raw, Struct

from rumorwatch.core.records.accounts import DeletedAccount
from rumorwatch.core.records.posts import Deletion, Entry, Id, Loose, Time, checked_id, encode_post, epoch_s
from rumorwatch.worker.formats.fields import Item

MARKS = frozenset(["deleted_account", "deleted_post"])


class RemovalRecord(Struct, omit_defaults=True, gc=False):
    """Removes an author's posts up to `deleted_at`, or one post of a platform whose ids are global."""

    deleted_account: Id | None = None
    deleted_post: Id | None = None
    deleted_at: Time | None = None


_decode = msgspec.json.Decoder(RemovalRecord).decode


def read(value: bytes | Raw) -> Iterable[Item]:
    record = _decode(value)
    at = None if record.deleted_at is None else epoch_s(record.deleted_at, "deleted_at")
    if record.deleted_post is None and record.deleted_account is not None:
        return [DeletedAccount(checked_id(record.deleted_account, "deleted_account"), at)]
    if record.deleted_account is None and record.deleted_post is not None:
        return [Loose(Deletion(checked_id(record.deleted_post, "deleted_post"), "", at))]
    raise ValueError("give one of `deleted_account` and `deleted_post`")


def keyed_record(item: Entry | DeletedAccount) -> tuple[bytes, bytes]:
    """Its key and value on the posts topic."""
    if isinstance(item, DeletedAccount):
        return item.author_id.encode(), encode_post(item)
    if isinstance(item, Deletion) and not item.event_id:
        return item.id.encode(), encode_post(RemovalRecord(None, item.id, item.deleted_at))
    return item.event_id.encode(), encode_post(item)
