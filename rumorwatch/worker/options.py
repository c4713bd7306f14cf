"""Command-line options that several commands share. Each can also be set as `RUMORWATCH_<NAME>`.

This module loads nothing heavy, so that `--help` is quick.
"""

import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace, _ActionsContainer
from collections.abc import Callable
from typing import Any, NamedTuple

from rumorwatch.core.errors import UserError
from rumorwatch.worker.values import brokers, columns, kafka_name, one_of, probability, redis_url, timezone

DEFAULT_PARTITIONS = 6
DEFAULT_METRICS_PORT = 9464
DEFAULT_STATE_TTL = "3d"
DEFAULT_STALL_S = 120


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
