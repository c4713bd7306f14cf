"""X's compliance records, which say that a post or an account is gone: stream events and batch results."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Annotated, Literal, NamedTuple

import msgspec
from msgspec import Meta, Raw, Struct

from rumorwatch.core.records.accounts import DeletedAccount
from rumorwatch.core.records.posts import Deletion, Loose, checked_id, epoch_s
from rumorwatch.worker.formats.fields import Id, Item, Moment, Named

# Only `delete` and `user_delete` remove anything. The others hide posts for a time, or are about a profile.
EVENTS = frozenset(
    "delete user_delete tweet_edit post_edit withheld status_withheld drop undrop scrub_geo "  # noqa: SIM905
    "user_undelete user_protect user_unprotect user_suspend user_unsuspend user_withheld "
    "user_profile_modification".split()
)


class _Era(NamedTuple):
    """Bounds on the ids that X gave out from the end of the era before."""

    until: datetime
    posts: range
    accounts: range


# X counted each kind up from 1, until it made ids of the time: for posts in 2010, and for accounts in 2016.
_ERAS = (
    _Era(datetime(2007, 9, 1, tzinfo=UTC), range(300_000_000), range(220_000_000)),
    _Era(datetime(2010, 11, 4, tzinfo=UTC), range(220_000_000, 2**35), range(220_000_000)),
    _Era(datetime(2016, 2, 16, tzinfo=UTC), range(2**34, 2**63), range(2**33)),
)


class _Subject(Struct, gc=False):
    id: Id | int | None = None
    id_str: Id | None = None


class _Event(Named, gc=False):
    """In v1.1 it has `status` or an account's own `id`, and `timestamp_ms`."""

    status: _Subject | None = None
    tweet: _Subject | None = None
    post: _Subject | None = None
    user: _Subject | None = None
    event_at: Moment | None = None
    timestamp_ms: Annotated[int, Meta(ge=0, lt=10**13)] | None = None


class _Result(Struct, gc=False):
    id: Id
    action: str
    reason: str | None = None
    created_at: Moment | None = None
    redacted_at: Moment | None = None


_decode_event = msgspec.json.Decoder(_Event, strict=False).decode
_decode_result = msgspec.json.Decoder(_Result).decode


def read_event(message: Mapping[str, Raw]) -> list[Item]:
    if not (raw := message.get("delete") or message.get("user_delete")):
        return ["other"]
    event = _decode_event(raw)
    at = (
        epoch_s(event.event_at, "event_at")
        if event.event_at
        else event.timestamp_ms and event.timestamp_ms / 1000
    )
    if "delete" not in message:
        return [DeletedAccount(_id_of(event.user or _Subject(event.id, event.id_str)), at)]
    post = event.status or event.tweet or event.post
    return [Loose(Deletion(_id_of(post), "", at)) if post else "other"]  # a like can be deleted too


def read_batch_result(value: bytes | Raw) -> list[Item]:
    """A job for posts and one for accounts give lines alike."""
    result = _decode_result(value)
    if result.action != "delete" or result.reason == "scrub_geo":
        return ["other"]
    at = epoch_s(result.redacted_at, "redacted_at") if result.redacted_at else None
    kind, subject = _kind_of(result), checked_id(result.id, "id")
    items: list[Item] = [] if kind == "account" else [Loose(Deletion(subject, "", at))]
    if kind != "post" and result.reason == "deleted":  # for any other reason, an account is only hidden
        items.append(DeletedAccount(subject, at))
    return items or ["other"]


def _kind_of(result: _Result) -> Literal["post", "account", "either"]:
    """An id made of the time is as good as unique, so taking it for both removes only what it names."""
    era = next((era for era in _ERAS if result.created_at and result.created_at < era.until), None)
    if not (era and result.id.isdecimal()):
        return "either"
    is_post, is_account = int(result.id) in era.posts, int(result.id) in era.accounts
    if is_post and is_account:
        raise ValueError(
            "an id this old names both a post and an account; send `deleted_post` or `deleted_account`"
        )
    return "post" if is_post else "account" if is_account else "either"


def _id_of(subject: _Subject) -> str:
    if (named := subject.id_str or subject.id) is None:
        raise ValueError("the event has no `id`")
    return checked_id(named, "id")
