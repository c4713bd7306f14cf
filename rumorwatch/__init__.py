"""A streaming worker that spots rumours on microblogs within minutes."""

import time

__version__ = "0.4.0"

_imported_at = time.time()  # a source that changed later may differ from what is loaded
