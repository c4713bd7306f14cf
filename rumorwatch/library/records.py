"""From Python's values to the JSON that the formats read."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

import msgspec

from rumorwatch.core.errors import BadPost

Record = Mapping[str, Any] | str | bytes


def as_json(record: object) -> bytes:
    try:
        if isinstance(record, str | bytes):
            return record.encode() if isinstance(record, str) else record
        return msgspec.json.encode(record, enc_hook=_plain)
    except (TypeError, ValueError, RecursionError) as error:
        raise BadPost("invalid_json", f"it cannot be written as JSON: {error}") from None


def _plain(value: Any) -> Any:
    """A data frame's rows hold numbers, times and gaps of their own types."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"it holds a {type(value).__name__}")
