"""Saved searches. The team shares them, and each reviewer has their own count of what is new."""

import sqlite3
from dataclasses import dataclass

from rumorwatch.worker.console.desk.queue import Filters, count_cases

MOST_WATCHES = 100


@dataclass
class Watch:
    """`new` counts the matching cases that were opened since this reviewer last looked."""

    id: int
    name: str
    filters: Filters
    reviewer: str
    cases: int
    new: int


def list_watches(connection: sqlite3.Connection, reviewer: str) -> list[Watch]:
    watches = []
    for row in connection.execute(
        """SELECT watches.*, last_case FROM watches
        LEFT JOIN watch_visits ON watch = id AND watch_visits.reviewer = ? ORDER BY id""",
        [reviewer],
    ).fetchall():
        filters = Filters.model_validate_json(row["filters"])
        counts = count_cases(connection, filters, reviewer, row["last_case"] or 0)
        watches.append(Watch(row["id"], row["name"], filters, row["reviewer"], *counts))
    return watches


def add_watch(connection: sqlite3.Connection, name: str, filters: Filters, reviewer: str) -> int | None:
    """Returns its id, or None if there are too many."""
    if connection.execute("SELECT count(*) FROM watches").fetchone()[0] >= MOST_WATCHES:
        return None
    values = name, filters.model_dump_json(exclude_defaults=True), reviewer
    return connection.execute(
        "INSERT INTO watches (name, filters, reviewer) VALUES (?, ?, ?)", values
    ).lastrowid


def visit_watch(connection: sqlite3.Connection, watch_id: int, reviewer: str) -> bool:
    """False if there is no such watch."""
    statement = """REPLACE INTO watch_visits
        SELECT id, ?, (SELECT coalesce(max(id), 0) FROM cases) FROM watches WHERE id = ?"""
    return connection.execute(statement, [reviewer, watch_id]).rowcount > 0


def remove_watch(connection: sqlite3.Connection, watch_id: int) -> bool:
    """False if there is no such watch."""
    connection.execute("DELETE FROM watch_visits WHERE watch = ?", [watch_id])
    return connection.execute("DELETE FROM watches WHERE id = ?", [watch_id]).rowcount > 0
