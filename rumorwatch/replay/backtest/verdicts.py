"""The file of `replay --verdicts`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from rumorwatch.core.cases.files import CaseFiles
from rumorwatch.core.errors import BadPost, UserError
from rumorwatch.core.records.verdicts import Review, decode_verdict
from rumorwatch.core.session import Session


def read_verdicts(path: Path) -> list[Review]:
    verdicts = []
    for number, line in enumerate(path.read_text("utf-8-sig", errors="replace").split("\n"), 1):
        try:
            verdicts += [decode_verdict(line.encode(), None)] if line.strip() else []
        except BadPost as error:
            raise UserError(
                f"{path}, line {number}: {error}; write a JSON verdict with `at` on each line"
            ) from None
    return verdicts


def never_met(session: Session, reviews: Sequence[Review]) -> Iterator[str]:
    """The events and claims that verdicts name, but that the archive did not have."""
    files = CaseFiles(session.case_store)
    for review in reviews:
        event_id = getattr(review, "event_id", None)
        if event_id and event_id not in session.states and not session.case(event_id).root:
            yield f"event {event_id}"
        for claim_id in filter(None, (getattr(review, "claim_id", None), getattr(review, "into", None))):
            if not files.claim(claim_id).joined:
                yield f"claim {claim_id}"
