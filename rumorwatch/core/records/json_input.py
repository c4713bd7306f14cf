"""Decodes JSON from outside, within limits of size and nesting."""

import re
from collections.abc import Callable
from itertools import accumulate
from typing import TypeVar

import msgspec

from rumorwatch.core.errors import BadPost

T = TypeVar("T")

MAX_RECORD_BYTES = 512 * 1024
MAX_NESTING = 100  # platforms send under 20 levels

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_DEPTH_STEP = {ord("["): 1, ord("{"): 1, ord("]"): -1, ord("}"): -1}
_FLOAT_ID = re.compile(r"got `float` - at `\$.*\bid`|got `float` - at `\$.*_id`")


def decode_json(decode: Callable[[bytes], T], value: bytes | None, max_bytes: int = MAX_RECORD_BYTES) -> T:
    """`decode` is a msgspec decoder's. Raises `BadPost`, and nothing else, on any bad input."""
    if not value:
        raise BadPost("empty", "the record has no value")
    if len(value) > max_bytes:
        raise BadPost("too_large", f"the record has {len(value)} bytes; the limit is {max_bytes}")
    if _may_nest_deeply(value) and _nesting(value) > MAX_NESTING:
        raise BadPost("invalid_json", f"the JSON is nested more than {MAX_NESTING} levels deep")
    try:
        return decode(value)
    except msgspec.ValidationError as error:
        hint = "; a float has lost digits, so export ids as text" if _FLOAT_ID.search(str(error)) else ""
        raise BadPost("invalid_field", f"{error}{hint}") from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise BadPost("invalid_json", str(error)) from None


def _may_nest_deeply(value: bytes) -> bool:
    """Searching is far quicker than counting, and most records have one or two brackets."""
    braces = value.count(b"{") if value.rfind(b"{") > 0 else 1
    first = value.find(b"[")
    return braces + (value.count(b"[", first) if value.rfind(b"[") > first else 1) > MAX_NESTING


def _nesting(value: bytes) -> int:
    brackets = _STRING.sub(b"", value).translate(None, _NOT_BRACKETS)
    return max(accumulate(map(_DEPTH_STEP.__getitem__, brackets)), default=0)
