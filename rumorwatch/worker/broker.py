"""Connecting to Kafka, creating topics and publishing."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any

from kafka import KafkaAdminClient, KafkaProducer
from kafka.errors import KafkaError, KafkaTimeoutError, TopicAlreadyExistsError

from rumorwatch.core.errors import UserError
from rumorwatch.worker.options import DEFAULT_PARTITIONS
from rumorwatch.worker.records import Output

WAIT_SLICE_S = 0.25
_MAX_REPLICAS = 3


class GaveUp(Exception):
    """A wait for Kafka was ended because the worker is stopping."""


def client_config(brokers: Sequence[str]) -> dict[str, Any]:
    return {
        "bootstrap_servers": list(brokers),
        "client_id": "rumorwatch",
        "bootstrap_timeout_ms": 5000,
        "reconnect_backoff_max_ms": 2000,
    }


@contextmanager
def explaining_kafka_errors(brokers: Sequence[str]) -> Iterator[None]:
    try:
        yield
    except KafkaError as error:
        where = f"Kafka at {','.join(brokers)}"
        if error.retriable or isinstance(error, KafkaTimeoutError):
            raise UserError(f"cannot reach {where} ({error}); start it, or correct --kafka") from None
        raise UserError(f"{where} refused a request ({error}); check the broker's settings and log") from None


def create_missing_topics(
    brokers: Sequence[str], names: Iterable[str], partitions: int = DEFAULT_PARTITIONS
) -> None:
    with closing(KafkaAdminClient(**client_config(brokers))) as admin:
        missing = sorted(set(names) - set(admin.list_topics()))
        if not missing:
            return
        replicas = min(_MAX_REPLICAS, len(admin.describe_cluster()["brokers"]))
        for name in missing:
            with suppress(TopicAlreadyExistsError):  # another worker was quicker
                admin.create_topics({name: {"num_partitions": partitions, "replication_factor": replicas}})
        admin.wait_for_topics(missing)


class Publisher:
    def __init__(self, brokers: Sequence[str]) -> None:
        # `publish` always flushes, so lingering delays nothing and only makes fuller batches.
        self._producer = KafkaProducer(
            **client_config(brokers),
            metrics_enabled=False,
            acks="all",
            linger_ms=1000,
            batch_size=512 * 1024,
            max_block_ms=5000,
            allow_auto_create_topics=False,
        )

    def publish(self, outputs: Iterable[Output], keep_waiting: Callable[[], bool] = lambda: True) -> None:
        """Block until the brokers have every record. Raises `KafkaError`, or `GaveUp`."""
        sent = [self._producer.send(topic, value, key) for topic, key, value in outputs]
        while True:
            try:
                self._producer.flush(WAIT_SLICE_S)
                break
            except KafkaTimeoutError:
                if not keep_waiting():
                    raise GaveUp from None
        for future in sent:
            if not future.succeeded():
                future.get(timeout=0)

    def close(self) -> None:
        with suppress(KafkaTimeoutError):
            self._producer.close(timeout=1)
