"""Lists and searches cases."""

import sqlite3
import time
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from rumorwatch.core.records.posts import rfc3339
from rumorwatch.worker.console.desk import search
from rumorwatch.worker.console.desk.cases import State, history_of
from rumorwatch.worker.console.desk.database import listed
from rumorwatch.worker.console.desk.filing import Filed, filed_of
from rumorwatch.worker.console.view.events import PostView, view_quoted

Order = Literal["urgency", "newest", "reach", "confidence"]
_ORDERS = {"urgency": "urgency", "newest": "alerted_at", "reach": "reach", "confidence": "confidence"}
_LISTED_CHARS = 300

_Word = Annotated[str, Field(max_length=100)]


class Filters(BaseModel):
    model_config = ConfigDict(extra="forbid")

    q: str = Field(default="", max_length=300, description="Words that must all occur. Quotes make a phrase.")
    state: State | Literal["all"] = "open"
    language: _Word | None = None
    reason: Literal["score", "known_claim", "copy", "confirmed"] | None = None
    assignee: _Word | None = Field(default=None, description="A name, `me` or `nobody`.")
    hours: float | None = Field(default=None, gt=0, le=1e6, description="Alerted within this many hours.")
    since: AwareDatetime | None = Field(default=None, description="Alerted at or after this time.")
    until: AwareDatetime | None = Field(default=None, description="Alerted before this time.")
    sort: Order = "urgency"


@dataclass
class CaseRow:
    """A case as the queue lists it. `root` is that of its first event. `version` rises with its history."""

    claim_id: str
    version: int
    state: State
    assignee: str | None
    root: PostView
    language: str
    reason: str
    events: int
    posts: int
    reach: int
    growth: int
    confidence: float
    urgency: float
    alerted_at: str
    notes: int


@dataclass
class CasePage:
    total: int
    cases: list[CaseRow]


def list_cases(
    connection: sqlite3.Connection, filters: Filters, reviewer: str, offset: int, limit: int
) -> CasePage:
    where, values = _conditions(filters, reviewer)
    # Matching a common word is most of the work, so the count and the page share one search.
    sharing = "MATERIALIZED" if values["match"] else "NOT MATERIALIZED"
    rows = connection.execute(
        f"""WITH found AS {sharing} (SELECT id, {_ORDERS[filters.sort]} AS rank FROM {where})
        SELECT count(*) FROM found UNION ALL
        SELECT id FROM (SELECT id FROM found ORDER BY rank DESC, id DESC LIMIT :limit OFFSET :offset)""",
        values | {"limit": limit, "offset": offset},
    )
    total, *case_ids = (number for (number,) in rows)
    cases = connection.execute(
        "SELECT cases.* FROM json_each(?) AS page JOIN cases ON cases.id = value ORDER BY page.key",
        [listed(case_ids)],
    )
    return CasePage(total, [row_of(connection, case) for case in cases])


def count_cases(connection: sqlite3.Connection, filters: Filters, reviewer: str, after: int = 0) -> Any:
    """How many match, and how many of those were opened after the case with that id."""
    where, values = _conditions(filters, reviewer)
    query = f"SELECT count(*), count(*) FILTER (WHERE id > :after) FROM {where}"
    return connection.execute(query, values | {"after": after}).fetchone()


def row_of(connection: sqlite3.Connection, case: Any) -> CaseRow:
    history = history_of(connection, case)
    return CaseRow(
        **{name: case[name] for name in _STORED_AS_SHOWN},
        version=max((entry["id"] for entry in history), default=0),
        root=root_of(filed_of(connection, case["lead_event"])),
        reach=round(case["reach"]),
        alerted_at=rfc3339(case["alerted_at"]),
        notes=sum(bool(entry["note"]) for entry in history),
    )


_STORED_AS_SHOWN = CaseRow.__annotations__.keys() - {"version", "root", "reach", "alerted_at", "notes"}


def root_of(filed: Filed, most_chars: int = _LISTED_CHARS) -> PostView:
    root = filed.latest.root
    if root.id in filed.erased or not (root.text or filed.latest.model):
        return PostView(root.id, absent="removed")
    return view_quoted(root, most_chars)


def _conditions(filters: Filters, reviewer: str) -> tuple[str, dict[str, Any]]:
    """What follows FROM in a query for the matching cases, and its parameters."""
    assignee = reviewer if filters.assignee == "me" else filters.assignee
    wanted = [
        (f"id IN ({search.MATCHING_CASES})", "match", search.match_of(filters.q)),
        ("language = :language", "language", filters.language),
        ("reason = :reason", "reason", filters.reason),
        ("assignee IS NULL" if assignee == "nobody" else "assignee = :assignee", "assignee", assignee),
        ("alerted_at >= :recent", "recent", filters.hours and time.time() - 3600 * filters.hours),
        ("alerted_at >= :since", "since", filters.since and filters.since.timestamp()),
        ("alerted_at < :until", "until", filters.until and filters.until.timestamp()),
    ]
    conditions = [condition for condition, _, value in wanted if value]
    if filters.state == "all":
        conditions.append("+state IS NOT NULL")
    else:  # the plus keeps it off the state's index, which only pays when it holds all that is asked for
        conditions.append("+state = :state" if conditions or filters.sort != "urgency" else "state = :state")
    values = {name: value for _, name, value in wanted} | {"state": filters.state}
    return "cases WHERE " + " AND ".join(conditions), values
