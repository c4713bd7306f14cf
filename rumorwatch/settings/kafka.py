"""How to reach Kafka, and log in."""

from functools import partial

from rumorwatch.settings.declaring import Settings, option
from rumorwatch.settings.values import brokers, one_of

_security = partial(option, group="Kafka security")


class KafkaSettings(Settings):
    kafka: list[str] = option("HOST:PORT", brokers, "Kafka brokers, comma-separated", "127.0.0.1:9092")
    kafka_client: str = option(
        "NAME",
        one_of("kafka-python", "confluent"),
        "kafka-python, or the faster confluent from the extra `fast`",
        "kafka-python",
    )
    kafka_protocol: str | None = _security(
        "P",
        one_of("plaintext", "ssl", "sasl_plaintext", "sasl_ssl"),
        "plaintext, ssl, sasl_plaintext or sasl_ssl (default: TLS if any is set)",
    )
    kafka_ca_file: str | None = _security("FILE", str, "PEM certificates to trust (default: the system's)")
    kafka_cert_file: str | None = _security("FILE", str, "a PEM client certificate")
    kafka_key_file: str | None = _security("FILE", str, "its key, if that is a file of its own")
    kafka_mechanism: str | None = _security(
        "M",
        one_of("plain", "scram-sha-256", "scram-sha-512", "oauthbearer"),
        "plain, scram-sha-256, scram-sha-512 or oauthbearer",
    )
    kafka_username: str | None = _security("NAME", str, "or the OAuth client's id")
    kafka_password: str | None = _security(
        "SECRET", str, "or the OAuth client's secret; set RUMORWATCH_KAFKA_PASSWORD instead", secret=True
    )
    kafka_token_file: str | None = _security("FILE", str, "an OAuth token, read again at each login")
    kafka_token_url: str | None = _security(
        "URL", str, "an OAuth endpoint that grants client credentials", secret=True
    )
    kafka_token_scope: str | None = _security("SCOPE", str, "the scope to ask it for")
    kafka_options: str | None = _security(
        "'K=V ...'", str, "further client settings, such as 'client_rack=a'", secret=True
    )
