"""What a reviewer does to a case."""

import sqlite3
import time
from dataclasses import dataclass, replace
from typing import Any, Literal

import msgspec

from rumorwatch.core.records.posts import rfc3339
from rumorwatch.worker.console.desk.accounts import remember_reviewer
from rumorwatch.worker.console.desk.cases import VERDICTS, find_case, history_of, verdicts_on
from rumorwatch.worker.console.desk.history import Deed, record_deed

Action = Literal["take", "assign", "release", "confirm", "dismiss", "undo", "note", "split", "merge"]
Result = Literal["done", "not_found", "conflict", "refused"]

_DEEDS = {"confirm": "confirmed", "dismiss": "dismissed", "undo": "undone", "take": "assigned"}
_DEEDS |= {"assign": "assigned", "release": "released"}
_RIVALS = (VERDICTS, ("assigned", "released"))  # a deed overrides the others of its group
_TICK_S = 0.002


@dataclass(frozen=True)
class Wish:
    action: Action
    reviewer: str
    note: str | None = None
    assignee: str | None = None  # for assign
    event_id: str | None = None  # for split
    into: str | None = None  # for merge


@dataclass
class Outcome:
    claim_id: str
    result: Result
    detail: str = ""


class _Refused(Exception):
    pass


def act(connection: sqlite3.Connection, wish: Wish, claim_id: str, seen: int | None) -> Outcome:
    """`seen` is the case's `version` as the reviewer had it, so that nobody is overridden unawares."""
    if not (case := find_case(connection, claim_id)):
        return Outcome(claim_id, "not_found", "There is no such case. It may have been erased.")
    history = history_of(connection, case)
    # The later verdict stands, so this one must be the later even if a colleague's clock is fast.
    at = round(max([time.time(), *(entry["at"] + _TICK_S for entry in history[-1:])]), 3)
    deed = Deed(_DEEDS.get(wish.action, wish.action), at, wish.reviewer, case["claim_id"], note=wish.note)
    if seen is not None and (rival := _unseen_rival(history, deed, seen)):
        record_deed(connection, replace(deed, action="overtaken", target=deed.action))
        detail = f"{rival['reviewer'] or 'Someone'} changed this case just before you, and that stands."
        return Outcome(claim_id, "conflict", f"{detail} What you meant to do is in its history.")
    try:
        _carry_out(connection, case, wish, deed)
    except _Refused as refusal:
        return Outcome(claim_id, "refused", str(refusal))
    return Outcome(claim_id, "done")


def _unseen_rival(history: list[Any], deed: Deed, seen: int) -> Any:
    group = next((group for group in _RIVALS if deed.action in group), ())
    last = next((entry for entry in reversed(history) if entry["action"] in group), None)
    if not last or last["id"] <= seen or last["reviewer"] == deed.reviewer:
        return None
    return last if last["action"] != deed.action or deed.action == "assigned" else None


def _carry_out(connection: sqlite3.Connection, case: Any, wish: Wish, deed: Deed) -> None:
    if wish.action == "note":
        if not wish.note:
            raise _Refused("A note needs some text.")
        record_deed(connection, deed)
    elif wish.action in ("take", "assign", "release"):
        assignee = {"take": wish.reviewer, "assign": wish.assignee}.get(wish.action)
        if wish.action == "assign" and not assignee:
            raise _Refused("Name the assignee.")
        connection.execute("UPDATE cases SET assignee = ? WHERE id = ?", [assignee, case["id"]])
        record_deed(connection, replace(deed, target=assignee))
        remember_reviewer(connection, assignee or wish.reviewer)
    elif wish.action == "split":
        _split(connection, case, replace(deed, event_id=wish.event_id))
    elif wish.action == "merge":
        _merge(connection, case, deed, wish.into)
    elif wish.action == "undo":
        _undo(connection, case, deed)
    else:
        _send(connection, deed)


def _undo(connection: sqlite3.Connection, case: Any, deed: Deed) -> None:
    """Takes back the verdict on the claim, and any that were given on its events one by one."""
    latest = {verdict["event_id"]: verdict["action"] for verdict in verdicts_on(connection, case)}
    judged = [event_id for event_id, action in latest.items() if action != "undone"]
    if not judged and case["state"] not in VERDICTS:
        raise _Refused("This case has no verdict to undo.")
    for event_id in judged or [None]:
        _send(connection, replace(deed, claim_id=None, event_id=event_id) if event_id else deed)


def _split(connection: sqlite3.Connection, case: Any, deed: Deed) -> None:
    query = "SELECT 1 FROM events WHERE event_id = ? AND case_id = ?"
    if not connection.execute(query, [deed.event_id, case["id"]]).fetchone():
        raise _Refused("That event is not in this case.")
    if case["events"] == 1:
        raise _Refused("This case has only one event, so there is nothing to split it from.")
    _send(connection, replace(deed, claim_id=None))
    # The event takes its own history along, so the case that it leaves needs an entry too.
    record_deed(connection, replace(deed, action="split_off", event_id=None, note=None))


def _merge(connection: sqlite3.Connection, case: Any, deed: Deed, into: str | None) -> None:
    if not (heir := find_case(connection, into or "")):
        raise _Refused("There is no such case to merge into.")
    if heir["id"] == case["id"]:
        raise _Refused("These are one case already.")
    _send(connection, replace(deed, target=heir["claim_id"]))


def _send(connection: sqlite3.Connection, deed: Deed) -> None:
    """Through the outbox, so that it is neither lost nor held up while Kafka is away."""
    kind = "verdict" if deed.action in VERDICTS else "regroup"
    fields = {kind: deed.action, "event_id": deed.event_id, "claim_id": deed.claim_id, "into": deed.target}
    fields |= {"at": rfc3339(deed.at), "reviewer": deed.reviewer, "note": deed.note}
    value = msgspec.json.encode({name: value for name, value in fields.items() if value})
    key = (deed.event_id or deed.claim_id or "").encode()
    connection.execute("INSERT INTO outbox (key, value) VALUES (?, ?)", [key, value])
    record_deed(connection, deed, published_at=time.time())
