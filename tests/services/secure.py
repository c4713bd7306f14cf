"""Kafka and Redis as production has them. These are always local processes, with throwaway certificates."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.serialization import pkcs12
from redis import Redis

from tests.services.cluster import SLOTS, redis_cluster, until
from tests.services.kafka import SETTINGS, check_serving
from tests.services.local_broker import local_broker
from tests.services.redis import RedisServer, local_redis
from tests.services.server import HOST, Server, free_port

USER, PASSWORD = "watcher", "made-up-Secret-7"
_STORE_PASSWORD = "throwaway"
_LOGIN = "org.apache.kafka.common.security"


class Certificates:
    def __init__(self, folder: Path) -> None:
        authority = trustme.CA(key_type=trustme.KeyType.RSA)
        issued = authority.issue_cert(HOST, key_type=trustme.KeyType.RSA)
        self.ca, self.cert, self.key, self.keystore, self.truststore = (
            folder / name for name in ("ca.pem", "cert.pem", "key.pem", "keystore.p12", "truststore.p12")
        )
        authority.cert_pem.write_to_path(self.ca)
        issued.cert_chain_pems[0].write_to_path(self.cert)
        issued.private_key_pem.write_to_path(self.key)
        encryption = serialization.PrivateFormat.PKCS12.encryption_builder().hmac_hash(hashes.SHA1())
        encryption = encryption.key_cert_algorithm(pkcs12.PBES.PBESv1SHA1And3KeyTripleDESCBC)
        self.keystore.write_bytes(
            pkcs12.serialize_key_and_certificates(
                b"broker",
                serialization.load_pem_private_key(self.key.read_bytes(), None),
                x509.load_pem_x509_certificate(self.cert.read_bytes()),
                [x509.load_pem_x509_certificate(self.ca.read_bytes())],
                encryption.build(_STORE_PASSWORD.encode()),
            )
        )
        trusted = pkcs12.PKCS12Certificate(x509.load_pem_x509_certificate(self.ca.read_bytes()), b"ca")
        self.truststore.write_bytes(
            pkcs12.serialize_java_truststore([trusted], encryption.build(_STORE_PASSWORD.encode()))
        )

    def redis_config(self) -> str:
        files = f"tls-cert-file {self.cert}\ntls-key-file {self.key}\ntls-ca-cert-file {self.ca}\n"
        return f"port 0\ntls-port PORT\ntls-auth-clients no\ntls-replication yes\ntls-cluster yes\n{files}"


class SecureKafka(NamedTuple):
    plain: str  # each a "host:port" of the one broker
    sasl_ssl: str
    mutual_tls: str


@contextmanager
def secure_kafka(certificates: Certificates) -> Iterator[SecureKafka]:
    """OAUTHBEARER takes any unsigned JWT that has not expired, which is Kafka's own test validator."""
    ports: set[int] = set()
    while len(ports) < 3:
        ports.add(free_port())
    addresses = SecureKafka(*(f"{HOST}:{port}" for port in sorted(ports)))
    jaas = "listener.name.sasl_ssl.{}.sasl.jaas.config".format
    settings = {
        "listeners": "PLAINTEXT://{},SASL_SSL://{},SSL://{}".format(*addresses),
        "ssl.client.auth": "required",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER",
        jaas("plain"): f'{_LOGIN}.plain.PlainLoginModule required user_{USER}="{PASSWORD}";',
        jaas("scram-sha-256"): f"{_LOGIN}.scram.ScramLoginModule required;",
        jaas("scram-sha-512"): f"{_LOGIN}.scram.ScramLoginModule required;",
        jaas("oauthbearer"): f"{_LOGIN}.oauthbearer.OAuthBearerLoginModule required "
        'unsecuredLoginStringClaim_sub="broker";',
    }
    for store in ("keystore", "truststore"):
        settings[f"ssl.{store}.location"] = str(getattr(certificates, store))
        settings[f"ssl.{store}.password"], settings[f"ssl.{store}.type"] = _STORE_PASSWORD, "PKCS12"
    with local_broker(min(ports), SETTINGS | settings, scram=f"{USER}:{PASSWORD}") as runner:
        Server("Kafka", min(ports), runner, check_serving).start()
        yield addresses


def _client(server: RedisServer, certificates: Certificates) -> Redis:
    tls = {"ssl": True, "ssl_ca_certs": str(certificates.ca)}
    return Redis(HOST, server.port, password=PASSWORD, decode_responses=True, **tls)


def _guarded(certificates: Certificates) -> str:
    login = f"requirepass {PASSWORD}\nmasterauth {PASSWORD}\n"
    return f"{certificates.redis_config()}{login}repl-diskless-sync-delay 0\n"


@contextmanager
def sentinel_set(certificates: Certificates) -> Iterator[tuple[str, RedisServer]]:
    """A primary, a replica and a sentinel, with TLS and passwords. Yields their URL and the primary."""
    with (
        local_redis(_guarded(certificates)) as primary,
        local_redis(f"{_guarded(certificates)}replicaof {HOST} {primary.port}") as replica,
    ):
        until(lambda: _client(replica, certificates).info()["master_link_status"] == "up")
        watch = (
            f"requirepass {PASSWORD}\nsentinel monitor main {HOST} {primary.port} 1\n"
            f"sentinel auth-pass main {PASSWORD}\nsentinel down-after-milliseconds main 1500\n"
        )
        with local_redis(certificates.redis_config() + watch, "--sentinel") as sentinel:
            client = _client(sentinel, certificates)
            until(lambda: any(each["master-link-status"] == "ok" for each in client.sentinel_slaves("main")))
            query = f"ssl_ca_certs={certificates.ca}&sentinel_password={PASSWORD}"
            yield f"rediss+sentinel://:{PASSWORD}@{sentinel.address}/main/1?{query}", primary


@contextmanager
def cluster(certificates: Certificates, slot: int) -> Iterator[tuple[str, RedisServer]]:
    """Three primaries, and a replica of the one that has `slot`. Yields their URL and that primary."""
    owner = next(index for index, (first, last) in enumerate(SLOTS) if first <= slot <= last)
    with redis_cluster([owner], _guarded(certificates), lambda server: _client(server, certificates)) as made:
        yield (
            f"rediss+cluster://:{PASSWORD}@{made.nodes}?ssl_ca_certs={certificates.ca}",
            made.primaries[owner],
        )
