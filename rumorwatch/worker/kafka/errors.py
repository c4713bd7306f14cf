"""Says why Kafka could not be used.

A client that is not let in reports only a timeout. So this connects once more, step by step, to see which
step fails: the connection, TLS, or the choice of a login. It sends no password.
"""

import socket
import ssl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from urllib.parse import urlsplit

from kafka.errors import IllegalSaslStateError, KafkaError
from kafka.protocol.parser import KafkaProtocol
from kafka.protocol.sasl import SaslHandshakeRequest

from rumorwatch.core.errors import UserError
from rumorwatch.worker.kafka.client import BadSettings, Denied, KafkaFailure, Refused, Unreachable
from rumorwatch.worker.kafka.connection import Kafka, tls_context

_PROBE_S = 3
_DEFAULT_PORT = 9092


@contextmanager
def explaining_kafka_errors(kafka: Kafka) -> Iterator[None]:
    """Turns a `KafkaFailure` into a `UserError`."""
    try:
        yield
    except KafkaFailure as failure:
        raise UserError(_explain(kafka, failure)) from None


def _explain(kafka: Kafka, failure: KafkaFailure) -> str:
    if isinstance(failure, BadSettings):
        return f"the Kafka client refused its settings ({failure}); correct --kafka-options"
    if isinstance(failure, Denied):
        return f"{kafka} denied a request ({failure}); grant the rights that docs/security.md lists"
    if isinstance(failure, Refused):
        return f"{kafka} refused a request ({failure}); check the broker's settings and log"
    if not isinstance(failure, Unreachable):
        return f"{kafka} did not finish a request ({failure}); check that its brokers are up, and try again"
    cause: Exception = failure
    is_proxied = kafka.settings.get("proxy_url") or kafka.settings.get("socks5_proxy")
    for broker in () if is_proxied else kafka.brokers:
        try:
            if problem := _login_problem(kafka, _ask_for_login(kafka, broker)):
                return problem
        except ssl.SSLCertVerificationError as error:
            return (
                f"the certificate of {kafka} is not trusted ({error.verify_message}); "
                "check --kafka-ca-file and the host"
            )
        except (OSError, KafkaError, ValueError) as error:
            cause = error
    protocol = kafka.settings.get("security_protocol", "PLAINTEXT").lower()
    return (
        f"cannot reach {kafka} over {protocol} ({cause}); start it, or correct --kafka, "
        "or give the --kafka-protocol, login and certificate that this port wants"
    )


def _ask_for_login(kafka: Kafka, broker: str) -> Any:
    """The broker's answer to a SASL handshake, which lists the logins that the port offers."""
    address = urlsplit(f"//{broker}")
    with ExitStack() as stack:
        link = socket.create_connection((address.hostname, address.port or _DEFAULT_PORT), _PROBE_S)
        stack.enter_context(link)
        if kafka.settings.get("security_protocol", "").endswith("SSL"):
            link = tls_context(kafka.settings).wrap_socket(link, server_hostname=address.hostname)
            stack.enter_context(link)
        protocol = KafkaProtocol(client_id="rumorwatch", receive_message_max_bytes=2**16)
        protocol.send_request(SaslHandshakeRequest[1](kafka.settings.get("sasl_mechanism", "PLAIN")))
        link.sendall(protocol.send_bytes())
        while data := link.recv(4096):
            for _, answer in protocol.receive_bytes(data):
                return answer
    raise ConnectionError("it hung up")


def _login_problem(kafka: Kafka, answer: Any) -> str | None:
    mechanism, offered = kafka.settings.get("sasl_mechanism"), ", ".join(answer.mechanisms)
    if answer.error_code == IllegalSaslStateError.errno:
        problem = f"{kafka} takes no SASL login on this port; leave the login out, or correct --kafka"
        return problem if mechanism else None
    if not mechanism:
        return f"{kafka} wants a login ({offered}); give --kafka-username and its password"
    if mechanism not in answer.mechanisms:
        return f"{kafka} does not offer {mechanism}, only {offered}; give another --kafka-mechanism"
    if tokens := kafka.settings.get("sasl_oauth_token_provider"):
        tokens.token()  # raises its own `UserError` if there is none to be had
    wrong = "token" if tokens else "username or password"
    return f"{kafka} refused the {mechanism} login: wrong {wrong}; correct it"
