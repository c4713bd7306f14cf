"""Offer each file to every reader, in one pass, and keep the one reader that finds events."""

import gc
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Protocol

from rumorwatch.core.errors import UserError
from rumorwatch.core.records.tables import DEFAULT_ENCODING
from rumorwatch.replay.archive import Archive, Event
from rumorwatch.replay.readers.ced import CedReader
from rumorwatch.replay.readers.containers import visit_members
from rumorwatch.replay.readers.exports import ExportReader
from rumorwatch.replay.readers.losses import Losses
from rumorwatch.replay.readers.member import Member, encodable
from rumorwatch.replay.readers.pheme import PhemeReader
from rumorwatch.replay.readers.pheme_scheme import PhemeSchemeReader
from rumorwatch.replay.readers.rumoureval import RumourEvalReader
from rumorwatch.replay.readers.twitter import TwitterReader
from rumorwatch.replay.readers.weibo import WeiboReader
from rumorwatch.worker.formats import Dialect


class Reader(Protocol):
    losses: Losses
    needs: str  # the remedy when it met its files but found no event

    def take(self, member: Member) -> None:
        """Read the file if it belongs to this layout. Files come in any order."""

    def finish(self) -> Archive:
        """Join what was taken into events, in any order."""


_TABLE_NAME = re.compile(r"\.[ct]sv(\.\w{2,3})?$", re.IGNORECASE)
_JSON_NAME = re.compile(r"\.json(\.\w{2,3})?$|^tweets?(-part\d+)?\.js$", re.IGNORECASE)
_WORKBOOKS = (".xlsx", ".xlsm", ".ods", ".numbers")  # zips, but not of files that hold posts
_ANY_DIALECT = Dialect()


def read_archive(path: Path, dialect: Dialect = _ANY_DIALECT, encoding: str = DEFAULT_ENCODING) -> Archive:
    """Read a folder, a tar or zip archive, or one file. Raises `UserError` if it yields no event."""
    archive, events = scan_archive(path, dialect, encoding)
    with _rare_collections():
        archive.events = in_time_order(events)
    return archive


def in_time_order(events: Iterable[Event]) -> list[Event]:
    return sorted(events, key=lambda event: (event.posts[0].created_at, event.id))


def scan_archive(
    path: Path, dialect: Dialect, encoding: str = DEFAULT_ENCODING, keep_removals: bool = False
) -> tuple[Archive, Iterator[Event]]:
    """As `read_archive`, but an export's events are not all held. Its losses are known after the last."""
    if path.suffix.lower() in _WORKBOOKS and path.is_file():
        raise UserError(f"{path} is a workbook; save its sheet as CSV")
    twitter = TwitterReader(cache(lambda: not path.is_dir() or any(path.rglob("Twitter.txt"))))
    readers: list[Reader] = [
        CedReader(),
        WeiboReader(),
        twitter,
        PhemeReader(),
        PhemeSchemeReader(),
        RumourEvalReader(),
    ]
    exports, passed_over = ExportReader(dialect, encoding, keep_removals), set()

    def offer(member: Member) -> None:
        if member.is_alone:
            return exports.take(member, is_json=member.is_jsonl or None)
        for reader in readers:
            reader.take(member)
        if twitter.wants(member) or _JSON_NAME.search(member.name):
            passed_over.add(member.where)
        elif member.is_jsonl or _TABLE_NAME.search(member.name):
            exports.take(member, is_json=member.is_jsonl)

    with _rare_collections():
        unopened = visit_members(path, offer)
        results = [(reader, reader.finish()) for reader in readers]
        found = [(reader, archive) for reader, archive in results if archive.events]
        # JSON files and tweets are an export only where they are no part of a data set, whole or broken.
        claimed = twitter.has_list or any(reader.losses.counts for reader in readers if reader is not twitter)
        if passed_over and not (found or claimed):
            visit_members(
                path,
                lambda member: exports.take(member, is_json=True) if member.where in passed_over else None,
            )
            readers.remove(twitter)

    names = [archive.name for _, archive in found]
    if exports.gathered.has_entries:
        names.append(encodable(path.absolute().name))
    if not names:
        raise _nothing_found(path, [*readers, exports])
    if len(names) > 1:
        raise UserError(
            f"{path} holds several data sets ({', '.join(names)}); give the folder or file of one"
        )
    if found:
        reader, archive = found[0]
        archive.events = in_time_order(archive.events)
        return archive, _accounted(path, archive, archive.events, reader, unopened)
    archive = Archive(names[0], [], f"labelled a rumour in {names[0]}" if exports.is_labelled else None)
    return archive, _accounted(path, archive, exports.events(), exports, unopened)


def _accounted(
    path: Path,
    archive: Archive,
    events: Iterable[Event],
    reader: Reader | ExportReader,
    unopened: Counter[str],
) -> Iterator[Event]:
    event = None
    for event in events:
        yield event
    if isinstance(reader, ExportReader):
        archive.notes, archive.removal_count = reader.notes(), reader.gathered.removal_count
        archive.removals = reader.gathered.removals() if archive.removal_count else ()
    if event is None and not archive.removal_count:
        raise _nothing_found(path, [reader])
    archive.left_out, archive.problems = reader.losses.counts + unopened, reader.losses.problems()


def _nothing_found(path: Path, readers: Sequence[Reader | ExportReader]) -> UserError:
    for reader in readers:
        if reader.losses.counts:
            reason, count = reader.losses.counts.most_common(1)[0]
            cause = next(iter(reader.losses.problems()), f"{reason}: {count:,}")
            return UserError(f"{path} holds no usable post ({cause}); {reader.needs}")
    return UserError(
        f"{path} holds no posts in a known layout; give a .jsonl or .csv file of posts, or the folder or "
        "archive of one of Weibo, Twitter, CED, PHEME and RumourEval"
    )


@contextmanager
def _rare_collections() -> Iterator[None]:
    """Reading makes millions of objects and few cycles, so frequent collections would only cost time."""
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
