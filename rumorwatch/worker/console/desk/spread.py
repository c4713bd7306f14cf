"""Keeps the open cases' reach and growth current. Workers send a record only when those rise tenfold."""

import time

from rumorwatch.core.cases.lookup import stored_states
from rumorwatch.core.state.store import EventReader
from rumorwatch.worker.console.desk.database import Database
from rumorwatch.worker.console.desk.summing import sum_up

SPREAD_EVERY_S = 10
_RECENT_S = 3 * 86_400
_MOST_EVENTS = 2000


def update_spread(database: Database, events: EventReader) -> None:
    """Of the events of the most urgent open cases that have alerted in the last days."""
    now = time.time()
    with database.reading() as connection:
        rows = connection.execute(
            """SELECT events.* FROM cases JOIN events ON case_id = cases.id
            WHERE cases.state = 'open' AND cases.alerted_at > ? AND standing ORDER BY urgency DESC LIMIT ?""",
            [now - _RECENT_S, _MOST_EVENTS],
        ).fetchall()
    states = stored_states(events, [row["event_id"] for row in rows]) if rows else {}
    changed = {}
    for row in rows:
        if (state := states.get(row["event_id"])) and state.root and (score := state.score):
            growth = score.posts_in_hour_before(max(now - state.root.created_at, 0) / 3600)
            spread = score.sums.posts, score.sums.reach, growth
            if spread != (row["posts"], row["reach"], row["growth"]):
                changed[row] = spread
    if changed:
        with database.writing() as connection:
            connection.executemany(
                "UPDATE events SET posts = ?, reach = ?, growth = ? WHERE event_id = ? AND revision = ?",
                [(*spread, row["event_id"], row["revision"]) for row, spread in changed.items()],
            )
            sum_up(connection, {row["case_id"] for row in changed})
