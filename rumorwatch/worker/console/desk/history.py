"""Who did what. Verdicts and regroupings come here alike from the console and from the verdicts topic."""

import sqlite3
from dataclasses import dataclass
from typing import Any

from rumorwatch.worker.console.desk import search
from rumorwatch.worker.console.desk.cases import find_case, sum_up
from rumorwatch.worker.console.desk.filing import erased_among, event_mark


@dataclass(frozen=True)
class Deed:
    """One thing done to a claim or to an event."""

    action: str
    at: float
    reviewer: str | None
    claim_id: str | None = None
    event_id: str | None = None
    target: str | None = None  # the assignee, or the claim to merge into
    note: str | None = None


def record_deed(connection: sqlite3.Connection, deed: Deed, published_at: float | None = None) -> None:
    """`published_at` is given for what goes through the verdicts topic, and such a deed counts once."""
    mark = event_mark(deed.event_id) if deed.event_id else None
    if mark is not None and erased_among(connection, [mark]):
        return
    key = f"{deed.action} {deed.claim_id or mark} {deed.at:.3f} {deed.reviewer}" if published_at else None
    added = connection.execute(
        """INSERT OR IGNORE INTO history
        (claim_id, event_mark, at, published_at, action, reviewer, target, note, record_key)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        [deed.claim_id, mark, deed.at, published_at, deed.action, deed.reviewer, deed.target, deed.note, key],
    )
    if added.rowcount and (case_id := _case_id(connection, deed)):
        if deed.note and deed.claim_id and added.lastrowid:
            search.index(connection, search.note_row(case_id, added.lastrowid), [deed.note])
        sum_up(connection, [case_id])


def _case_id(connection: sqlite3.Connection, deed: Deed) -> Any:
    if deed.claim_id:
        return (case := find_case(connection, deed.claim_id)) and case["id"]
    event = connection.execute("SELECT case_id FROM events WHERE event_id = ?", [deed.event_id]).fetchone()
    return event and event["case_id"]
