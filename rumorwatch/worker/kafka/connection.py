"""Where Kafka is, how to log in and which client library to use. Settings have kafka-python's names."""

import json
import shlex
import ssl
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer

from rumorwatch.core.errors import UserError
from rumorwatch.settings.kafka import KafkaSettings
from rumorwatch.worker.kafka.client import Consumer, Group, Producer
from rumorwatch.worker.kafka.oauth import ClientCredentials, TokenFile

_KNOWN = KafkaAdminClient.DEFAULT_CONFIG | KafkaProducer.DEFAULT_CONFIG | KafkaConsumer.DEFAULT_CONFIG
# The guarantees rest on these, or another option sets them.
_RESERVED = frozenset(
    "acks allow_auto_create_topics auto_offset_reset bootstrap_servers enable_auto_commit group_id "  # noqa: SIM905
    "key_deserializer key_serializer max_poll_records transactional_id value_deserializer value_serializer "
    "ssl_context sasl_oauth_token_provider delivery_report_only_error enable_partition_eof group_protocol "
    "metadata_broker_list request_required_acks".split()
)
_TEXT_ENDINGS = ("_password", "_username", "_id", "_name", "file")  # text even when all digits


@dataclass(frozen=True)
class Kafka:
    brokers: Sequence[str]
    settings: Mapping[str, Any] = field(default_factory=dict, repr=False)  # they hold secrets
    client: str = "kafka-python"

    def __str__(self) -> str:
        return f"Kafka at {','.join(self.brokers)}"

    def consumer(self, group: Group | None = None) -> Consumer:
        if self.client == "confluent":
            from rumorwatch.worker.kafka.confluent_client import ConfluentConsumer

            return ConfluentConsumer(self, group)
        from rumorwatch.worker.kafka.python_client import PythonConsumer

        return PythonConsumer(self, group)

    def producer(self, batch_bytes: int) -> Producer:
        if self.client == "confluent":
            from rumorwatch.worker.kafka.confluent_client import ConfluentProducer

            return ConfluentProducer(self, batch_bytes)
        from rumorwatch.worker.kafka.python_client import PythonProducer

        return PythonProducer(self, batch_bytes)


def kafka_of(args: KafkaSettings) -> Kafka:
    """Raises `UserError` if the options contradict each other or a file is unusable."""
    if args.kafka_client == "confluent" and not find_spec("confluent_kafka"):
        raise UserError(
            "--kafka-client confluent needs the package confluent-kafka; install rumorwatch's extra `fast` "
            "(pip install '.[fast]' in its folder), or leave the option out"
        )
    settings = _login(args) | _passed_through(args.kafka_options or "", args.kafka_client)
    sasl = "sasl_mechanism" in settings
    tls = sasl or args.kafka_ca_file or args.kafka_cert_file
    default = "sasl_ssl" if sasl else "ssl" if tls else "plaintext"
    protocol = str(args.kafka_protocol or settings.get("security_protocol", default)).upper()
    if protocol.startswith("SASL") != sasl:
        need = "takes no login; use sasl_ssl" if sasl else "needs --kafka-username or --kafka-token-file"
        raise UserError(f"--kafka-protocol {protocol.lower()} {need}")
    files = {"cafile": args.kafka_ca_file, "certfile": args.kafka_cert_file, "keyfile": args.kafka_key_file}
    settings |= {f"ssl_{name}": path for name, path in files.items() if path}
    if protocol.endswith("SSL"):
        tls_context(settings)  # the clients would show a bad file only as a timeout
    elif any(files.values()):
        raise UserError(f"--kafka-protocol {protocol.lower()} uses no certificates; use ssl or sasl_ssl")
    return Kafka(args.kafka, settings | {"security_protocol": protocol}, args.kafka_client)


def _login(args: KafkaSettings) -> dict[str, Any]:
    username, password = args.kafka_username, args.kafka_password
    has_token = bool(args.kafka_token_file or args.kafka_token_url)
    if not (username or password or has_token or args.kafka_mechanism):
        return {}
    mechanism = (args.kafka_mechanism or ("oauthbearer" if has_token else "plain")).upper()
    if has_token != (mechanism == "OAUTHBEARER"):
        raise UserError("--kafka-mechanism oauthbearer goes with --kafka-token-file or --kafka-token-url")
    if args.kafka_token_file:
        return {"sasl_mechanism": mechanism, "sasl_oauth_token_provider": TokenFile(args.kafka_token_file)}
    if not (username and password):
        raise UserError("a Kafka login needs both --kafka-username and RUMORWATCH_KAFKA_PASSWORD")
    if args.kafka_token_url:
        provider = ClientCredentials(
            args.kafka_token_url, username, password, args.kafka_token_scope, args.kafka_ca_file
        )
        return {"sasl_mechanism": mechanism, "sasl_oauth_token_provider": provider}
    return {"sasl_mechanism": mechanism, "sasl_plain_username": username, "sasl_plain_password": password}


def _passed_through(text: str, client: str) -> dict[str, Any]:
    """Its errors quote no value, and no word that may be part of one."""
    try:
        pairs = [word.partition("=") for word in shlex.split(text)]
    except ValueError:
        raise UserError("--kafka-options has a quote that is never closed") from None
    settings = {}
    for spelling, equals, value in pairs:
        name = spelling.lower().replace(".", "_").replace("-", "_")
        if not equals:
            raise UserError(
                "--kafka-options takes NAME=VALUE pairs between spaces; quote a value that has one"
            )
        if name not in _KNOWN and client != "confluent":  # librdkafka checks its own names
            raise UserError(f"--kafka-options: kafka-python has no setting {name!r}; check its documentation")
        if name in _RESERVED:
            raise UserError(f"--kafka-options: rumorwatch sets {name} itself; leave it out")
        settings[name] = _typed(name, value) if name in _KNOWN else value
    return settings


def _typed(name: str, text: str) -> Any:
    default = _KNOWN[name]
    if name == "api_version" and text.replace(".", "").isdecimal():
        return tuple(int(part) for part in text.split(".") if part)
    if isinstance(default, str) or name.endswith(_TEXT_ENDINGS):
        return text
    try:
        value = json.loads(text.lower())
    except ValueError:
        value = text
    if default is None:
        return value
    if not isinstance(default, int | float):
        raise UserError(f"--kafka-options: {name} takes a Python object, which cannot be given here")
    if not isinstance(value, int | float) or isinstance(value, bool) != isinstance(default, bool):
        expected = "true or false" if isinstance(default, bool) else "a number"
        raise UserError(f"--kafka-options: {name} takes {expected}")
    return value


def tls_context(settings: Mapping[str, Any]) -> ssl.SSLContext:
    """Raises `UserError` if a file is unusable."""
    context, path = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), None
    context.check_hostname = settings.get("ssl_check_hostname", True)
    try:
        if path := settings.get("ssl_cafile"):
            context.load_verify_locations(path)
        else:
            context.load_default_certs()
        if path := settings.get("ssl_certfile"):
            context.load_cert_chain(path, settings.get("ssl_keyfile"), settings.get("ssl_password") or "")
    except OSError as error:
        raise UserError(
            f"cannot load {path} ({error.strerror}); give PEM files, and for an encrypted key "
            "--kafka-options ssl_password=..."
        ) from None
    return context
