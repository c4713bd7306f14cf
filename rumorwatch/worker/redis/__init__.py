"""The stores in Redis. No other package talks to it."""
