"""The console's own SQLite file: cases as the topics tell them, and what reviewers add."""
