"""Tuning of Python's cycle collector."""

import gc


def collect_garbage_rarely() -> None:
    """Call before what is long-lived loads, which spares half a second, and again after.

    A batch makes many objects and no cycles, and the default would scan them all over and over.
    """
    gc.freeze()
    gc.set_threshold(100_000)
