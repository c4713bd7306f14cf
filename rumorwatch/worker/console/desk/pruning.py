"""Drops old cases that nobody has worked on, so that the file does not grow for ever."""

import sqlite3
import time
from collections.abc import Iterator
from typing import Any

from rumorwatch.worker.console.desk.cases import State, case_by_id, history_of
from rumorwatch.worker.console.desk.database import Database
from rumorwatch.worker.console.desk.filing import drop_event, filed_of
from rumorwatch.worker.console.desk.overview import LONGEST_PERIOD_DAYS
from rumorwatch.worker.console.view.events import epoch_of

PRUNE_EVERY_S = 3600
_RETRACTED_S = LONGEST_PERIOD_DAYS * 86_400  # so that no figure of the overview changes
_CASES_AT_ONCE = 200  # a reviewer's action waits for one such page at most


def prune(database: Database, keep_unreviewed_s: float | None) -> Iterator[None]:
    """Open cases go only if `keep_unreviewed_s` is given. It yields after each page of cases."""
    ages_s: dict[State, float] = {"retracted": _RETRACTED_S}
    if keep_unreviewed_s is not None:
        ages_s = {"retracted": min(_RETRACTED_S, keep_unreviewed_s), "open": keep_unreviewed_s}
    for state, age_s in ages_s.items():
        cutoff = time.time() - age_s
        with database.reading() as connection:
            query = "SELECT id FROM cases WHERE state = ? AND opened_at < ?"
            case_ids = [case_id for (case_id,) in connection.execute(query, [state, cutoff])]
        for start in range(0, len(case_ids), _CASES_AT_ONCE):
            with database.writing() as connection:
                for case_id in case_ids[start : start + _CASES_AT_ONCE]:
                    _drop_if_idle(connection, case_by_id(connection, case_id), state, cutoff)
            yield


def _drop_if_idle(connection: sqlite3.Connection, case: Any, state: State, cutoff: float) -> None:
    """The case may have changed, or gone, since it was listed."""
    if not case or case["state"] != state or history_of(connection, case):
        return
    events = connection.execute("SELECT * FROM events WHERE case_id = ?", [case["id"]]).fetchall()
    if all(_is_idle(connection, event, cutoff) for event in events):
        for event in events:
            drop_event(connection, event)


def _is_idle(connection: sqlite3.Connection, event: Any, cutoff: float) -> bool:
    """A record can tell of a verdict that the history lacks. One about an old post can be news too."""
    if event["heard"] or event["opened_at"] >= cutoff:
        return False
    return epoch_of(filed_of(connection, event["id"]).latest.at) < cutoff
