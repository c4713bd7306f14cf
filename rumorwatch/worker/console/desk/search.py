"""Full-text search over events and notes, on SQLite's FTS5."""

import re
import sqlite3
from collections.abc import Iterable

from rumorwatch.core.text.normalising import normalised
from rumorwatch.worker.console.desk.database import ask_for_wipe

# A row's id is its case's id, then the id of its event or note, so that a match needs no join.
_CASE_BITS, _NOTE_BIT = 32, 1 << 31
MATCHING_CASES = f"SELECT rowid >> {_CASE_BITS} FROM search WHERE search MATCH :match"

# Chinese, Japanese, Thai and emoji have no spaces, so each character is a word, and a query is a phrase.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2600-\u27bf\u3040-\u30ff\u3400-\u9fff\U0001f000-\U000323af]"
)
_OPTIONAL = re.compile("[\0\u0640\u064b-\u0652\u200d\ufe0e\ufe0f]")  # Arabic's vowels, and parts of emoji
_TERM = re.compile(r'"([^"]*)"|(\S+)')
_SHORTEST_PREFIX = 3


def event_row(case_id: int, event: int) -> int:
    return case_id << _CASE_BITS | event


def note_row(case_id: int, history_id: int) -> int:
    return case_id << _CASE_BITS | _NOTE_BIT | history_id


def index(connection: sqlite3.Connection, row: int, texts: Iterable[str | None]) -> None:
    words = "\n".join(map(_searchable, filter(None, texts)))
    stored = connection.execute("SELECT words FROM search WHERE rowid = ?", [row]).fetchone()
    if not stored or stored["words"] != words:
        connection.execute("REPLACE INTO search (rowid, words) VALUES (?, ?)", [row, words])
        if stored:
            ask_for_wipe(connection)


def unindex(connection: sqlite3.Connection, row: int) -> None:
    connection.execute("DELETE FROM search WHERE rowid = ?", [row])
    ask_for_wipe(connection)


def take_notes(connection: sqlite3.Connection, case_id: int) -> list[sqlite3.Row]:
    """Removes the rows of a case's notes, and returns them."""
    span = note_row(case_id, 0), note_row(case_id, _NOTE_BIT - 1)
    notes = connection.execute("SELECT rowid, words FROM search WHERE rowid BETWEEN ? AND ?", span).fetchall()
    for row, _ in notes:
        unindex(connection, row)
    return notes


def move_notes(connection: sqlite3.Connection, case_id: int, heir_id: int) -> None:
    for row, words in take_notes(connection, case_id):
        index(connection, note_row(heir_id, row % _NOTE_BIT), [words])


def match_of(query: str) -> str:
    """Every word must be there, or begin a word. Quotes make a phrase. Nothing else is syntax."""
    terms = []
    for phrase, word in _TERM.findall(query.replace("“", '"').replace("”", '"')):
        text = _searchable(phrase or word).replace('"', " ")
        is_prefix = len(text) >= _SHORTEST_PREFIX and text[-_SHORTEST_PREFIX:].isalnum() and not phrase
        terms.append(f'"{text}"' + "*" * is_prefix)
    return " ".join(terms)


def _searchable(text: str) -> str:
    """Disguised letters are found as the models read them."""
    return _UNSPACED.sub(r" \g<0> ", _OPTIONAL.sub("", normalised(text)).casefold())
