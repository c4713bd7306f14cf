"""Readers for the public rumour data sets and for rumorwatch's own JSONL."""

from rumorwatch.replay.readers.recognise import read_archive

__all__ = ["read_archive"]
