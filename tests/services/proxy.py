"""One address in front of servers on loopback, like a managed service's endpoint."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

from tests.services.server import HOST


class Proxy(ThreadingTCPServer):
    """New connections go to the port `target`. Those that are open stay where they are."""

    daemon_threads = True
    target: int

    @property
    def address(self) -> str:
        return f"{HOST}:{self.server_address[1]}"


class _Relay(BaseRequestHandler):
    server: Proxy

    def handle(self) -> None:
        with suppress(OSError), socket.create_connection((HOST, self.server.target)) as upstream:
            threading.Thread(target=_copy, args=(upstream, self.request), daemon=True).start()
            _copy(self.request, upstream)


def _copy(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(2**16):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_RDWR)


@contextmanager
def tcp_proxy(target: int) -> Iterator[Proxy]:
    with Proxy((HOST, 0), _Relay) as proxy:
        proxy.target = target
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
