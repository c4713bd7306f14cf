"""What a destination is to the courier, and the HTTP that all destinations share."""

import time
from abc import ABC, abstractmethod
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from typing import Any, NamedTuple

import httpx

from rumorwatch import __version__
from rumorwatch.settings.delivery import is_loopback
from rumorwatch.worker.delivery.notices import Notice

_CONNECT_S, _ANSWER_S = 5, 15
_MAX_ANSWER_BYTES = 2**18
_LONGEST_WAIT_S = 86_400
_FOR_EVER_S = 1e9
_BUSY = (429, 502, 503, 504)
_GONE = 410


class Undelivered(Exception):
    """Its text goes to the log, so it holds no URL and nothing that was posted."""

    def __init__(self, cause: str, wait_s: float = 0.0) -> None:
        super().__init__(cause)
        self.wait_s = wait_s  # as the receiver asked


class Refused(Undelivered):
    """The receiver did not take this message, and may well take the next."""


class Unavailable(Undelivered):
    """The receiver takes no message for now."""


class Moot(Exception):
    """There is no longer anything to tell."""


class Answer(NamedTuple):
    status: int
    headers: httpx.Headers
    body: bytes

    def check(self, detail: str = "") -> None:
        """Raises `Undelivered` unless it is a success."""
        if 200 <= self.status < 300:
            return
        cause = f"it answered {self.status} {detail}".strip()
        if self.status == _GONE:
            raise Unavailable(f"{cause}, so nothing more is sent until a restart", _FOR_EVER_S)
        raise (Unavailable if self.status in _BUSY else Refused)(cause, self.wait_s())

    def wait_s(self) -> float:
        """Retry-After has seconds or a date. An AT Protocol server gives the end of its limit as an epoch."""
        text, wait_s = self.headers.get("retry-after", ""), 0.0
        with suppress(ValueError, OverflowError):
            if date := parsedate_tz(text):
                wait_s = mktime_tz(date) - time.time()
            elif text:
                wait_s = float(text)
            elif self.status == _BUSY[0]:
                reset = float(self.headers.get("ratelimit-reset", 0))
                wait_s = reset - time.time() if reset > _LONGEST_WAIT_S else reset
        return min(wait_s, _LONGEST_WAIT_S) if wait_s > 0 else 0.0


class Sink(ABC):
    for_people = False  # who get one message a case, where a program gets every record
    at_once = 1
    gap_s = 0.0  # between two messages

    def __init__(self, url: str) -> None:
        self._url = url
        self._client = httpx.Client(
            timeout=httpx.Timeout(_ANSWER_S, connect=_CONNECT_S),
            headers={"user-agent": f"rumorwatch/{__version__}", "accept-encoding": "identity"},
            follow_redirects=False,  # which would hand the message to whoever the answer names
            trust_env=not (url.startswith("http:") and is_loopback(url)),  # for a proxy, and for CAs
        )

    def takes(self, notice: Notice) -> bool:
        return True

    @abstractmethod
    def send(self, notice: Notice, record: bytes) -> None:
        """Blocks until the receiver has answered. Raises `Undelivered` or `Moot`."""

    def close(self) -> None:
        self._client.close()

    def _request(self, method: str, url: str, **options: Any) -> Answer:
        deadline, body = time.monotonic() + _ANSWER_S, b""
        try:
            with self._client.stream(method, url, **options) as response:
                with suppress(httpx.HTTPError):  # the status has come, and that is what counts
                    for chunk in response.iter_raw():
                        body += chunk
                        if len(body) > _MAX_ANSWER_BYTES or time.monotonic() > deadline:
                            break
                return Answer(response.status_code, response.headers, body)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise Unavailable(f"cannot connect ({str(error) or 'timed out'})") from None
        except httpx.ProxyError:
            raise Unavailable("the proxy did not connect") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:  # their text may quote the URL
            raise Refused(f"it gave no answer ({type(error).__name__})") from None
