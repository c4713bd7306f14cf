"""Spots rumours on microblogs within minutes: as a streaming worker, or from `Detector` and `backtest`."""

import time
from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.5.0"
__all__ = ["Alert", "Backtest", "BadPost", "Detector", "Explanation", "Score", "UserError", "backtest"]

_imported_at = time.time()  # a source that changed later may differ from what is loaded

if TYPE_CHECKING:
    from rumorwatch.library import Alert, Backtest, BadPost, Detector, Explanation, Score, UserError, backtest
else:

    def __getattr__(name: str) -> object:
        """The library loads on first use, so that the command starts quickly."""
        if name not in __all__:
            raise AttributeError(f"module 'rumorwatch' has no attribute {name!r}")
        return getattr(import_module("rumorwatch.library"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
