"""What every route is given."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import Depends, HTTPException, Query, Request

from rumorwatch.core.errors import UserError
from rumorwatch.worker.console.api.login import Login
from rumorwatch.worker.console.desk.database import Database
from rumorwatch.worker.console.known import KnownIndex
from rumorwatch.worker.console.lookup import Lookup
from rumorwatch.worker.console.models import Models
from rumorwatch.worker.console.services import Services


class Context:
    def __init__(self, database: Database, login: Login, services: Services, models: Models) -> None:
        self.database, self.login, self.services, self.models = database, login, services, models
        self.lookup, self.known = Lookup(database, services, models), KnownIndex(services)


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


Console = Annotated[Context, Depends(_context)]


def reviewer_of(request: Request, console: Console) -> str:
    return console.login.reviewer_of(request)


Reviewer = Annotated[str, Depends(reviewer_of)]
Offset = Annotated[int, Query(ge=0, le=10**9, description="How many to skip.")]
Limit = Annotated[int, Query(ge=1, le=200)]


@contextmanager
def needing_services() -> Iterator[None]:
    """Inside, a `UserError` is no fault of the caller's."""
    try:
        yield
    except UserError as error:
        raise HTTPException(503, sentence(str(error))) from None


def sentence(message: str) -> str:
    return f"{message[:1].upper()}{message[1:]}."
