"""Rows of a table, and flat JSON objects, whose columns are named by the user or by a collector's habit."""
