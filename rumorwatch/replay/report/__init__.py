"""The backtest report: one self-contained HTML page."""
