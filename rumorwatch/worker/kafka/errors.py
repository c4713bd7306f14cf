"""Says why Kafka could not be used. kafka-python raises only a timeout, and logs the true cause."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from kafka import errors

from rumorwatch.core.errors import UserError
from rumorwatch.worker.kafka.connection import Kafka


class _LoggedErrors(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.errors: dict[str, Exception] = {}  # by text, since a retry logs the same again
        self.hung_up_after_greeting = False

    def emit(self, record: logging.LogRecord) -> None:
        self.errors.update({str(each): each for each in record.args or () if isinstance(each, Exception)})
        # A broker tells its version before any login. Its refusal is often lost in the hang-up that follows.
        if any(getattr(each, "broker_version", None) for each in record.args or ()):
            self.hung_up_after_greeting = True


@contextmanager
def explaining_kafka_errors(kafka: Kafka) -> Iterator[None]:
    logged, logger = _LoggedErrors(), logging.getLogger("kafka.net")
    logger.addHandler(logged)
    try:
        yield
    except errors.KafkaError as error:
        raise UserError(_explain(kafka, error, logged)) from None
    finally:
        logger.removeHandler(logged)


def _explain(kafka: Kafka, error: Exception, log: _LoggedErrors) -> str:
    mechanism, logged = kafka.settings.get("sasl_mechanism"), list(log.errors.values())
    wrong = "token" if mechanism == "OAUTHBEARER" else "username or password"
    refused_login = f"{kafka} refused the {mechanism} login: wrong {wrong}; correct it"
    for cause in (error, *logged):
        if isinstance(cause, UserError):
            return str(cause)
        if isinstance(cause, errors.SaslAuthenticationFailedError):
            return refused_login
        if isinstance(cause, errors.UnsupportedSaslMechanismError):
            return f"{kafka} does not offer {mechanism}; give another --kafka-mechanism"
        if isinstance(cause, errors.IllegalSaslStateError):
            return f"{kafka} takes no SASL login on this port; leave the login out, or correct --kafka"
        if "CERTIFICATE_VERIFY_FAILED" in str(cause):
            return f"the certificate of {kafka} is not trusted ({cause}); check --kafka-ca-file and the host"
    if log.hung_up_after_greeting and "bootstrap" in str(error):
        return (
            refused_login if mechanism else f"{kafka} wants a login; give --kafka-username and its password"
        )
    if isinstance(error, errors.KafkaConfigurationError):
        return f"kafka-python refused its settings ({error}); correct --kafka-options"
    if isinstance(error, errors.AuthorizationError):
        return f"{kafka} denied a request ({error}); grant the rights that docs/security.md lists"
    if not (getattr(error, "retriable", False) or isinstance(error, errors.KafkaTimeoutError)):
        return f"{kafka} refused a request ({error}); check the broker's settings and log"
    protocol = kafka.settings.get("security_protocol", "PLAINTEXT").lower()
    return (
        f"cannot reach {kafka} over {protocol} ({logged[0] if logged else error}); start it, or correct "
        "--kafka, or give the --kafka-protocol, login and certificate that this port wants"
    )
