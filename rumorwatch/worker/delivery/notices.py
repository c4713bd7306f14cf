"""An alert record as `deliver` reads it: which ones are wanted, and how one is put to a person."""

from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import quote

import msgspec

from rumorwatch.core.records.json_input import decode_json
from rumorwatch.worker.commands.display import counted, percent

_MAX_RECORD_BYTES = 16 * 2**20
_REASONS = {
    "confirmed": "Confirmed rumour",
    "copy": "Copy of a confirmed rumour",
    "known_claim": "Repeat of a fact-checked claim",
}


class Root(msgspec.Struct):
    id: str = ""
    text: str = ""


class FactCheck(msgspec.Struct):
    claim: str = ""
    title: str | None = None
    rating: str | None = None
    url: str | None = None


class Notice(msgspec.Struct):
    """Only the fields that are used, so that the records of older and newer workers pass as well."""

    alert_id: str
    revision: int
    type: str
    at: str = ""
    claim_id: str = ""
    confidence: float = 0.0
    posts: int = 1
    reach: int = 0
    language: str = ""
    reason: str = "score"
    url: str | None = None
    root: Root = msgspec.field(default_factory=Root)
    known_claim: FactCheck | None = None

    @property
    def case(self) -> str:
        return self.claim_id or self.alert_id

    @property
    def headline(self) -> str:
        """It holds nothing that a poster wrote."""
        kind = _REASONS.get(self.reason, "Likely rumour")
        return f"{kind}: confidence {percent(self.confidence)} after {counted(self.posts, 'post')}"

    def case_url(self, console_url: str) -> str:
        path = f"/cases/{quote(self.claim_id, safe='')}" if self.claim_id else "/"
        return console_url.rstrip("/") + path


_decode = msgspec.json.Decoder(Notice).decode


def read_notice(value: bytes | None) -> Notice:
    """Raises `BadPost` if the record is no alert."""
    return decode_json(_decode, value, _MAX_RECORD_BYTES)


@dataclass(frozen=True)
class Filter:
    """A part that is None lets everything through."""

    min_confidence: float | None = None
    min_reach: int | None = None
    languages: Collection[str] | None = None
    reasons: Collection[str] | None = None

    @property
    def is_open(self) -> bool:
        return self == Filter()

    def passes(self, notice: Notice) -> bool:
        return (
            (self.min_confidence is None or notice.confidence >= self.min_confidence)
            and (self.min_reach is None or notice.reach >= self.min_reach)
            and (self.languages is None or notice.language in self.languages)
            and (self.reasons is None or notice.reason in self.reasons)
        )
