"""Builds and measures the matcher's bundled weights: `python -m rumorwatch.replay.matcher`."""
