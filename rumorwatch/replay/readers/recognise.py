"""Offer each file to every reader, in one pass, and keep the one reader that finds events."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from rumorwatch.core.errors import UserError
from rumorwatch.replay.archive import Archive
from rumorwatch.replay.readers.ced import CedReader
from rumorwatch.replay.readers.containers import visit_members
from rumorwatch.replay.readers.jsonl import JsonlReader
from rumorwatch.replay.readers.losses import Losses
from rumorwatch.replay.readers.member import Member
from rumorwatch.replay.readers.pheme import PhemeReader
from rumorwatch.replay.readers.pheme_scheme import PhemeSchemeReader
from rumorwatch.replay.readers.rumoureval import RumourEvalReader
from rumorwatch.replay.readers.twitter import TwitterReader
from rumorwatch.replay.readers.weibo import WeiboReader


class Reader(Protocol):
    losses: Losses
    needs: str  # the remedy when it met its files but found no event

    def take(self, member: Member) -> None:
        """Read the file if it belongs to this layout. Files come in any order."""

    def finish(self) -> Archive:
        """Join what was taken into events, in any order."""


def read_archive(path: Path) -> Archive:
    """Read a folder, a tar or zip archive, or a JSONL file. Raises `UserError` if it yields no event."""
    readers: list[Reader] = [
        CedReader(),
        WeiboReader(),
        TwitterReader(),
        PhemeReader(),
        PhemeSchemeReader(),
        RumourEvalReader(),
        JsonlReader(path.absolute().name),
    ]

    def offer(member: Member) -> None:
        for reader in readers:
            reader.take(member)

    with _gc_paused():
        unopened = visit_members(path, offer)
        results = [(reader, reader.finish()) for reader in readers]

    found = [(reader, archive) for reader, archive in results if archive.events]
    if not found:
        raise _nothing_found(path, readers)
    if len(found) > 1:
        names = ", ".join(archive.name for _, archive in found)
        raise UserError(f"{path} holds several data sets ({names}); give the folder or file of one")
    reader, archive = found[0]
    archive.events.sort(key=lambda event: (event.posts[0].created_at, event.id))
    archive.left_out = reader.losses.counts + unopened
    archive.problems = reader.losses.problems()
    return archive


def _nothing_found(path: Path, readers: list[Reader]) -> UserError:
    for reader in readers:
        if reader.losses.counts:
            reason, count = reader.losses.counts.most_common(1)[0]
            cause = next(iter(reader.losses.problems()), f"{reason}: {count:,}")
            return UserError(f"{path} holds no usable post ({cause}); {reader.needs}")
    return UserError(
        f"{path} holds no posts in a known layout; give a .jsonl file of posts, or the folder or archive "
        "of one of Weibo, Twitter, CED, PHEME and RumourEval"
    )


@contextmanager
def _gc_paused() -> Iterator[None]:
    """Reading makes millions of objects and no cycles, so collections would only cost time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
