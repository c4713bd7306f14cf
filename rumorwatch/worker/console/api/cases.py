"""The routes under /api/cases."""

import sqlite3
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query
from pydantic import BaseModel, ConfigDict, Field

from rumorwatch.core.records.posts import rfc3339
from rumorwatch.worker.console.api.context import Console, Limit, Offset, Reviewer
from rumorwatch.worker.console.desk.accounts import checked_name
from rumorwatch.worker.console.desk.actions import Action, Outcome, Wish, act
from rumorwatch.worker.console.desk.cases import State, find_case, history_of
from rumorwatch.worker.console.desk.filing import Filed, filed_of
from rumorwatch.worker.console.desk.queue import CasePage, CaseRow, Filters, list_cases, root_of, row_of
from rumorwatch.worker.console.view.events import EventView, PostView
from rumorwatch.worker.console.view.threads import ThreadPage

router = APIRouter(prefix="/api/cases", tags=["cases"])

_EVENTS_PAGE = 100
_STATUSES = {"not_found": 404, "conflict": 409, "refused": 422}
_Id = Annotated[str, Field(min_length=1, max_length=256)]
_EventId = Annotated[str | None, Query(max_length=256, description="By default, the case's first event.")]
_Seen = Annotated[
    int | None, Field(description="The case's `version` when you looked. Guards against a conflict.")
]


class Listing(Filters):
    offset: int = Field(0, ge=0, le=10**9)
    limit: int = Field(50, ge=1, le=200)
    claim_id: list[_Id] = Field([], max_length=200, description="Just these cases, whatever the filters.")


@dataclass
class EventRow:
    event_id: str
    state: State
    root: PostView
    started_at: str
    confidence: float
    posts: int
    reach: int


@dataclass
class HistoryEntry:
    """`target` is the assignee, the case merged into, or what an `overtaken` reviewer meant to do."""

    at: str
    action: str
    reviewer: str | None
    event_id: str | None
    target: str | None
    note: str | None


@dataclass
class CaseDetail:
    case: CaseRow
    events: list[EventRow]
    history: list[HistoryEntry]


class _Order(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    action: Action
    note: str = Field("", max_length=2000)
    assignee: str = Field("", max_length=100, description="For `assign`.")
    event_id: str = Field("", max_length=256, description="For `split`: the event that leaves.")
    into: str = Field("", max_length=256, description="For `merge`: the `claim_id` of the case that stays.")

    def wish(self, reviewer: str) -> Wish:
        assignee = checked_name(self.assignee) if self.assignee else None
        return Wish(self.action, reviewer, self.note or None, assignee, self.event_id, self.into)


class CaseAction(_Order):
    seen: _Seen = None


class SeenCase(BaseModel):
    claim_id: _Id
    seen: _Seen = None


class BulkAction(_Order):
    cases: list[SeenCase] = Field(min_length=1, max_length=200)


@router.get("")
def search_cases(console: Console, reviewer: Reviewer, listing: Annotated[Listing, Query()]) -> CasePage:
    """The queue. With no filters it lists the open cases, the most urgent first."""
    with console.database.reading() as connection:
        if not listing.claim_id:
            return list_cases(connection, listing, reviewer, listing.offset, listing.limit)
        cases = {case["id"]: case for id_ in listing.claim_id if (case := find_case(connection, id_))}
        return CasePage(len(cases), [row_of(connection, case) for case in cases.values()])


@router.post("/actions")
def act_on_cases(console: Console, reviewer: Reviewer, order: BulkAction) -> list[Outcome]:
    """Does one thing to several cases. Each has its own outcome, and one that fails stops no other."""
    wish = order.wish(reviewer)
    with console.database.writing() as connection:
        return [act(connection, wish, case.claim_id, case.seen) for case in order.cases]


@router.get("/{claim_id}")
def read_case(console: Console, claim_id: str, offset: Offset = 0) -> CaseDetail:
    """A case, its history and 100 of its events. A case that was merged gives the one it went into."""
    with console.database.reading() as connection:
        return _detail(connection, _case(connection, claim_id), offset)


@router.post("/{claim_id}/actions")
def act_on_case(console: Console, reviewer: Reviewer, claim_id: str, order: CaseAction) -> CaseDetail:
    """Does one thing to a case, and returns it. A split or a merge shows once a worker has made it.

    With `seen`, it answers 409 rather than override what a colleague has done since.
    """
    with console.database.writing() as connection:
        outcome = act(connection, order.wish(reviewer), claim_id, order.seen)
    if outcome.result != "done":
        raise HTTPException(_STATUSES[outcome.result], outcome.detail)
    return read_case(console, claim_id)


@router.get("/{claim_id}/event")
def read_event(console: Console, claim_id: str, event_id: _EventId = None) -> EventView:
    """Why an event alerted, with its evidence at the alert and now, and its confidence over time."""
    return console.lookup.event(_filed(console, claim_id, event_id))


@router.get("/{claim_id}/thread")
def read_thread(
    console: Console, claim_id: str, event_id: _EventId = None, offset: Offset = 0, limit: Limit = 100
) -> ThreadPage:
    """An event's posts as a tree, in reading order."""
    return console.lookup.thread(_filed(console, claim_id, event_id), offset, limit)


def _case(connection: sqlite3.Connection, claim_id: str) -> Any:
    if not (case := find_case(connection, claim_id)):
        raise HTTPException(404, "There is no such case. It was erased, or its alert has yet to be read.")
    return case


def _filed(console: Console, claim_id: str, event_id: str | None) -> Filed:
    with console.database.reading() as connection:
        case = _case(connection, claim_id)
        if not event_id:
            return filed_of(connection, case["lead_event"])
        query = "SELECT id FROM events WHERE event_id = ? AND case_id = ?"
        if not (event := connection.execute(query, [event_id, case["id"]]).fetchone()):
            raise HTTPException(404, "That event is not in this case.")
        return filed_of(connection, event["id"])


def _detail(connection: sqlite3.Connection, case: Any, offset: int) -> CaseDetail:
    events = []
    for event in connection.execute(
        "SELECT * FROM events WHERE case_id = ? ORDER BY alerted_at, id LIMIT ? OFFSET ?",
        [case["id"], _EVENTS_PAGE, offset],
    ).fetchall():
        filed = filed_of(connection, event["id"])
        figures = filed.latest.root.created_at, event["confidence"], event["posts"], round(event["reach"])
        events.append(EventRow(event["event_id"], event["state"], root_of(filed), *figures))
    history = [
        HistoryEntry(
            rfc3339(each["at"]),
            *(each[name] for name in ("action", "reviewer", "event_id", "target", "note")),
        )
        for each in history_of(connection, case)
    ]
    return CaseDetail(row_of(connection, case), events, history)
