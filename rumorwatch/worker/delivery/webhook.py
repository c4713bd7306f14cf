"""Webhooks as the Standard Webhooks specification has them, signed with HMAC-SHA256."""

import hashlib
import hmac
import os
import secrets
import time
from base64 import b64encode
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

import msgspec

from rumorwatch.core.errors import UserError
from rumorwatch.settings.delivery import SECRET_PREFIX, signing_keys
from rumorwatch.settings.folders import state_folder
from rumorwatch.settings.values import BadValue
from rumorwatch.worker.delivery.notices import Notice
from rumorwatch.worker.delivery.sink import Sink


class Webhook(Sink):
    at_once = 8

    def __init__(self, url: str, keys: Sequence[bytes], topic: str) -> None:
        super().__init__(url)
        self._keys, self._topic = keys, topic

    def send(self, notice: Notice, record: bytes) -> None:
        payload = {"type": f"alert.{notice.type}", "timestamp": notice.at, "data": msgspec.Raw(record)}
        body = msgspec.json.encode(payload)
        identity = msgspec.json.encode([self._topic, notice.alert_id, notice.revision])
        message_id = f"msg_{hashlib.blake2b(identity, digest_size=16).hexdigest()}"
        timestamp = str(int(time.time()))
        signed = f"{message_id}.{timestamp}.".encode() + body
        signatures = (f"v1,{b64encode(hmac.digest(key, signed, 'sha256')).decode()}" for key in self._keys)
        headers = {
            "content-type": "application/json",
            "webhook-id": message_id,
            "webhook-timestamp": timestamp,
            "webhook-signature": " ".join(signatures),
        }
        self._request("POST", self._url, content=body, headers=headers).check()


def secret_file(name: str) -> Path:
    return state_folder() / f"{name}.secret"


def keys_in(path: Path) -> list[bytes]:
    """If there is no such file, it is made, with a new secret that only its owner can read."""
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
                print(SECRET_PREFIX + b64encode(secrets.token_bytes(32)).decode(), file=draft, flush=True)
                os.link(draft.name, path)  # all or nothing, and of two processes the first wins
        return signing_keys(path.read_text("ascii"))
    except (OSError, UnicodeError, BadValue) as error:
        cause = error.strerror if isinstance(error, OSError) else "it holds no secret"
        raise UserError(
            f"cannot keep a signing secret in {path} ({cause}); set RUMORWATCH_WEBHOOK_SECRET"
        ) from None
