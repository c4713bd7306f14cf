"""Puts the routes, the pages and the guard together."""

import sqlite3
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from rumorwatch import __version__
from rumorwatch.core.errors import UserError
from rumorwatch.worker.console.api import cases, claims, team
from rumorwatch.worker.console.api.context import Context, reviewer_of, sentence
from rumorwatch.worker.console.api.guard import Guard

_STATIC = Path(__file__).parents[1] / "static"
_PAGES = ("/", "/cases/{claim_id}", "/overview", "/claims", "/try")
_DESCRIPTION = "All that the console's pages show and do."


@dataclass
class Problem:
    """`detail` says what went wrong, in words for a person."""

    detail: str


def create_app(context: Context, allowed_hosts: Collection[str] = ()) -> FastAPI:
    # FastAPI's own pages for the schema would load their scripts from the network.
    app = FastAPI(
        title="rumorwatch console",
        version=__version__,
        description=_DESCRIPTION,
        docs_url=None,
        redoc_url=None,
        responses={status: {"model": Problem} for status in ("4XX", "5XX")},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.context = context
    app.add_middleware(Guard, allowed_hosts=allowed_hosts)
    app.include_router(team.sessions)
    for router in (cases.router, claims.router, team.router):
        app.include_router(router, dependencies=[Depends(reviewer_of)])
    app.mount("/static", StaticFiles(directory=_STATIC))
    for path in _PAGES:
        app.add_api_route(path, lambda: FileResponse(_STATIC / "index.html"), include_in_schema=False)
    app.add_api_route("/healthz", lambda: "ok", include_in_schema=False)

    @app.exception_handler(RequestValidationError)
    def explain_bad_request(_: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])).encode(errors="replace").decode()
        return JSONResponse({"detail": f"{where}: {first['msg']}."}, 422)

    @app.exception_handler(UserError)
    def explain_refusal(_: Request, error: UserError) -> JSONResponse:
        return JSONResponse({"detail": sentence(str(error))}, 422)

    @app.exception_handler(sqlite3.OperationalError)
    def explain_disk(_: Request, error: sqlite3.OperationalError) -> JSONResponse:
        return JSONResponse({"detail": f"The console cannot use its file ({error}). Nothing was saved."}, 503)

    return app
