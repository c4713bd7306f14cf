"""Reads an archive for a command, and tells the user what in it could not be used."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rumorwatch.replay.archive import Archive, Event
from rumorwatch.replay.readers import in_time_order, scan_archive
from rumorwatch.replay.readers.side_labels import SideLabels
from rumorwatch.settings.formats import ArchiveSettings
from rumorwatch.worker.commands.display import counted, inert, make_console
from rumorwatch.worker.formats import dialect_of
from rumorwatch.worker.garbage import collect_garbage_rarely


@contextmanager
def reading_events(
    path: Path, args: ArchiveSettings, keep_removals: bool = False
) -> Iterator[tuple[Archive, Iterator[Event]]]:
    """Take every event before leaving. The archive holds them too only if it is a data set."""
    console, dialect = make_console(stderr=True), dialect_of(args)
    labels = SideLabels(args.labels, dialect, args.encoding)
    with console.status(f"Reading {inert(path.name)}"):
        archive, events = scan_archive(path, dialect, args.encoding, keep_removals)
        collect_garbage_rarely()
        yield archive, labels.applied_to(archive, events)
    if archive.left_out:
        counts = "; ".join(f"{reason}: {count:,}" for reason, count in archive.left_out.most_common())
        console.print(f"Left out of {inert(archive.name)} ({counts})")
    for problem in archive.problems:
        console.print(f"  {inert(problem)}")
    for note in archive.notes:
        console.print(f"{inert(note)}.")
    if labels.unused:
        console.print(
            f"{counted(labels.unused, 'label')} in {args.labels} named no event of {inert(archive.name)}."
        )


def load_archive(path: Path, args: ArchiveSettings) -> Archive:
    with reading_events(path, args) as (archive, events):
        archive.events = in_time_order(events)
    return archive
