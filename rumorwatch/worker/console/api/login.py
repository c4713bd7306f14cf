"""Finds out who is calling: by an account, by a proxy's header or, on loopback alone, by their own word."""

import threading
import time
from collections import deque
from collections.abc import Sequence
from ipaddress import ip_address
from typing import Literal

from fastapi import HTTPException, Request

from rumorwatch.core.errors import UserError
from rumorwatch.settings.console import Network
from rumorwatch.worker.console.desk import accounts
from rumorwatch.worker.console.desk.database import Database

Mode = Literal["none", "accounts", "proxy"]

_MOST_FAILURES, _FAILURE_WINDOW_S = 5, 60


class Login:
    def __init__(
        self,
        database: Database,
        cookie: str,
        local_name: str | None = None,
        proxy_header: str | None = None,
        proxies: Sequence[Network] = (),
    ) -> None:
        """Given `local_name`, and until there is an account, a caller who gives no name is called that."""
        self.cookie = cookie
        self._database, self._local_name = database, local_name
        self._proxy_header, self._proxies = proxy_header, proxies
        self._remembered: set[str] = set()
        self._failures: deque[tuple[float, str]] = deque()
        self._checking = threading.Lock()  # a flood of guesses then takes one core and 16 MB

    def mode(self) -> Mode:
        if self._proxy_header:
            return "proxy"
        with self._database.reading() as connection:
            return "none" if self._local_name and not accounts.has_accounts(connection) else "accounts"

    def reviewer_of(self, request: Request) -> str:
        if self._proxy_header:
            return self._named_by_proxy(request, self._proxy_header)
        with self._database.reading() as connection:
            name = accounts.reviewer_of(connection, request.cookies.get(self.cookie, ""))
        if name := name or (self._local_name if self.mode() == "none" else None):
            return name
        raise HTTPException(401, "Sign in first.")

    def sign_in(self, name: str, password: str) -> str:
        """Returns the session's token."""
        mode, name = self.mode(), accounts.checked_name(name)
        if mode == "proxy":
            raise HTTPException(403, "The proxy in front of this console does the signing in.")
        if mode == "accounts":
            self._check_password(name, password)
        with self._database.writing() as connection:
            return accounts.start_session(connection, name)

    def _check_password(self, name: str, password: str) -> None:
        with self._database.reading() as connection:
            stored = accounts.password_of(connection, name)
        with self._checking:
            while self._failures and self._failures[0][0] < time.monotonic() - _FAILURE_WINDOW_S:
                self._failures.popleft()
            if sum(failed == name for _, failed in self._failures) >= _MOST_FAILURES:
                wait = {"Retry-After": str(_FAILURE_WINDOW_S)}
                raise HTTPException(429, "Too many wrong passwords. Wait a minute.", wait)
            if not accounts.is_password(password, stored):
                self._failures.append((time.monotonic(), name))
                raise HTTPException(401, "The name or the password is wrong.")

    def _named_by_proxy(self, request: Request, header: str) -> str:
        peer = request.client and ip_address(request.client.host)
        peer = getattr(peer, "ipv4_mapped", None) or peer
        if not (peer and any(peer in network for network in self._proxies)):
            raise HTTPException(403, f"{peer} is not one of --trusted-proxies. Come in through the proxy.")
        try:
            # Two values mean that the proxy added its own to one that the caller made up.
            [value] = request.headers.getlist(header)
            name = accounts.checked_name(value.encode("latin-1").decode())
        except (ValueError, UserError):
            raise HTTPException(403, f"The proxy must send one name in {header}.") from None
        if name not in self._remembered:
            with self._database.writing() as connection:
                accounts.remember_reviewer(connection, name)
            self._remembered.add(name)
        return name
