"""Sending alerts on to webhooks, Slack and Ozone. No message here quotes a URL, since it may be a secret."""

import re
from argparse import Action, ArgumentParser, ArgumentTypeError
from base64 import b64decode
from functools import partial
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from rumorwatch.settings.declaring import command, flag, option
from rumorwatch.settings.kafka import KafkaSettings
from rumorwatch.settings.topics import AlertsTopic
from rumorwatch.settings.values import kafka_name, number, one_of, probability
from rumorwatch.settings.worker import MonitoringSettings

SECRET_PREFIX = "whsec_"
_FEWEST_KEY_BYTES = 24  # as Standard Webhooks asks


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _url(text: str) -> str:
    try:
        parts = urlsplit(text)
        is_plain = text.isprintable() and not re.search(r'[\s<>"]', text)
        if (
            is_plain
            and parts.scheme in ("http", "https")
            and (parts.hostname or "").encode("idna")
            and parts.port != 0
        ):
            return text
    except ValueError:
        pass
    raise ArgumentTypeError("expected a URL that starts with https:// or http://")


def _https_url(text: str) -> str:
    if urlsplit(_url(text)).scheme != "https" and not is_loopback(text):
        raise ArgumentTypeError("expected a URL that starts with https://, since a secret is sent to it")
    return text


def signing_keys(text: str) -> list[bytes]:
    try:
        keys = [b64decode(each.removeprefix(SECRET_PREFIX) + "==") for each in text.split()]
        is_base64 = re.fullmatch(rf"\s*(({SECRET_PREFIX})?[A-Za-z0-9+/]+=*(\s+|$))+", text)
        if is_base64 and min(map(len, keys)) >= _FEWEST_KEY_BYTES:
            return keys
    except ValueError:
        pass
    raise ArgumentTypeError(
        f"expected {SECRET_PREFIX} and at least {_FEWEST_KEY_BYTES} bytes in base64; "
        f"`echo {SECRET_PREFIX}$(openssl rand -base64 32)` makes one"
    )


def _did(text: str) -> str:
    if not re.fullmatch(r"did:[a-z]+:[\w.:%-]+", text, re.ASCII):
        raise ArgumentTypeError("expected the DID of the Ozone service's account, such as did:plc:...")
    return text


def _words(text: str) -> list[str]:
    if not (words := text.lower().replace(",", " ").split()):
        raise ArgumentTypeError("expected one or more names between commas")
    return words


def _reasons(text: str) -> list[str]:
    return list(map(one_of("score", "known_claim", "copy", "confirmed"), _words(text.replace("-", "_"))))


class _Repeatable(Action):
    """As "extend", but what the command line gives replaces the variable's value."""

    def __call__(self, parser: ArgumentParser, given: Any, values: Any, option_string: Any = None) -> None:
        so_far = getattr(given, self.dest)
        setattr(given, self.dest, (so_far if isinstance(so_far, list) else []) + values)


_to = partial(option, group="where to")
_only = partial(option, group="which alerts")


@command(
    "deliver",
    "send alerts on to webhooks, Slack and Ozone",
    "worker.delivery.command:deliver",
    epilog="Each option can also be set as RUMORWATCH_<NAME>. Set secrets and their URLs that way.",
)
class DeliverSettings(MonitoringSettings, KafkaSettings, AlertsTopic):
    webhook: list[str] | None = _to(
        "URL",
        lambda text: list(map(_url, text.split())),
        "gets every record, signed; may be repeated",
        secret=True,
        action=_Repeatable,
    )
    webhook_secret: list[bytes] | None = _to(
        "SECRET",
        signing_keys,
        "whsec_..., to sign with (default: one is made, and kept in a file)",
        secret=True,
    )
    slack: list[str] | None = _to(
        "URL",
        lambda text: list(map(_https_url, text.split())),
        "an incoming webhook, which gets one message a case; may be repeated",
        secret=True,
        action=_Repeatable,
    )
    ozone: str | None = _to("DID", _did, "an Ozone service, which gets one report a case on Bluesky")
    ozone_pds: str | None = _to(
        "URL", _https_url, "the server of the account that reports, such as https://bsky.social"
    )
    ozone_account: str | None = _to("HANDLE", str, "that account")
    ozone_password: str | None = _to("SECRET", str, "an app password of it", secret=True)
    console_url: str = _to("URL", _url, "where links to a case lead", "http://127.0.0.1:8400")

    from_start: bool = flag(
        "send a new destination the alerts so far, too; a known one always resumes",
        variable=True,
        group="which alerts",
    )
    min_confidence: float | None = _only("P", probability, "only those this confident")
    min_reach: int | None = _only("N", number(int, 0, 2**63, "a whole number"), "only those with this reach")
    languages: list[str] | None = _only("en,zh", _words, "only these languages")
    reasons: list[str] | None = _only(
        "R,...", _reasons, "only these of score, known_claim, copy and confirmed"
    )

    delivery_name: str | None = option(
        "NAME", kafka_name, "keep the progress under this name, so that it outlasts a change of URL"
    )
    deliveries_topic: str | None = option("NAME", kafka_name, "holds the progress, instead of N.deliveries")
