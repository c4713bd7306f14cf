"""Between a Python object for each post or event, and the arrays that hold a whole batch."""

from collections.abc import Iterable, Sequence, Sized
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import astuple
from numpy.typing import DTypeLike, NDArray

from rumorwatch.core.records.posts import Post

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


class PostColumns(NamedTuple):
    """Each field of `Post`, in its order, for many posts."""

    id: Sequence[str]
    event_id: Sequence[str]
    created_at: Sequence[float]
    text: Sequence[str]
    parent_id: Sequence[str | None]
    author_id: Sequence[str | None]
    author_followers: Sequence[int | None]
    author_following: Sequence[int | None]
    author_posts: Sequence[int | None]
    author_verified: Sequence[bool | None]
    has_media: Sequence[bool | None]
    mentions: Sequence[tuple[str, ...]]
    language: Sequence[str | None]
    follows: Sequence[tuple[str, ...]]
    edited_at: Sequence[float | None]
    url: Sequence[str | None]


def columns_of(posts: Iterable[Post]) -> PostColumns:
    """Of one post or more."""
    fields: list[Any] = []
    for row in map(astuple, posts):
        fields += row
    width = len(PostColumns._fields)
    return PostColumns._make(fields[at::width] for at in range(width))


def as_numbers(numbers: Sequence[float | None]) -> Floats:
    """None gives NaN."""
    return np.fromiter(numbers, np.float64, len(numbers))


def as_flags(flags: Iterable[bool]) -> Flags:
    return np.frombuffer(bytearray(flags), np.bool_)


def lengths_of(parts: Sequence[Sized]) -> Ints:
    return np.fromiter(map(len, parts), np.int64, len(parts))


def joined(parts: Sequence[bytes], item: DTypeLike) -> tuple[NDArray[Any], Ints]:
    """The items of all the parts end to end, and where each part's stop."""
    items = np.frombuffer(b"".join(parts), item)
    return items, lengths_of(parts).cumsum() // items.itemsize


def parted(items: NDArray[Any], stops: Ints) -> list[bytes]:
    """Undoes `joined`."""
    sizes = stops * items.itemsize
    sizes[1:] -= sizes[:-1].copy()
    return list(map(BytesIO(items[: stops[-1]].tobytes()).read, sizes.tolist()))


def rows_as_bytes(rows: NDArray[Any]) -> list[bytes]:
    packed: list[bytes] = np.ascontiguousarray(rows).reshape(-1).view(f"V{rows[:1].nbytes}").tolist()
    return packed
