"""Reviewers, their passwords and their sessions. Only hashes of passwords and tokens are stored."""

import hashlib
import hmac
import secrets
import sqlite3
import time

from rumorwatch.core.errors import UserError

SESSION_S = 14 * 86_400
SHORTEST_PASSWORD = 8
_LONGEST_NAME = 100
_RESERVED_NAMES = ("me", "nobody")  # the assignee filter gives them a meaning


def checked_name(name: str) -> str:
    name = name.strip()
    if not (0 < len(name) <= _LONGEST_NAME and name.isprintable()) or name in _RESERVED_NAMES:
        raise UserError(f'a name has 1 to {_LONGEST_NAME} printable characters, and is not "me" or "nobody"')
    return name


def hash_password(password: str, salt: str | None = None) -> str:
    salt = salt or secrets.token_hex(16)
    # One of the costs that OWASP recommends for scrypt: 16 MB, five times over.
    digest = hashlib.scrypt(password.encode(errors="replace"), salt=salt.encode(), n=2**14, r=8, p=5)
    return f"{salt}${digest.hex()}"


def is_password(password: str, stored: str | None) -> bool:
    """It takes as long when there is no such account."""
    salt = stored.partition("$")[0] if stored else None
    return hmac.compare_digest(hash_password(password, salt), stored or "")


def password_of(connection: sqlite3.Connection, name: str) -> str | None:
    row = connection.execute("SELECT password FROM reviewers WHERE name = ?", [name]).fetchone()
    return row["password"] if row else None


def has_accounts(connection: sqlite3.Connection) -> bool:
    return bool(connection.execute("SELECT 1 FROM reviewers WHERE password IS NOT NULL").fetchone())


def set_account(connection: sqlite3.Connection, name: str, password: str) -> None:
    """Adds it, or changes its password and ends its sessions."""
    if len(password) < SHORTEST_PASSWORD:
        raise UserError(f"that password is too short; give at least {SHORTEST_PASSWORD} characters")
    if not has_accounts(connection):  # until now, anyone could take any name
        connection.execute("DELETE FROM sessions")
    connection.execute(
        "REPLACE INTO reviewers VALUES (?, ?)", [name := checked_name(name), hash_password(password)]
    )
    connection.execute("DELETE FROM sessions WHERE reviewer = ?", [name])


def remove_account(connection: sqlite3.Connection, name: str) -> None:
    if not password_of(connection, name):
        raise UserError(f"there is no account {name!r}; check the name, --namespace and --database")
    connection.execute("DELETE FROM reviewers WHERE name = ?", [name])
    connection.execute("DELETE FROM sessions WHERE reviewer = ?", [name])


def remember_reviewer(connection: sqlite3.Connection, name: str) -> None:
    """So that colleagues can pick the name when they hand a case over."""
    connection.execute("INSERT OR IGNORE INTO reviewers (name) VALUES (?)", [name])


def start_session(connection: sqlite3.Connection, name: str) -> str:
    token, now = secrets.token_urlsafe(32), time.time()
    remember_reviewer(connection, name)
    connection.execute("DELETE FROM sessions WHERE expires_at < ?", [now])
    connection.execute("INSERT INTO sessions VALUES (?, ?, ?)", [_hash_token(token), name, now + SESSION_S])
    return token


def reviewer_of(connection: sqlite3.Connection, token: str) -> str | None:
    query = "SELECT reviewer FROM sessions WHERE token_hash = ? AND expires_at > ?"
    row = connection.execute(query, [_hash_token(token), time.time()]).fetchone()
    return row["reviewer"] if row else None


def end_session(connection: sqlite3.Connection, token: str) -> None:
    connection.execute("DELETE FROM sessions WHERE token_hash = ?", [_hash_token(token)])


def _hash_token(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
