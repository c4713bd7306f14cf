"""An event and its thread as the case view shows them. The backtest report shares these."""
