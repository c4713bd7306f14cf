"""Who did what. Verdicts and regroupings come here alike from the console and from the verdicts topic."""

import sqlite3
from dataclasses import dataclass
from typing import Any

from rumorwatch.worker.console.desk import search
from rumorwatch.worker.console.desk.cases import VERDICTS, case_by_id, find_case
from rumorwatch.worker.console.desk.filing import filed_of, index_event
from rumorwatch.worker.console.desk.marks import erased_among, event_mark
from rumorwatch.worker.console.desk.summing import sum_up, update_states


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
    if not (added.rowcount and added.lastrowid):
        return
    if deed.claim_id:
        _apply_to_case(connection, deed, find_case(connection, deed.claim_id), added.lastrowid)
    else:
        event = connection.execute("SELECT * FROM events WHERE event_id = ?", [deed.event_id]).fetchone()
        _apply_to_event(connection, deed, event)


def _apply_to_case(connection: sqlite3.Connection, deed: Deed, case: Any, history_id: int) -> None:
    """With no case yet, filing its first alert does this."""
    if case and deed.note:
        search.index(connection, search.note_row(case["id"], history_id), [deed.note])
    if case and deed.action in VERDICTS:
        events = connection.execute("SELECT * FROM events WHERE case_id = ?", [case["id"]]).fetchall()
        update_states(connection, case["claim_id"], events)
        sum_up(connection, [case["id"]])


def _apply_to_event(connection: sqlite3.Connection, deed: Deed, event: Any) -> None:
    if event and deed.note:
        index_event(connection, event, filed_of(connection, event["id"]).latest)
    if event and deed.action in VERDICTS:
        update_states(connection, case_by_id(connection, event["case_id"])["claim_id"], [event])
        sum_up(connection, [event["case_id"]])
