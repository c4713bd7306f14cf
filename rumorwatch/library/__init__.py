"""What `rumorwatch` offers to Python programs. docs/library.md describes it."""

from rumorwatch.core.cases.alerts import Alert, Explanation
from rumorwatch.core.errors import BadPost, UserError
from rumorwatch.library.backtesting import Backtest, backtest
from rumorwatch.library.detector import Detector
from rumorwatch.replay.backtest.scores import Score

__all__ = ["Alert", "Backtest", "BadPost", "Detector", "Explanation", "Score", "UserError", "backtest"]
