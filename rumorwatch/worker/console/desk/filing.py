"""Files alerts and erasures. Each may come twice, and an erasure before or after what it erases."""

import sqlite3
from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec.structs import replace

from rumorwatch.core.cases.alerts import Alert, QuotedPost
from rumorwatch.worker.console.desk import search
from rumorwatch.worker.console.desk.cases import case_by_id, drop_case, fold_into
from rumorwatch.worker.console.desk.database import ask_for_wipe, listed
from rumorwatch.worker.console.desk.marks import erased_among, event_mark, mark_of, marks_of
from rumorwatch.worker.console.desk.summing import sum_up, update_states
from rumorwatch.worker.console.view.events import epoch_of

_MOST_POINTS = 200


class Filed(msgspec.Struct):
    """What is kept of an event's records."""

    latest: Alert
    first: Alert | None  # without its text: no record follows if a post that only this one quotes is deleted
    points: list[tuple[float, float]]  # the time and confidence of each record
    erased: set[str] = set()  # ids of posts that `latest` quotes


_unpack = msgspec.msgpack.Decoder(Filed).decode
_pack = msgspec.msgpack.Encoder().encode


def filed_of(connection: sqlite3.Connection, event: int) -> Filed:
    return _unpack(connection.execute("SELECT filed FROM records WHERE event = ?", [event]).fetchone()[0])


def file_alerts(connection: sqlite3.Connection, alerts: Iterable[tuple[Alert, float]]) -> None:
    """Each comes with the time at which it was published."""
    touched: set[int] = set()
    for alert, published_at in alerts:
        touched.update(_file_alert(connection, alert, published_at))
    sum_up(connection, touched)


def file_erasures(connection: sqlite3.Connection, erasures: Iterable[str]) -> None:
    marks = listed(map(mark_of, erasures))
    connection.execute("INSERT OR IGNORE INTO erasures SELECT value FROM json_each(?)", [marks])
    chosen = "IN (SELECT value FROM json_each(?))"
    if connection.execute(f"DELETE FROM history WHERE event_mark {chosen}", [marks]).rowcount:
        ask_for_wipe(connection)
    whole = connection.execute(f"SELECT * FROM events WHERE mark {chosen}", [marks]).fetchall()
    for event in whole:
        drop_event(connection, event)
    quoting = connection.execute(
        f"SELECT * FROM events WHERE id IN (SELECT event FROM quotes WHERE mark {chosen})", [marks]
    ).fetchall()
    for event in quoting:
        filed = filed_of(connection, event["id"])
        _keep_record(connection, event, filed, _quoted_marks(filed.latest))
        ask_for_wipe(connection)
    sum_up(connection, {event["case_id"] for event in whole + quoting})


def _file_alert(connection: sqlite3.Connection, alert: Alert, published_at: float) -> list[int]:
    """Returns the cases that it changed."""
    mark = event_mark(alert.event_id)
    before = connection.execute("SELECT * FROM events WHERE event_id = ?", [alert.event_id]).fetchone()
    if (before and before["revision"] >= alert.revision) or erased_among(connection, [mark]):
        return []
    case = _open_case(connection, alert.claim_id or alert.alert_id)
    filed = filed_of(connection, before["id"]) if before else Filed(alert, None, [])
    quoted_before = _quoted_marks(filed.latest) if before else {}
    if _has_expired_root(alert, filed.latest.root):  # another record follows if that root is removed
        alert = replace(alert, root=filed.latest.root, url=filed.latest.url)
    filed.latest = alert
    filed.erased &= {post.id for post in (alert.root, *alert.evidence)}
    if alert.type == "raised" and not before:
        filed.first = replace(
            alert, root=_blank(alert.root), evidence=list(map(_blank, alert.evidence)), url=None
        )
    filed.points = [*filed.points[: _MOST_POINTS - 1], (epoch_of(alert.at), alert.confidence)]

    columns = {
        "case_id": case["id"],
        "revision": alert.revision,
        "standing": alert.type != "retracted",
        "language": alert.language,
        "is_confirmed": alert.reason in ("copy", "confirmed"),
        "posts": alert.posts,
        "reach": float(alert.reach),
        "growth": alert.growth,
        "confidence": alert.confidence,
    }
    columns["heard"] = alert.verdict and alert.verdict.verdict
    if alert.verdict:
        columns["heard_at"] = epoch_of(alert.verdict.at)
    if before:
        changes = ", ".join(f"{name} = :{name}" for name in columns)
        statement = f"UPDATE events SET {changes} WHERE id = {before['id']}"
    else:
        columns |= {"event_id": alert.event_id, "mark": mark, "reason": alert.reason, "has_text": False}
        columns |= {"alerted_at": epoch_of(alert.at), "opened_at": published_at}
        statement = f"INSERT INTO events ({', '.join(columns)}) VALUES (:{', :'.join(columns)})"
    [event] = connection.execute(statement + " RETURNING *", columns).fetchall()
    _keep_record(connection, event, filed, quoted_before)
    update_states(connection, case["claim_id"], [event])
    connection.execute("INSERT OR IGNORE INTO languages VALUES (?)", [alert.language])

    if not before or before["case_id"] == case["id"]:
        return [case["id"]]
    search.unindex(connection, search.event_row(before["case_id"], before["id"]))
    if _is_empty(connection, before["case_id"]):
        fold_into(connection, case_by_id(connection, before["case_id"]), case)
    return [case["id"], before["case_id"]]


def _has_expired_root(alert: Alert, earlier: QuotedPost) -> bool:
    """Its record then quotes nothing or, if the thread has flared up again, a later stand-in for the root."""
    root = alert.root
    is_stand_in = (
        root.id == alert.event_id and root.author_id is None and root.created_at != earlier.created_at
    )
    return bool(alert.model) and not root.text and (is_stand_in or not alert.evidence)


def _open_case(connection: sqlite3.Connection, claim_id: str) -> Any:
    statement = "INSERT INTO cases (claim_id) VALUES (?) ON CONFLICT (claim_id) DO UPDATE SET moved_to = NULL"
    [case] = connection.execute(statement + " RETURNING *", [claim_id]).fetchall()
    if case["state"] is None:  # the verdicts topic may have been read before the alerts
        query = "SELECT id, note FROM history WHERE claim_id = ? AND note IS NOT NULL"
        for history_id, note in connection.execute(query, [claim_id]).fetchall():
            search.index(connection, search.note_row(case["id"], history_id), [note])
    return case


def _is_empty(connection: sqlite3.Connection, case_id: int) -> bool:
    return not connection.execute("SELECT 1 FROM events WHERE case_id = ?", [case_id]).fetchone()


def _keep_record(
    connection: sqlite3.Connection, event: Any, filed: Filed, quoted_before: dict[int, list[str]]
) -> None:
    """Stores and indexes it, less what has been erased."""
    alert, quoted = filed.latest, _quoted_marks(filed.latest)
    if erased := erased_among(connection, quoted):
        filed.erased.update(post_id for mark in erased for post_id in quoted[mark])
        alert = filed.latest = _without(alert, filed.erased)
        quoted = _quoted_marks(alert)
    for statement, marks in (
        ("DELETE FROM quotes WHERE mark = ? AND event = ?", quoted_before.keys() - quoted),
        ("INSERT OR IGNORE INTO quotes VALUES (?, ?)", quoted.keys() - quoted_before),
    ):
        connection.executemany(statement, [(mark, event["id"]) for mark in marks])
    connection.execute("REPLACE INTO records VALUES (?, ?)", [event["id"], _pack(filed)])
    connection.execute("UPDATE events SET has_text = ? WHERE id = ?", [bool(alert.root.text), event["id"]])
    index_event(connection, event, alert)


def index_event(connection: sqlite3.Connection, event: Any, alert: Alert) -> None:
    """Notes on the event itself go in its row, so that they move and are erased with it."""
    replies = sorted(post.text for post in alert.evidence if post.id != alert.root.id)
    fact_check = alert.known_claim.claim if alert.known_claim else None
    names = alert.event_id, alert.claim_id, alert.root.author_id, alert.root.url, fact_check
    query = "SELECT note FROM history WHERE event_mark = ? ORDER BY id"
    notes = [note for (note,) in connection.execute(query, [event["mark"]])]
    row = search.event_row(event["case_id"], event["id"])
    search.index(connection, row, [alert.root.text, *replies, *names, *notes])


def drop_event(connection: sqlite3.Connection, event: Any) -> None:
    marks = _quoted_marks(filed_of(connection, event["id"]).latest)
    connection.executemany(
        "DELETE FROM quotes WHERE mark = ? AND event = ?", [(m, event["id"]) for m in marks]
    )
    connection.execute("DELETE FROM records WHERE event = ?", [event["id"]])
    connection.execute("DELETE FROM events WHERE id = ?", [event["id"]])
    search.unindex(connection, search.event_row(event["case_id"], event["id"]))
    if _is_empty(connection, event["case_id"]):
        drop_case(connection, case_by_id(connection, event["case_id"]))


def _quoted_marks(alert: Alert) -> dict[int, list[str]]:
    """The ids of the quoted posts that each erasure would cover."""
    quoted: dict[int, list[str]] = {}
    for post in {each.id: each for each in (*alert.evidence, alert.root)}.values():
        for mark in marks_of(alert.event_id, post.id, post.author_id):
            quoted.setdefault(mark, []).append(post.id)
    return quoted


def _blank(post: QuotedPost) -> QuotedPost:
    return replace(post, text="", author_id=None, url=None)


def _without(alert: Alert, post_ids: set[str]) -> Alert:
    alert = replace(
        alert, evidence=[_blank(post) if post.id in post_ids else post for post in alert.evidence]
    )
    return replace(alert, root=_blank(alert.root), url=None) if alert.root.id in post_ids else alert
