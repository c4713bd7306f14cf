"""The routes for known claims, and for trying a text."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field

from rumorwatch.core.matching.known import KnownClaims
from rumorwatch.worker.console.api.context import Console, needing_services
from rumorwatch.worker.console.trial import Trial, try_text

router = APIRouter(prefix="/api", tags=["claims"])

_Text = Annotated[str, Field(min_length=1, max_length=10_000)]


class Sample(BaseModel):
    text: _Text
    replies: list[_Text] = Field([], max_length=100)


@router.post("/score")
def score_text(console: Console, sample: Sample) -> Trial:
    """What the models and the known claims make of a post and its replies. Nothing is stored or sent."""
    with needing_services(), console.models.catalogue() as catalogue:
        return try_text(sample.text, sample.replies, catalogue, KnownClaims())
