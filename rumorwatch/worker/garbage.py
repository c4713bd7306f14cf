"""Tuning of Python's cycle collector."""

import gc


def collect_garbage_rarely() -> None:
    """Call once what is long-lived has loaded.

    A batch makes many objects and no cycles, and the default would scan them all over and over.
    """
    gc.freeze()
    gc.set_threshold(100_000)
