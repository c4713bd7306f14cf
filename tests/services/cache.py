"""The folder of downloaded programs. An entry in it is either whole or absent."""

import fcntl
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from tests.services.server import ServiceError


def cached(name: str, build: Callable[[Path, Path], Path]) -> Path:
    """Return the entry `name`, building it on first use.

    `build(scratch, destination)` works inside `scratch` and returns the folder that is to become
    `destination`. Whatever else it leaves there is deleted.
    """
    root = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "rumorwatch"
    destination = root / name
    if destination.is_dir():
        return destination
    scratch = root / f"{name}.partial"
    try:
        root.mkdir(parents=True, exist_ok=True)
        with (root / "lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                announce(f"Waiting for another process that is installing into {root}.")
                fcntl.flock(lock, fcntl.LOCK_EX)
            if not destination.is_dir():
                shutil.rmtree(scratch, ignore_errors=True)  # left by an install that was killed
                scratch.mkdir()
                try:
                    build(scratch, destination).rename(destination)
                finally:
                    shutil.rmtree(scratch, ignore_errors=True)
    except Exception as error:  # py-rattler's errors have no base class of their own
        raise ServiceError(
            f"Cannot install {destination}: {error}. Check the network and the disk, then try again."
        ) from error
    return destination


def announce(message: str) -> None:
    """Write to the terminal itself: pytest captures stderr, and a silent download looks like a hang."""
    try:
        with open("/dev/tty", "w") as terminal:
            print(f"\n{message}", file=terminal)
    except OSError:
        print(message, file=sys.stderr, flush=True)
