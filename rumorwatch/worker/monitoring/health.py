"""Readiness and liveness, and the HTTP server that shows them beside the metrics."""

import errno
import socket
import threading
import time
from collections.abc import Callable, Iterable
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server

from prometheus_client import CollectorRegistry, disable_created_metrics, make_wsgi_app
from prometheus_client.exposition import ThreadingWSGIServer

from rumorwatch.core.errors import UserError
from rumorwatch.settings.worker import DEFAULT_METRICS_PORT, DEFAULT_STALL_S

_BUSY_S = 10  # a turn this long is most likely a wait for a service that has hung
_DEFAULT_PORTS = range(DEFAULT_METRICS_PORT, DEFAULT_METRICS_PORT + 64)


class Health:
    """Waiting for Kafka or Redis is progress, so an outage makes a worker unready but leaves it alive."""

    def __init__(self, stall_s: float = DEFAULT_STALL_S, clock: Callable[[], float] = time.monotonic) -> None:
        self._stall_s = stall_s
        self._clock = clock
        self._progress_at = clock()
        self._problem: str | None = "starting"

    def report(self, problem: str | None) -> None:
        """The loop calls this on every turn, with what keeps it from working, if anything."""
        self._progress_at, self._problem = self._clock(), problem

    def note_progress(self) -> None:
        """Within a long turn."""
        self._progress_at = self._clock()

    def why_dead(self) -> str | None:
        return self._stalled_for(self._stall_s)

    def why_unready(self) -> str | None:
        return self.why_dead() or self._problem or self._stalled_for(_BUSY_S)

    def _stalled_for(self, limit_s: float) -> str | None:
        idle_s = self._clock() - self._progress_at
        return f"the loop has made no progress for {idle_s:.0f} s" if idle_s > limit_s else None


class _QuietHandler(WSGIRequestHandler):
    timeout = 10

    def log_message(self, format: str, *args: Any) -> None:
        """A line for each scrape would drown the log."""


def serve(health: Health, registry: CollectorRegistry, host: str, port: int | None) -> WSGIServer:
    """Serve from a background thread. With no port given, several workers can share a machine."""
    disable_created_metrics()
    metrics_app = make_wsgi_app(registry)
    checks = {"/healthz": health.why_dead, "/readyz": health.why_unready}

    def app(environ: dict[str, Any], start_response: Callable[..., Any]) -> Iterable[bytes]:
        path = environ["PATH_INFO"]
        if path == "/metrics":
            body: Iterable[bytes] = metrics_app(environ, start_response)
            return body
        status, text = "404 Not Found", "try /metrics, /readyz or /healthz"
        if path in checks:
            problem = checks[path]()
            status, text = ("503 Service Unavailable", problem) if problem else ("200 OK", "ok")
        start_response(status, [("Content-Type", "text/plain; charset=utf-8")])
        return [f"{text}\n".encode()]

    class Server(ThreadingWSGIServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

    for candidate in _DEFAULT_PORTS if port is None else [port]:
        try:
            server = make_server(host, candidate, app, Server, _QuietHandler)
        except OSError as error:
            failure = f"cannot serve metrics on {host}:{candidate} ({error.strerror})"
            if error.errno != errno.EADDRINUSE:
                break
        else:
            threading.Thread(target=server.serve_forever, name="http", daemon=True).start()
            return server
    raise UserError(f"{failure}; choose another --metrics-port or --metrics-host")
