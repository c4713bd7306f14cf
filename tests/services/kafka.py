"""A real single-node Kafka broker, tuned so that groups form and fail over quickly."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager

from kafka import KafkaAdminClient

from tests.services.container import Container, docker_container, use_docker
from tests.services.local_broker import local_broker
from tests.services.server import HOST, Server, check_listening, free_port

SETTINGS = {
    "auto.create.topics.enable": "false",  # creating topics is the worker's job, and is tested
    "group.initial.rebalance.delay.ms": "0",
    "group.min.session.timeout.ms": "1000",
    "log.cleaner.dedupe.buffer.size": str(16 << 20),
    "offsets.topic.num.partitions": "1",  # one coordinator, so one probe covers every group
    "offsets.topic.replication.factor": "1",
    "transaction.state.log.min.isr": "1",
    "transaction.state.log.num.partitions": "1",
    "transaction.state.log.replication.factor": "1",
}


@contextmanager
def kafka_server(settings: Mapping[str, str] | None = None) -> Iterator[Server]:
    """Yield an empty, serving broker, or raise `ServiceError`. `settings` are those of server.properties."""
    broker = _container_broker if use_docker() else local_broker
    port = free_port()
    with broker(port, {**SETTINGS, **(settings or {})}) as runner:
        server = Server("Kafka", port, runner, check_serving)
        server.start()
        yield server


def _container_broker(port: int, settings: Mapping[str, str]) -> AbstractContextManager[Container]:
    settings = {
        "node.id": "1",
        "process.roles": "broker,controller",
        "controller.quorum.voters": "1@localhost:9093",
        "controller.listener.names": "CONTROLLER",
        "inter.broker.listener.name": "INTERNAL",
        "listeners": "HOST://:9092,CONTROLLER://:9093,INTERNAL://:9094",
        "advertised.listeners": f"HOST://{HOST}:{port},INTERNAL://localhost:9094",
        "listener.security.protocol.map": "HOST:PLAINTEXT,CONTROLLER:PLAINTEXT,INTERNAL:PLAINTEXT",
        "log.dirs": "/var/lib/kafka/data",
        **settings,
    }
    environment = {"KAFKA_" + name.upper().replace(".", "_"): value for name, value in settings.items()}
    return docker_container("kafka", port=port, inner_port=9092, environment=environment)


def check_serving(port: int) -> None:
    check_listening(port)  # fails at once, where the client would back off and retry
    admin = KafkaAdminClient(
        bootstrap_servers=f"{HOST}:{port}", bootstrap_timeout_ms=5000, request_timeout_ms=5000
    )
    with admin:
        # The port opens seconds before the group coordinator has made and loaded its offsets topic.
        admin.list_group_offsets("readiness-probe")
