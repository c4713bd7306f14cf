"""The routes for known claims, and for trying a text."""

from contextlib import ExitStack
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from rumorwatch.core.errors import UserError
from rumorwatch.core.matching.known import KNOWN, KnownClaims
from rumorwatch.worker.console.api.context import Console, Context, Limit, Offset, needing_services
from rumorwatch.worker.console.trial import Trial, try_text
from rumorwatch.worker.console.view.events import FactCheck, view_fact_check
from rumorwatch.worker.known_claims.files import parse_known_claims
from rumorwatch.worker.known_claims.keeping import drop_claims, put_claims

router = APIRouter(prefix="/api", tags=["claims"])

_FOUND, _SHOWN_SKIPS = 10, 20
_Text = Annotated[str, Field(min_length=1, max_length=10_000)]
_FILE_BODY = {"requestBody": {"required": True, "content": {"application/octet-stream": {}}}}


@dataclass
class ClaimPage:
    total: int
    claims: list[FactCheck]


@dataclass
class ImportResult:
    """`problems` says where the first of the `skipped` records are, and what is wrong with them."""

    added: int
    updated: int
    unchanged: int
    rated_true: int
    skipped: int
    problems: list[str]


class Sample(BaseModel):
    text: _Text
    replies: list[_Text] = Field([], max_length=100)


@router.get("/claims")
def list_claims(
    console: Console, q: Annotated[str, Query(max_length=1000)] = "", offset: Offset = 0, limit: Limit = 50
) -> ClaimPage:
    """The known claims, the last imported first. With `q`, the ten that are closest to it."""
    with needing_services():
        if not q.strip():
            total, claims = console.known.page(offset, limit)
            return ClaimPage(total, list(map(view_fact_check, claims)))
        with console.known.current() as known:
            found = known.search(q, _FOUND)
    return ClaimPage(len(found), [view_fact_check(each.claim) for each in found][offset : offset + limit])


@router.post("/claims", openapi_extra=_FILE_BODY)
async def import_claims(
    console: Console, request: Request, name: Annotated[str, Query(max_length=300)] = "the file"
) -> ImportResult:
    """The body is a UTF-8 file, as `rumorwatch claims import` takes. A claim replaces any with its id."""
    # The body is read only here, once the caller is known.
    return await run_in_threadpool(_import, console, await request.body(), name)


@router.delete("/claims", status_code=204)
def remove_claim(console: Console, id: Annotated[str, Query(min_length=1, max_length=2000)]) -> None:
    with needing_services(), console.services.writing_cases() as (store, write):
        if store.read_notes([KNOWN + id]) == [b""]:
            raise HTTPException(404, "No known claim has that id.")
        drop_claims([id], store, write)


@router.post("/score")
def score_text(console: Console, sample: Sample) -> Trial:
    """What the models and the known claims make of a post and its replies. Nothing is stored or sent."""
    with needing_services(), ExitStack() as stack:
        try:
            known, caveat = stack.enter_context(console.known.current()), None
        except UserError as error:
            known, caveat = KnownClaims(), f"It was not compared with the known claims: {error}."
        trial = try_text(sample.text, sample.replies, stack.enter_context(console.models.catalogue()), known)
    trial.detail = trial.detail or caveat
    return trial


def _import(console: Context, content: bytes, name: str) -> ImportResult:
    try:
        claims, skipped = parse_known_claims(content, name)
    except UserError as error:  # as it stands, since it starts with the file's name
        raise HTTPException(422, f"{error}.") from None
    with needing_services(), console.services.writing_cases() as (store, write):
        done = put_claims(claims, store, write)
    return ImportResult(*done, sum(claim.is_true for claim in claims), len(skipped), skipped[:_SHOWN_SKIPS])
