"""Readers for the public rumour data sets and for a team's own exports."""

from rumorwatch.replay.readers.recognise import in_time_order, read_archive, scan_archive

__all__ = ["in_time_order", "read_archive", "scan_archive"]
