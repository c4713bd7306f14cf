"""Prepares the archives that the bundled models learn from. `scripts/build-models` runs it."""
