"""Reads an archive for a command, and tells the user what in it could not be used."""

from pathlib import Path

from rumorwatch.replay.archive import Archive
from rumorwatch.replay.readers import read_archive
from rumorwatch.worker.display import inert, make_console
from rumorwatch.worker.garbage import collect_garbage_rarely


def load_archive(path: Path) -> Archive:
    console = make_console(stderr=True)
    with console.status(f"Reading {inert(path.name)}"):
        archive = read_archive(path)
    collect_garbage_rarely()
    if archive.left_out:
        counts = "; ".join(f"{reason}: {count:,}" for reason, count in archive.left_out.most_common())
        console.print(f"Left out of {inert(archive.name)} ({counts})")
    for problem in archive.problems:
        console.print(f"  {inert(problem)}")
    return archive
