"""Reads a file of fact-checks, by what it holds rather than by its name."""

import html
import json
import lzma
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime
from hashlib import blake2b
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from rumorwatch.core.errors import Ambiguous, BadPost, UserError
from rumorwatch.core.matching.known import KnownClaim
from rumorwatch.core.records.compression import Expansion, ZstdError
from rumorwatch.core.records.links import web_address
from rumorwatch.core.records.tables import DEFAULT_ENCODING, not_text, rows_by_field
from rumorwatch.worker.formats.tables.cells import id_of, is_nothing
from rumorwatch.worker.formats.times import Clock
from rumorwatch.worker.known_claims.claim_review import SPELLINGS, Fields, checks_in
from rumorwatch.worker.known_claims.ratings import is_rated_true

MAX_FILE_BYTES = 2**30
MAX_TEXT_CHARS = 5_000
_SHOWN_SKIPS = 10
_JSON_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:\{[^\0]|\[\s*[\[{\]])")
_BETWEEN_VALUES = re.compile(r"[\s\ufeff]*")
_ENTITY = re.compile(r"&#?\w+;")


class ClaimsFile(NamedTuple):
    claims: list[KnownClaim]
    skipped: list[str]  # where each unusable record is, and why


def read_known_claims(
    path: Path, encoding: str = DEFAULT_ENCODING, is_side_file: bool = False
) -> list[KnownClaim]:
    """Warns of each record that it skips, and raises `UserError` if none is usable.

    Beside an archive, whose encoding it may be, JSON is taken for UTF-8.
    """
    try:
        with path.open("rb") as file:
            content = Expansion(str(path), path.stat().st_size).decompressed(file).read(MAX_FILE_BYTES + 1)
    except (OSError, EOFError, lzma.LZMAError, zlib.error, ZstdError) as error:
        raise UserError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    encoding = DEFAULT_ENCODING if is_side_file and _JSON_START.match(content) else encoding
    claims, skipped = parse_known_claims(content, str(path), encoding)
    for why in skipped[:_SHOWN_SKIPS]:
        print(f"rumorwatch: skipped {why}", file=sys.stderr)
    if skipped[_SHOWN_SKIPS:]:
        print(f"rumorwatch: skipped {len(skipped) - _SHOWN_SKIPS:,} more records of {path}", file=sys.stderr)
    return claims


def parse_known_claims(content: bytes, where: str, encoding: str = DEFAULT_ENCODING) -> ClaimsFile:
    if len(content) > MAX_FILE_BYTES:
        raise UserError(f"{where} holds over {MAX_FILE_BYTES:,} bytes; split it, and import each part")
    claims, skipped = dict[str, KnownClaim](), list[str]()
    for place, fields in _records(content, where, encoding):
        try:
            if isinstance(fields, BadPost):
                raise fields
            claim = _claim_of(fields)
            if claims.get(claim.id, claim).claim != claim.claim:
                claim = _renamed(claim, fields, where, place)
            claims[claim.id] = claim
        except ValueError as error:
            skipped.append(f"{where}, {place}: {error}")
    if not claims:
        why = f" ({skipped[0]})" if skipped else ""
        raise UserError(f"{where} holds no usable claim{why}; give ClaimReview, or records with id and claim")
    return ClaimsFile(list(claims.values()), skipped)


def _records(content: bytes, where: str, encoding: str) -> Iterator[tuple[str, Fields | BadPost]]:
    start = content[:4000].decode(encoding, "ignore").encode()
    if not _JSON_START.match(start) or b"\0" in start:
        rows = rows_by_field(BytesIO(content), where, SPELLINGS, ["id", "claim"], encoding)
        yield from ((f"line {number}", row) for number, row in rows)
        return
    try:
        text = content.decode(encoding)
    except UnicodeError:
        raise not_text(where, encoding) from None
    yield from _json_records(text, where)


def _json_records(text: str, where: str) -> Iterator[tuple[str, Fields | BadPost]]:
    """One document or many: JSON lines, or pages saved one after another."""
    decoder, at, line = json.JSONDecoder(strict=False), 0, 1
    while (start := _BETWEEN_VALUES.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", at, start)
        try:
            document, at = decoder.raw_decode(text, start)
            found = list(checks_in(document))
        except RecursionError:
            raise UserError(f"{where}, line {line}: the JSON is nested too deeply") from None
        except ValueError as error:
            raise UserError(f"{where} is not valid JSON: {error}; correct it there") from None
        for number, fields in enumerate(found, 1):
            yield f"line {line}" if len(found) == 1 else f"claim {number} from line {line}", fields
        line += text.count("\n", start, at)


def _claim_of(fields: Fields) -> KnownClaim:
    claim, title, rating, day = (_text(fields, name) for name in ("claim", "title", "rating", "date"))
    if not claim:
        raise ValueError("`claim` is empty")
    url = web_address(_text(fields, "url"))
    given = fields.get("id", fields.get("own_id"))
    if "id" in fields and is_nothing(given):
        raise ValueError("`id` is empty")
    claim_id = id_of(given.strip() if isinstance(given, str) else given, "id") if given is not None else None
    if not isinstance(claim_id, str | None):
        raise ValueError("`id` is neither text nor a whole number")
    is_true = fields.get("is_true", is_rated_true(rating or ""))
    return KnownClaim(claim_id or _made_id(claim, url), claim, title, rating, url, day and _day(day), is_true)


def _text(fields: Fields, name: str) -> str | None:
    value: Any = fields.get(name)
    if isinstance(value, list | dict):
        raise ValueError(f"`{name}` is not text")
    if is_nothing(value):
        return None
    text = " ".join(str(value).split()).encode(errors="replace").decode()
    if len(text) > MAX_TEXT_CHARS:
        raise ValueError(f"`{name}` has {len(text):,} characters; the limit is {MAX_TEXT_CHARS:,}")
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text) or None


def _day(text: str) -> str:
    """As 2024-03-01. A date is only shown, so one that is unclear stays as it was written."""
    with suppress(ValueError):
        return date.fromisoformat(text[:10]).isoformat()
    with suppress(ValueError, Ambiguous):
        if len(text) > 4:
            return datetime.fromtimestamp(Clock().read(text, "date"), UTC).date().isoformat()
    return text


def _made_id(claim: str, url: str | None) -> str:
    """The same at every import. One page may check several claims, and several pages one."""
    return blake2b(f"{url} {claim}".encode(), digest_size=8).hexdigest()


def _renamed(claim: KnownClaim, fields: Fields, where: str, place: str) -> KnownClaim:
    """For a second claim with one id, which publishers give to all the reviews on a page."""
    if "id" in fields:
        raise UserError(f"{where}, {place}: an earlier claim has the id {claim.id!r} too; give each its own")
    return replace(claim, id=_made_id(claim.claim, claim.url))
