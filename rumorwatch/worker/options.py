"""Command-line options that several commands share. Each can also be set as `RUMORWATCH_<NAME>`.

This module loads nothing heavy, so that `--help` is quick.
"""

import math
import os
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace, _ActionsContainer
from collections.abc import Callable
from datetime import UTC, tzinfo
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from rumorwatch.core.errors import UserError

DEFAULT_PARTITIONS = 6
DEFAULT_METRICS_PORT = 9464
DEFAULT_STATE_TTL = "3d"
DEFAULT_STALL_S = 120

_UNITS_S = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


class Topics(NamedTuple):
    posts: str
    alerts: str
    stances: str
    verdicts: str
    dead_letters: str
    erasures: str

    @classmethod
    def of(cls, namespace: str) -> "Topics":
        return cls(*(f"{namespace}.{role.replace('_', '-')}" for role in cls._fields))


def add_option(
    parser: _ActionsContainer,
    name: str,
    metavar: str,
    parse: Callable[[str], Any],
    help_text: str,
    default: str | None = None,
) -> None:
    """An option that falls back on its variable. The help never shows that variable's value."""
    variable = "RUMORWATCH_" + name.upper().replace("-", "_")
    from_environment = os.environ.get(variable)

    def parse_naming_source(text: str) -> Any:
        try:
            return parse(text)
        except ArgumentTypeError as error:
            source = f" (set by {variable})" if text is from_environment else ""
            raise ArgumentTypeError(f"{error}{source}") from None

    parser.add_argument(
        f"--{name}",
        metavar=metavar,
        type=parse_naming_source,
        default=from_environment or default,
        help=help_text + (f" (default: {default})" if default else ""),
    )


def add_kafka_options(parser: ArgumentParser) -> None:
    add_option(parser, "kafka", "HOST:PORT", brokers, "Kafka brokers, comma-separated", "127.0.0.1:9092")
    add_kafka_security_options(parser)


def add_kafka_security_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("Kafka security")
    protocols = one_of("plaintext", "ssl", "sasl_plaintext", "sasl_ssl")
    mechanisms = one_of("plain", "scram-sha-256", "scram-sha-512", "oauthbearer")
    for name, metavar, parse, help_text in (
        (
            "protocol",
            "P",
            protocols,
            "plaintext, ssl, sasl_plaintext or sasl_ssl (default: TLS if any is set)",
        ),
        ("ca-file", "FILE", str, "PEM certificates to trust (default: the system's)"),
        ("cert-file", "FILE", str, "a PEM client certificate"),
        ("key-file", "FILE", str, "its key, if that is a file of its own"),
        ("mechanism", "M", mechanisms, "plain, scram-sha-256, scram-sha-512 or oauthbearer"),
        ("username", "NAME", str, "or the OAuth client's id"),
        ("password", "SECRET", str, "or the OAuth client's secret; set RUMORWATCH_KAFKA_PASSWORD instead"),
        ("token-file", "FILE", str, "an OAuth token, read again at each login"),
        ("token-url", "URL", str, "an OAuth endpoint that grants client credentials"),
        ("token-scope", "SCOPE", str, "the scope to ask it for"),
        ("options", "'K=V ...'", str, "further kafka-python settings, such as 'client_rack=a'"),
    ):
        add_option(group, f"kafka-{name}", metavar, parse, help_text)


def add_redis_option(parser: ArgumentParser) -> None:
    add_option(parser, "redis", "URL", redis_url, "where event state is kept", "redis://127.0.0.1:6379")


def add_namespace_option(parser: ArgumentParser) -> None:
    help_text = "consumer group, Redis key prefix and topic prefix"
    add_option(parser, "namespace", "N", kafka_name, help_text, "rumorwatch")


def add_topic_options(parser: ArgumentParser, *roles: str) -> None:
    add_namespace_option(parser)
    for role in (role.replace("_", "-") for role in roles):
        add_option(parser, f"{role}-topic", "NAME", kafka_name, f"instead of N.{role}")


def add_model_option(parser: ArgumentParser, default: str | None = "auto") -> None:
    add_option(parser, "model", "M", str, "a model folder, en, zh, or auto to pick by language", default)


def add_threshold_option(parser: ArgumentParser) -> None:
    add_option(
        parser, "threshold", "P", probability, "confidence that raises an alert (default: the model's)"
    )


def add_format_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("format of the posts")
    formats = ("auto", "rumorwatch", "bluesky", "x-v1", "x-v2", "mastodon", "reddit")
    add_option(group, "format", "F", one_of(*formats), ", ".join(formats), "auto")
    add_option(group, "columns", "FIELD=NAME,...", columns, "your names for the fields, such as text=message")
    add_option(group, "timezone", "ZONE", timezone, "of times in a table that name none", "UTC")
    add_option(group, "date-order", "ORDER", one_of("dmy", "mdy"), "dmy or mdy, for dates such as 01/02/2026")


def topics_of(args: Namespace) -> Topics:
    defaults = Topics.of(args.namespace)._asdict()
    topics = Topics(*(getattr(args, f"{role}_topic", None) or name for role, name in defaults.items()))
    if len(set(topics)) < len(topics):
        raise UserError(f"two topics share a name ({', '.join(topics)}); give each its own")
    return topics


def brokers(text: str) -> list[str]:
    addresses = [address.strip() for address in text.split(",")]
    for address in addresses:
        match = re.fullmatch(r"([\w.-]+|\[[0-9a-fA-F:]+\]):(\d{1,5})", address)
        if not match or int(match[2]) > 65535:
            raise ArgumentTypeError("expected HOST:PORT with no scheme, such as 127.0.0.1:9092")
    return addresses


def redis_url(text: str) -> str:
    """Its errors never quote the text, which may hold a password."""
    try:
        parts = urlsplit(text)
        if parts.netloc and "@" in text and "@" not in parts.netloc and "password=" not in parts.query:
            raise ArgumentTypeError("write / ? # in the password as %2F %3F %23")
        hosts = parts.netloc.rpartition("@")[2].split(",")
        scheme = r"rediss?\+(sentinel|cluster)" + ("|rediss?|unix" if len(hosts) == 1 else "")
        if re.fullmatch(scheme, parts.scheme) and all(urlsplit(f"//{host}").port != 0 for host in hosts):
            return text
    except ValueError:
        pass
    raise ArgumentTypeError("expected a URL such as redis://127.0.0.1:6379")


def kafka_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,199}", text):
        raise ArgumentTypeError(f"{text!r} must be up to 200 letters, digits, dots, hyphens and underscores")
    return text


def columns(text: str) -> dict[str, str]:
    from rumorwatch.worker.formats.rows import FIELDS

    pairs = [[part.strip() for part in pair.split("=", 1)] for pair in text.split(",")]
    for pair in pairs:
        if len(pair) < 2 or pair[0].lower() not in FIELDS or not pair[1]:
            raise ArgumentTypeError(f"{pair[0]!r} must be FIELD=NAME, with a field of {', '.join(FIELDS)}")
    return {field.lower(): name for field, name in pairs}


def timezone(text: str) -> tzinfo:
    try:
        return UTC if text.upper() == "UTC" else ZoneInfo(text)
    except (KeyError, ValueError, OSError):
        raise ArgumentTypeError(f"{text!r} is not a time zone such as UTC or Europe/Paris") from None


def identifier(text: str) -> str:
    if not text or text.encode(errors="replace").decode() != text:
        raise ArgumentTypeError("an id must be UTF-8 text, and not empty")
    return text


def one_of(*choices: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text.lower() not in choices:
            raise ArgumentTypeError(f"{text!r} is not one of {', '.join(choices)}")
        return text.lower()

    return parse


def number(kind: Callable[[str], float], low: float, high: float, expected: str) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            if low <= (value := kind(text)) <= high:
                return value
        except ValueError:
            pass
        raise ArgumentTypeError(f"{text!r} is not {expected}")

    return parse


probability = number(float, 0, 1, "a number from 0 to 1, such as 0.9")
port = number(int, 0, 65535, "a port number")
speed = number(float, 1e-6, math.inf, "a positive number, such as 60")


def duration_s(text: str) -> float:
    match = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?(s|m|min|h|d)|0", text.strip().lower())
    if not match:
        raise ArgumentTypeError(f"{text!r} is not a duration with a unit, such as 90s, 15m, 2h or 3d")
    return float(match[1]) * _UNITS_S[match[2]] if match[1] else 0.0
