"""How the team is doing."""

import sqlite3
import time
from dataclasses import dataclass

import numpy as np

from rumorwatch.core.records.posts import rfc3339

LONGEST_PERIOD_DAYS = 366
_DAY_S = 86_400


@dataclass
class Group:
    """Of the cases opened in the period. `share_confirmed` is among those with a verdict."""

    name: str
    cases: int
    open: int
    confirmed: int
    dismissed: int
    share_confirmed: float | None


@dataclass
class Day:
    date: str
    opened: int


@dataclass
class Overview:
    """Open cases are of any age. A wait runs from a case's first alert to its first verdict."""

    open: int
    unassigned: int
    oldest_open_s: float | None
    open_by_assignee: dict[str, int]
    judged: int
    median_wait_s: float | None
    wait_90th_percentile_s: float | None
    by_reason: list[Group]
    by_language: list[Group]
    days: list[Day]


def overview_of(connection: sqlite3.Connection, days: int) -> Overview:
    now = time.time()
    since = now - days * _DAY_S
    holders = connection.execute(
        """SELECT assignee, count(*), min(opened_at) FROM cases
        WHERE +state = 'open' GROUP BY 1 ORDER BY 2 DESC"""
    ).fetchall()
    query = "SELECT max(judged_at - opened_at, 0) FROM cases WHERE judged_at >= ? AND +state IS NOT NULL"
    waits = [wait for (wait,) in connection.execute(query, [since])]
    median, slow = np.percentile(waits, [50, 90]).tolist() if waits else (None, None)
    counts = connection.execute(
        f"""SELECT reason, language, state, CAST(opened_at / {_DAY_S} AS INTEGER) AS day, count(*) AS cases
        FROM cases WHERE opened_at >= ? AND +state IS NOT NULL GROUP BY 1, 2, 3, 4""",
        [since],
    ).fetchall()
    return Overview(
        open=sum(count for _, count, _ in holders),
        unassigned=sum(count for name, count, _ in holders if name is None),
        oldest_open_s=max((now - opened_at for _, _, opened_at in holders), default=None),
        open_by_assignee={name: count for name, count, _ in holders if name},
        judged=len(waits),
        median_wait_s=median,
        wait_90th_percentile_s=slow,
        by_reason=_groups(counts, "reason"),
        by_language=_groups(counts, "language"),
        days=[
            Day(rfc3339(day * _DAY_S)[:10], sum(row["cases"] for row in counts if row["day"] == day))
            for day in range(int(since // _DAY_S), int(now // _DAY_S) + 1)
        ],
    )


def _groups(counts: list[sqlite3.Row], column: str) -> list[Group]:
    groups = []
    for name in sorted({row[column] for row in counts}):
        own = [row for row in counts if row[column] == name]
        still_open, confirmed, dismissed = (
            sum(row["cases"] for row in own if row["state"] == state)
            for state in ("open", "confirmed", "dismissed")
        )
        share = confirmed / (confirmed + dismissed) if confirmed + dismissed else None
        groups.append(Group(name, sum(row["cases"] for row in own), still_open, confirmed, dismissed, share))
    return sorted(groups, key=lambda group: -group.cases)
