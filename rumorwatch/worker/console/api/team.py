"""The routes for sessions, watches, the overview and the console's own state."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Query, Request, Response
from pydantic import BaseModel, Field

from rumorwatch.worker.console.api.context import Console, Reviewer, needing_services, sentence
from rumorwatch.worker.console.api.login import Mode
from rumorwatch.worker.console.desk import accounts, watches
from rumorwatch.worker.console.desk.overview import LONGEST_PERIOD_DAYS, Overview, overview_of
from rumorwatch.worker.console.desk.queue import Filters
from rumorwatch.worker.console.services import Workers

router = APIRouter(prefix="/api", tags=["team"])
sessions = APIRouter(prefix="/api/session", tags=["session"])  # open to callers who have not signed in

_WatchId = Annotated[int, Path(ge=0, le=2**62)]
_NO_WATCH = "There is no such watch."


@dataclass
class Status:
    """`changes` differs once anything has changed. `unsent` counts verdicts that Kafka has yet to take."""

    changes: int
    reviewer: str
    login: Mode
    demo: bool
    problem: str | None
    catching_up: bool
    unsent: int
    open: int
    mine: int
    reviewers: list[str]
    languages: list[str]


class Credentials(BaseModel):
    name: str = Field(max_length=100)
    password: str = Field("", max_length=1000, description="Not needed where there is no login.")


class NewWatch(BaseModel):
    name: str = Field(min_length=1, max_length=60)
    filters: Filters


@dataclass
class WatchId:
    id: int


@sessions.post("", status_code=204)
def sign_in(console: Console, credentials: Credentials, request: Request, response: Response) -> None:
    """Sets the cookie that the other routes need."""
    token = console.login.sign_in(credentials.name, credentials.password)
    is_secure = request.headers.get("origin", "").startswith("https:")
    response.set_cookie(console.login.cookie, token, accounts.SESSION_S, secure=is_secure, httponly=True)


@sessions.delete("", status_code=204)
def sign_out(console: Console, request: Request, response: Response) -> None:
    with console.database.writing() as connection:
        accounts.end_session(connection, request.cookies.get(console.login.cookie, ""))
    response.delete_cookie(console.login.cookie)


@router.get("/status")
def read_status(console: Console, reviewer: Reviewer) -> Status:
    """Who you are, and whether the console is up to date. It is cheap enough to poll."""
    services, changes = console.services, console.database.changes
    with console.database.reading() as connection:
        unsent, still_open, mine = connection.execute(
            """SELECT (SELECT count(*) FROM outbox), (SELECT count(*) FROM cases WHERE state = 'open'),
            (SELECT count(*) FROM cases WHERE assignee = ? AND +state = 'open')""",
            [reviewer],
        ).fetchone()
        reviewers, languages = (
            [name for (name,) in connection.execute(f"SELECT name FROM {table} ORDER BY name")]
            for table in ("reviewers", "languages")
        )
    problem = services.problem
    return Status(
        changes=changes,
        reviewer=reviewer,
        login=console.login.mode(),
        demo=services.is_demo,
        problem=problem and sentence(problem),
        catching_up=services.is_catching_up,
        unsent=unsent,
        open=still_open,
        mine=mine,
        reviewers=reviewers,
        languages=languages,
    )


@router.get("/overview")
def read_overview(
    console: Console, days: Annotated[int, Query(ge=1, le=LONGEST_PERIOD_DAYS)] = 7
) -> Overview:
    """Open cases, the time to a verdict, and the share confirmed by reason and language."""
    with console.database.reading() as connection:
        return overview_of(connection, days)


@router.get("/workers")
def read_workers(console: Console) -> Workers:
    """Whether workers are keeping up with the posts topic."""
    with needing_services():
        return console.services.workers()


@router.get("/watches")
def list_watches(console: Console, reviewer: Reviewer) -> list[watches.Watch]:
    with console.database.reading() as connection:
        return watches.list_watches(connection, reviewer)


@router.post("/watches", status_code=201)
def add_watch(console: Console, reviewer: Reviewer, watch: NewWatch) -> WatchId:
    """Saves a search for the whole team."""
    with console.database.writing() as connection:
        watch_id = watches.add_watch(connection, watch.name, watch.filters, reviewer)
        if watch_id is None:
            raise HTTPException(422, f"There are {watches.MOST_WATCHES} watches already. Remove one first.")
        watches.visit_watch(connection, watch_id, reviewer)
    return WatchId(watch_id)


@router.post("/watches/{watch_id}/visit", status_code=204)
def visit_watch(console: Console, reviewer: Reviewer, watch_id: _WatchId) -> None:
    """Its present cases no longer count as new for you."""
    with console.database.writing() as connection:
        if not watches.visit_watch(connection, watch_id, reviewer):
            raise HTTPException(404, _NO_WATCH)


@router.delete("/watches/{watch_id}", status_code=204)
def remove_watch(console: Console, watch_id: _WatchId) -> None:
    with console.database.writing() as connection:
        if not watches.remove_watch(connection, watch_id):
            raise HTTPException(404, _NO_WATCH)
