"""Works out where each event stands, and sums a case from its events."""

import math
import sqlite3
from collections.abc import Iterable
from typing import Any, Literal, get_args

from rumorwatch.worker.console.desk import search

# A case is in the first of these that any of its events is in.
State = Literal["open", "confirmed", "dismissed", "retracted"]
STATES: tuple[State, ...] = get_args(State)
VERDICTS = ("confirmed", "dismissed", "undone")
_REASONS = ("known_claim", "copy", "confirmed", "score")  # likewise
_ROUNDING_S = 0.001  # of a verdict's time on its way through a worker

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


def urgency_of(certainty: float, reach: float, growth: int) -> float:
    """Ten times the reach adds one point, and ten times the growth adds two."""
    return certainty * (1 + math.log10(1 + max(reach, 0)) + 2 * math.log10(1 + max(growth, 0)))


def sum_up(connection: sqlite3.Connection, case_ids: Iterable[int]) -> None:
    """After any change to the cases' events or verdicts."""
    for case_id in case_ids:
        if events := connection.execute("SELECT * FROM events WHERE case_id = ?", [case_id]).fetchall():
            _sum_up(connection, case_id, events)


def _sum_up(connection: sqlite3.Connection, case_id: int, events: list[Any]) -> None:
    case = case_by_id(connection, case_id)
    verdicts = [
        entry
        for entry in history_of(connection, case)
        if entry["action"] in VERDICTS and entry["claim_id"] in (None, case["claim_id"])
    ]
    latest = {verdict["event_mark"]: verdict for verdict in verdicts}  # under None is that on the claim
    states = [_state_of(event, latest.get(None), latest.get(event["mark"])) for event in events]
    connection.executemany(
        "UPDATE events SET state = ? WHERE id = ?",
        [(state, each["id"]) for state, each in zip(states, events, strict=True) if state != each["state"]],
    )
    lead = min(events, key=lambda event: (not event["has_text"], event["alerted_at"], event["id"]))
    standing = [event for event in events if event["standing"]] or events
    reasons = {event["reason"] for event in events}
    state = min(states, key=STATES.index)
    confidence = max(event["confidence"] for event in standing)
    reach, growth = (sum(event[name] for event in standing) for name in ("reach", "growth"))
    # A match with a fact-check or a verdict is surer than any score.
    certainty = 1.0 if reasons - {"score"} and state != "retracted" else confidence
    summed = {
        "state": state,
        "lead_event": lead["id"],
        "language": lead["language"],
        "reason": next((reason for reason in _REASONS if reason in reasons), lead["reason"]),
        "events": len(events),
        "posts": sum(event["posts"] for event in events),
        "reach": reach,
        "growth": growth,
        "confidence": confidence,
        "urgency": urgency_of(certainty, reach, growth),
        "alerted_at": max(event["alerted_at"] for event in events),
        "opened_at": min(event["opened_at"] for event in events),
        "judged_at": verdicts[0]["published_at"] if verdicts and state in VERDICTS else None,
    }
    columns = ", ".join(f"{name} = :{name}" for name in summed)
    connection.execute(f"UPDATE cases SET {columns} WHERE id = :id", summed | {"id": case_id})


def _state_of(event: Any, on_claim: Any, on_event: Any) -> State:
    """Workers decide what a verdict covers. Until they report on one, it covers what had alerted by then."""
    if on_claim and on_claim["published_at"] < event["opened_at"]:
        on_claim = None
    verdict = max(filter(None, (on_event, on_claim)), key=lambda each: each["at"], default=None)
    if verdict and verdict["at"] > (event["heard_at"] or 0) + _ROUNDING_S:
        if verdict["action"] != "undone":
            return "confirmed" if verdict["action"] == "confirmed" else "dismissed"
        return "open" if event["standing"] or event["heard"] == "dismissed" else "retracted"
    if event["heard"] == "confirmed" or (event["is_confirmed"] and event["standing"]):
        return "confirmed"
    if event["standing"]:  # after a dismissal, this is a case that has reopened
        return "open"
    return "dismissed" if event["heard"] == "dismissed" else "retracted"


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
