"""Works out where each event stands, and sums a case from its events."""

import math
import sqlite3
from collections.abc import Iterable
from typing import Any

from rumorwatch.worker.console.desk.cases import STATES, VERDICTS, State, case_by_id, verdicts_on

_REASONS = ("known_claim", "copy", "confirmed", "score")  # a case has the first that any of its events has
_ROUNDING_S = 0.001  # of a verdict's time on its way through a worker

# SQLite does the adding, since a claim that has gone viral has many thousands of events. Confidence, reach
# and growth are those of the alerts that stand or, if none does, of all.
_TOTALS = """SELECT count(*) AS events, sum(posts) AS posts,
    max(alerted_at) AS alerted_at, min(opened_at) AS opened_at,
    coalesce(max(confidence) FILTER (WHERE standing), max(confidence)) AS confidence,
    coalesce(sum(reach) FILTER (WHERE standing), sum(reach)) AS reach,
    coalesce(sum(growth) FILTER (WHERE standing), sum(growth)) AS growth,
    group_concat(DISTINCT state) AS states, group_concat(DISTINCT reason) AS reasons
    FROM events WHERE case_id = ?"""
_LEAD = "SELECT id, language FROM events WHERE case_id = ? ORDER BY has_text DESC, alerted_at, id LIMIT 1"


def update_states(connection: sqlite3.Connection, claim_id: str, events: Iterable[Any]) -> None:
    """After a record or a verdict has come for these events of the claim. `sum_up` must follow."""
    on_claim = _latest_verdict(connection, "claim_id", claim_id)
    for event in events:
        state = _state_of(event, on_claim, _latest_verdict(connection, "event_mark", event["mark"]))
        if state != event["state"]:
            connection.execute("UPDATE events SET state = ? WHERE id = ?", [state, event["id"]])


def sum_up(connection: sqlite3.Connection, case_ids: Iterable[int]) -> None:
    """After any change to the cases' events or verdicts."""
    for case_id in case_ids:
        if lead := connection.execute(_LEAD, [case_id]).fetchone():
            summed = _totals_of(connection, case_id) | {
                "lead_event": lead["id"],
                "language": lead["language"],
            }
            columns = ", ".join(f"{name} = :{name}" for name in summed)
            connection.execute(f"UPDATE cases SET {columns} WHERE id = :id", summed | {"id": case_id})


def _totals_of(connection: sqlite3.Connection, case_id: int) -> dict[str, Any]:
    totals = dict(connection.execute(_TOTALS, [case_id]).fetchone())
    state = min(totals.pop("states").split(","), key=STATES.index)
    reason = min(totals.pop("reasons").split(","), key=_REASONS.index)
    # A match with a fact-check or a verdict is surer than any score.
    certainty = 1.0 if reason != "score" and state != "retracted" else totals["confidence"]
    verdicts = verdicts_on(connection, case_by_id(connection, case_id)) if state in VERDICTS else []
    return totals | {
        "state": state,
        "reason": reason,
        "urgency": _urgency_of(certainty, totals["reach"], totals["growth"]),
        "judged_at": verdicts[0]["published_at"] if verdicts else None,
    }


def _urgency_of(certainty: float, reach: float, growth: int) -> float:
    """Ten times the reach adds one point, and ten times the growth adds two."""
    return certainty * (1 + math.log10(1 + max(reach, 0)) + 2 * math.log10(1 + max(growth, 0)))


def _latest_verdict(connection: sqlite3.Connection, column: str, subject: str | int) -> Any:
    query = f"SELECT * FROM history WHERE {column} = ? AND action IN {VERDICTS} ORDER BY at DESC, id DESC"
    return connection.execute(query + " LIMIT 1", [subject]).fetchone()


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
