"""Checks each request before any route sees it, and adds the headers that confine the pages."""

from collections.abc import Collection
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MOST_BODY_BYTES = 2**20
MOST_IMPORT_BYTES = 2**28

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",  # erased text must not live on in a browser's cache
}
# Those that a form on another site can send without the browser asking first.
_FORM_TYPES = ("application/x-www-form-urlencoded", "multipart/form-data", "text/plain")


class Guard:
    def __init__(self, app: ASGIApp, allowed_hosts: Collection[str]) -> None:
        self._app, self._allowed_hosts = app, allowed_hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        most_bytes, received = MOST_IMPORT_BYTES if scope["path"] == "/api/claims" else MOST_BODY_BYTES, 0
        too_large = HTTPException(413, f"The request is larger than {most_bytes >> 20} MB.")

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > most_bytes:
                raise too_large
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        headers = Headers(scope=scope)
        refusal = too_large if int(headers.get("content-length", 0)) > most_bytes else None
        if refusal := self._wrong_host(headers) or self._forgery(scope["method"], headers) or refusal:
            response = JSONResponse({"detail": refusal.detail}, refusal.status_code)
            return await response(scope, receive, send_with_headers)
        await self._app(scope, receive_within_limit, send_with_headers)

    def _wrong_host(self, headers: Headers) -> HTTPException | None:
        """Another site can point its own name at this address, but cannot change the Host header."""
        name = _host_name(headers.get("host", ""))
        if name == "localhost" or name in self._allowed_hosts or _is_address(name):
            return None
        return HTTPException(400, "The console does not answer to this host name. Add it to --allowed-hosts.")

    def _forgery(self, method: str, headers: Headers) -> HTTPException | None:
        """Browsers say where a request comes from. Scripts say nothing, and no other site can use those."""
        if method in ("GET", "HEAD"):
            return None
        site, origin = headers.get("sec-fetch-site"), headers.get("origin")
        source = origin and origin.partition("://")[2]
        # Behind a proxy that rewrites Host, only the list of names can tell.
        is_proxied = _host_name(headers.get("host", "")) not in self._allowed_hosts
        is_own = source == headers.get("host") or (
            is_proxied and _host_name(source or "") in self._allowed_hosts
        )
        if site not in (None, "same-origin", "none") or (origin and not is_own):
            return HTTPException(403, "The request came from another site, so it was refused.")
        if headers.get("content-type", "").lower().lstrip().startswith(_FORM_TYPES):
            return HTTPException(
                415, "Send JSON as application/json, and a file as application/octet-stream."
            )
        return None


def _host_name(host: str) -> str:
    try:
        return "" if "@" in host or "/" in host else urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _is_address(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True
