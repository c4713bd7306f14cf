"""Ids, counts and lists as spreadsheets, data frames and collectors spell them."""

import re
from contextlib import suppress
from functools import cache
from typing import Any

import msgspec
import pycld2

from rumorwatch.core.records.posts import checked_id

_NOTHING = frozenset(["", "null", "none", "nan", "na", "n/a", "#n/a", "<na>", "nat", "\\n", "-"])
_TRUTHS = dict.fromkeys(["true", "yes", "y", "t", "1", "1.0", "wahr", "vrai", "verdadero"], True)
_TRUTHS |= dict.fromkeys(["false", "no", "n", "f", "0", "0.0", "falsch", "faux", "falso"], False)
# What keeps a spreadsheet from rounding a long number: "1", '1, ="1", ID:1.
_GUARDED = re.compile(r"""=?"([^"]*)"|'(\d+)'?|(?:id|ID): ?(\d+)""")
_WHOLE_FLOAT = re.compile(r"\d+\.0+")
_COMMA_FLOAT = re.compile(r"\d,\d+[eE]\+?\d\d")
_COUNT = re.compile(r"(\d{1,3}(?:[,.' \xa0\u202f]\d{3})+|\d+)(?:[.,]0{1,2})?")
_EXPONENT = re.compile(r"\d+([.,]\d+)?[eE]\+?\d\d?")
_ID_IN_OBJECT = re.compile(r"""["'](?:id|user_id)["']: ?["']?([\w:.-]+)""")
_WORD_IN_LIST = re.compile(r"[^\s,;|\[\]'\"]+")


def cell_of(value: object) -> str:
    """A JSON value as a table would hold it."""
    if value is None or isinstance(value, str):
        return value or ""
    return (
        f"{value:.1f}"
        if isinstance(value, float) and value.is_integer()
        else msgspec.json.encode(value).decode()
    )


def is_nothing(value: object) -> bool:
    return value is None or (
        isinstance(value, str) and len(word := value.strip()) < 5 and word.lower() in _NOTHING
    )


def truth_of(cell: str) -> bool | None:
    return _TRUTHS.get(cell.lower())


def id_of(value: Any, field: str) -> Any:
    """Undoes what a data frame or spreadsheet does to an id, as long as no digit was lost."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return value
    if not (text := cell_of(value)).isalnum():
        if guarded := _GUARDED.fullmatch(text):
            text = guarded[guarded.lastindex or 0]
        if _WHOLE_FLOAT.fullmatch(text) and len(text := text.partition(".")[0]) > 15:
            raise ValueError(f"`{field}` is a float, which has lost digits; export ids as text")
        if _COMMA_FLOAT.fullmatch(text):
            text = text.replace(",", ".")
    return checked_id(text, field)


def count_of(cell: str) -> float | None:
    if count := _COUNT.fullmatch(cell[:30]):
        return int(re.sub(r"\D", "", count[1]))
    return float(cell.replace(",", ".")) if _EXPONENT.fullmatch(cell) else None


def ids_in(cell: str) -> list[str]:
    """Of a list of ids, or of objects with ids, in JSON, in Python's notation or with any separator."""
    return (_ID_IN_OBJECT if "{" in cell else _WORD_IN_LIST).findall(cell)


def texts_in(cell: str) -> list[str]:
    """The cell itself, or the titles and descriptions in a JSON list of links or pictures."""
    if not cell.startswith(("[{", '["', "['", "[]")):
        return [cell]
    with suppress(ValueError, RecursionError):
        found = (
            each.get(key)
            for each in msgspec.json.decode(cell, type=list[dict[str, object]])
            for key in ("title", "description", "alt_text")
        )
        return [text for text in found if isinstance(text, str)]
    return []


def language_in(cell: str) -> str | None:
    """Dashboards write a language's name, and Bluesky a list."""
    if cell.startswith("["):
        return codes[0] if len(codes := ids_in(cell)) == 1 else None
    return _language_codes().get(cell.partition(" ")[0].upper(), cell) if len(cell) > 3 else cell


@cache
def _language_codes() -> dict[str, str]:
    return {name.upper(): code for name, code in pycld2.LANGUAGES}
