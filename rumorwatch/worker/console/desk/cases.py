"""Finds a case and its history, and ends one that has lost its last event."""

import sqlite3
from typing import Any, Literal, get_args

from rumorwatch.worker.console.desk import search

# A case is in the first of these that any of its events is in.
State = Literal["open", "confirmed", "dismissed", "retracted"]
STATES: tuple[State, ...] = get_args(State)
VERDICTS = ("confirmed", "dismissed", "undone")

_CLAIMS = "SELECT claim_id FROM cases WHERE claim_id = :claim_id OR moved_to = :claim_id"


def find_case(connection: sqlite3.Connection, claim_id: str) -> Any:
    """Its row or, if it was merged into another, that one's. None if there is no such case."""
    return connection.execute(
        """SELECT * FROM cases
        WHERE claim_id = (SELECT coalesce(moved_to, claim_id) FROM cases WHERE claim_id = ?)""",
        [claim_id],
    ).fetchone()


def case_by_id(connection: sqlite3.Connection, case_id: int) -> Any:
    return connection.execute("SELECT * FROM cases WHERE id = ?", [case_id]).fetchone()


def history_of(connection: sqlite3.Connection, case: Any) -> list[Any]:
    """Oldest first: all that was done to it, to its events and to the cases that were merged into it."""
    return connection.execute(
        f"""SELECT *, NULL AS event_id FROM history WHERE claim_id IN ({_CLAIMS})
        UNION ALL SELECT history.*, event_id FROM events JOIN history ON event_mark = mark WHERE case_id = :id
        ORDER BY at, 1""",
        {"id": case["id"], "claim_id": case["claim_id"]},
    ).fetchall()


def verdicts_on(connection: sqlite3.Connection, case: Any) -> list[Any]:
    """Oldest first: those on its claim and on its events. Those on a claim merged into it no longer count."""
    return [
        entry
        for entry in history_of(connection, case)
        if entry["action"] in VERDICTS and entry["claim_id"] in (None, case["claim_id"])
    ]


def fold_into(connection: sqlite3.Connection, emptied: Any, heir: Any) -> None:
    """A case whose last event has moved passes on its notes and assignee, and its address leads there."""
    search.move_notes(connection, emptied["id"], heir["id"])
    connection.execute(
        "UPDATE cases SET state = NULL, moved_to = :heir WHERE claim_id = :emptied OR moved_to = :emptied",
        {"heir": heir["claim_id"], "emptied": emptied["claim_id"]},
    )
    connection.execute(
        "UPDATE cases SET assignee = coalesce(assignee, ?) WHERE id = ?", [emptied["assignee"], heir["id"]]
    )


def drop_case(connection: sqlite3.Connection, case: Any) -> None:
    """When its last event was erased. Notes go too, since they may quote it."""
    search.take_notes(connection, case["id"])
    connection.execute(f"DELETE FROM history WHERE claim_id IN ({_CLAIMS})", dict(case))
    connection.execute(f"DELETE FROM cases WHERE claim_id IN ({_CLAIMS})", dict(case))
