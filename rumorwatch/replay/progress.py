"""Progress bars, on standard error. Away from a terminal they print nothing."""

from collections.abc import Iterable
from typing import TypeVar

from rich.progress import track

from rumorwatch.worker.commands.display import make_console

Item = TypeVar("Item")


def with_progress(items: Iterable[Item], description: str, total: int | None = None) -> Iterable[Item]:
    console = make_console(stderr=True)
    return track(items, description, total, console=console, transient=True, disable=not console.is_terminal)
