"""Tuning of Python's cycle collector and of the memory allocator."""

import gc

_LARGEST_REUSED_BYTES = 30 * 2**20

_owns_process = False


def own_the_process() -> None:
    """For the command. A program that uses rumorwatch as a library keeps its own tuning."""
    global _owns_process
    _owns_process = True


def collect_garbage_rarely() -> None:
    """Call before what is long-lived loads, which spares half a second, and again after.

    A batch makes many objects and no cycles, and the default would scan them all over and over.
    """
    if not _owns_process:
        return
    gc.freeze()
    gc.set_threshold(100_000)
    # glibc returns each large array to the system, to be paged in again, until it has freed a larger one.
    bytes(_LARGEST_REUSED_BYTES)
