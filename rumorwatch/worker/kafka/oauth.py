"""Tokens for Kafka's OAUTHBEARER login. The clients ask for one from threads of their own."""

import ssl
import time
from base64 import b64encode
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import quote_plus, urlencode, urlsplit
from urllib.request import Request, urlopen

import msgspec
from kafka.net.sasl.oauth import AbstractTokenProvider

from rumorwatch.core.errors import UserError

_TIMEOUT_S = 4
_MAX_GRANT_BYTES = 2**20
_REUSED_SHARE = 0.8  # of a token's life


class TokenFile(AbstractTokenProvider):  # type: ignore[misc]
    """A file that something else keeps fresh, such as a Kubernetes projected token."""

    def __init__(self, path: str) -> None:
        self._path = Path(path)
        self.token()

    def token(self) -> str:
        try:
            return self._path.read_text("ascii").strip()
        except (OSError, UnicodeError) as error:
            cause = error.strerror if isinstance(error, OSError) else "it is not ASCII"
            raise UserError(f"cannot read a token from {self._path} ({cause}); check the file") from None


class _Grant(msgspec.Struct):
    access_token: str
    expires_in: float = 60


class ClientCredentials(AbstractTokenProvider):  # type: ignore[misc]
    """The client credentials grant of RFC 6749, section 4.4."""

    def __init__(self, url: str, client_id: str, secret: str, scope: str | None, ca_file: str | None) -> None:
        if not url.startswith("https://") or "@" in url.split("/")[2]:
            raise UserError("--kafka-token-url must be https://HOST/PATH, since the secret is sent to it")
        form = {"grant_type": "client_credentials"} | ({"scope": scope} if scope else {})
        self._request = Request(url, urlencode(form).encode(), {"Accept": "application/json"})
        login = b64encode(f"{quote_plus(client_id)}:{quote_plus(secret)}".encode()).decode()
        self._request.add_unredirected_header("Authorization", f"Basic {login}")
        self._ca_file = ca_file
        self._token, self._renew_at = "", 0.0

    def token(self) -> str:
        if time.monotonic() >= self._renew_at:
            grant = self._ask()
            self._token = grant.access_token
            self._renew_at = time.monotonic() + grant.expires_in * _REUSED_SHARE
        return self._token

    def _ask(self) -> _Grant:
        where = f"the token endpoint at {urlsplit(self._request.full_url).netloc}"
        context = ssl.create_default_context()
        if self._ca_file:
            context.load_verify_locations(self._ca_file)
        try:
            with urlopen(self._request, timeout=_TIMEOUT_S, context=context) as response:
                return msgspec.json.decode(response.read(_MAX_GRANT_BYTES), type=_Grant, strict=False)
        except HTTPError as error:
            with error:
                raise UserError(
                    f"{where} answered {error.code}; check the username, password and --kafka-token-scope"
                ) from None
        except (OSError, HTTPException, msgspec.DecodeError) as error:
            raise UserError(f"{where} gave no token ({error}); check --kafka-token-url") from None
