"""A loopback server that stands in for a webhook's receiver, Slack or a Bluesky server, and alerts for it."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Request(NamedTuple):
    at: float
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Receiver:
    """Set `answer` to a function of a request that gives a status, or also headers and a body."""

    def __init__(self):
        self.url, self.requests, self.accepted = "", [], []
        self.answer = lambda request: 200

    def records(self):
        """Those that it accepted as a webhook."""
        return [(each.json["data"]["event_id"], each.json["data"]["revision"]) for each in self.accepted]


@contextmanager
def receiver(port=0):
    state = Receiver()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(size := int(self.headers.get("Content-Length", 0)))
            if len(body) < size:  # the sender was killed
                return
            headers = {name.lower(): value for name, value in self.headers.items()}
            state.requests.append(request := Request(time.time(), self.path, headers, body))
            answer = state.answer(request)
            status, headers, content = answer if isinstance(answer, tuple) else (answer, {}, "")
            if status < 300:
                state.accepted.append(request)
            with suppress(OSError):
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write((content if isinstance(content, str) else json.dumps(content)).encode())

        do_GET = do_POST

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", port), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        state.url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield state
        finally:
            server.shutdown()


def alert(event, revision=1, text="the dam has burst", **changes):
    """A key and a value for the alerts topic."""
    record = {
        "schema": 1,
        "alert_id": f"alert-{event}",
        "event_id": event,
        "revision": revision,
        "type": "raised" if revision == 1 else "updated",
        "at": "2026-03-01T12:00:00Z",
        "claim_id": f"claim-{event}",
        "confidence": 0.95,
        "posts": 12,
        "reach": 500,
        "language": "en",
        "root": {"id": event, "text": text},
    }
    return event.encode(), json.dumps(record | changes).encode()
